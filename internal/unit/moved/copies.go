package moved

import (
	"context"
	"fmt"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// This file keeps a copy of a unit off the state of its original.

// checkCopiedState refuses a call in a copy of a unit whose state lies in its own folder, and so was copied along.
func (c Call) checkCopiedState() error {
	if c.startsAfresh() {
		return nil
	}
	formers := c.Unit.History().Formers()
	if len(formers) > 0 && !datadir.IsNew(c.DataDir) {
		formers = nil
	}
	var statePaths []string
	for _, path := range c.Unit.StatePaths() {
		statePaths = append(statePaths, util.Rel(c.Unit.Dir, util.Abs(c.Unit.Dir, path)))
	}
	for _, original := range c.originals(formers) {
		if file := cache.CopiedState(c.Unit.Dir, original.dir, statePaths); file != "" {
			return steps.Final(fmt.Errorf("%s is a copy of the state of %s, so the two units would fight over its resources; "+
				"delete it to start empty, or run `terragrunt init -reconfigure` to go on with it", file, original.dir))
		}
	}
	return nil
}

// checkSharedKey refuses a call in a copy of a unit of the same repository while its settings name that unit's backend,
// and lead to resources. If they lead to none, as in another workspace, the state is the copy's own from then on.
func (c Call) checkSharedKey(ctx context.Context) error {
	u := c.Unit
	if c.Command.Name == "init" || c.Command.Name == "workspace" || u.Session.Settings.State.AllowShared ||
		u.SkipsBackend() {
		return nil
	}
	original, location := c.originalWith(func() (backend.Config, bool) {
		return unitstate.UsedBackend(u, c.Typed, c.Module)
	})
	if original == "" {
		return nil
	}
	switch state, err := c.ownState(ctx); {
	case err != nil:
		return nil //nolint:nilerr // What cannot be read proves nothing.
	case !state.HasResources:
		return c.Dismiss(false)
	}
	return steps.Final(fmt.Errorf("%s is a copy of %s, and still has its state, %s; give the copy a key of its own, "+
		"or run `terragrunt init -reconfigure` to go on with that state", u.Dir, original, location))
}

// RecordsOriginal reports whether the unit was last initialised for the state of the unit that it is a copy of.
func (c Call) RecordsOriginal() bool {
	original, _ := c.originalWith(func() (backend.Config, bool) {
		recorded, err := backend.Recorded(c.DataDir)
		return recorded, err == nil
	})
	return original != ""
}

// originalWith returns the unit of the same repository that this one is a copy of, if it has a certain backend, and
// that backend's location. The backend is asked for only in a copy.
func (c Call) originalWith(own func() (backend.Config, bool)) (dir, location string) {
	for _, original := range c.originals(datadir.Undismissed(c.DataDir, c.Unit.History().Formers())) {
		recorded, err := backend.Recorded(original.dataDir)
		if err != nil || recorded.IsInRunFolder() || fsread.IsSame(original.dir, c.Unit.Dir) ||
			!util.Within(c.top(), original.dir) {
			continue
		}
		settings, isKnown := own()
		theirs, _ := recorded.Location("", original.runDir, c.Env)
		if location, _ := settings.Location("", c.RunDir, c.Env); isKnown && location != "" && location == theirs {
			return original.dir, location
		}
	}
	return "", ""
}

// original is a unit that another is a copy of. runDir is where it ran, and dataDir the copy of its data folder.
type original struct{ dir, runDir, dataDir string }

// originals returns the units of which this one is a copy, by its data folder and by some of its Formers.
func (c Call) originals(formers []cache.Former) []original {
	var found []original
	if !c.Unit.Located().InCache {
		record := initrecord.Read(c.DataDir)
		if c.Origin(record.UnitDir) == Copied {
			found = append(found, original{record.UnitDir, record.UnitDir, c.DataDir})
		}
	}
	for _, former := range formers {
		if former.IsOthers {
			found = append(found, original{former.UnitDir, former.Run, c.formerDataDir(former)})
		}
	}
	return found
}
