package moved

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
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
	var statePaths []string
	for _, path := range c.Unit.StatePaths() {
		statePaths = append(statePaths, util.Rel(c.Unit.Dir, util.Abs(c.Unit.Dir, path)))
	}
	for _, original := range c.originals() {
		file := cache.CopiedState(c.Unit.Dir, original.dir, statePaths)
		if file == "" && !fsread.IsSame(c.Unit.Dir, original.dir) {
			// The run folder has had it since the fill, whatever has become of the unit's.
			file = cache.CopiedState(c.RunDir, original.dir, statePaths)
		}
		if file != "" {
			return steps.Final(fmt.Errorf("%s is a copy of the state of %s, so the two units would fight over its resources; "+
				"delete it to start empty, or run `terragrunt init -reconfigure` to go on with it", file, original.dir))
		}
	}
	return nil
}

// checkSharedKey refuses a call in a copy that still has its original's backend, in a workspace with resources that the
// copy has not made.
func (c Call) checkSharedKey(ctx context.Context) error {
	u := c.Unit
	if c.startsAfresh() {
		return datadir.ForgetCopied(c.DataDir)
	}
	copied, err := c.noteCopied()
	if err != nil || copied.Original == "" || copied.Original == u.Dir {
		return err
	}
	makesWorkspace := c.Command.Name == "workspace" && c.Command.Sub == "new" && len(c.Command.Operands()) > 0
	if makesWorkspace {
		c.Env = envlist.With(c.Env, map[string]string{"TF_WORKSPACE": c.Command.Operands()[0]})
	}
	workspace := datadir.Workspace(c.Env, c.DataDir)
	if slices.Contains(copied.Own, workspace) || c.Command.Name == "init" || u.Session.Settings.State.AllowShared ||
		c.Command.Name == "workspace" && !makesWorkspace || u.SkipsBackend() {
		return nil
	}
	if c.backendLocation() != copied.Location || !util.IsFile(filepath.Join(copied.Original, filepath.Base(u.File))) {
		return nil
	}
	switch state, err := suspect(c.ownState(ctx)); {
	case err == nil && state.HasResources:
		return steps.Final(fmt.Errorf("%s is a copy of %s, and still has its state, %s; give the copy a key of its own, "+
			"or run `terragrunt init -reconfigure` to go on with that state", u.Dir, copied.Original,
			unitstate.Location(u, c.Typed, c.Module)))
	case err == nil && (c.Command.ChangesState() || makesWorkspace):
		copied.Own = append(copied.Own, workspace)
		return copied.Write(c.DataDir)
	}
	return nil
}

// noteCopied returns the data folder's note. It writes one for a copy, in the same repository, that has not been
// initialised yet and has its original's backend.
func (c Call) noteCopied() (datadir.Copied, error) {
	for _, original := range c.originals() {
		recorded, err := backend.Recorded(original.dataDir)
		if err != nil || recorded.IsInRunFolder() || fsread.IsSame(original.dir, c.Unit.Dir) ||
			original.dataDir != c.DataDir && c.hasRun() || !util.Within(c.top(), original.dir) {
			continue
		}
		if theirs, _ := recorded.Location("", original.runDir, c.Env); theirs != "" && theirs == c.backendLocation() {
			copied := datadir.Copied{Original: original.dir, Location: theirs}
			return copied, copied.Write(c.DataDir)
		}
	}
	return datadir.ReadCopied(c.DataDir), nil
}

// hasRun reports whether a unit with a cache has been initialised at its present path, under any source.
func (c Call) hasRun() bool {
	isOwn := func(former cache.Former) bool { return former.UnitDir == c.Unit.Dir }
	return datadir.HasBackend(c.DataDir) || slices.ContainsFunc(c.Unit.History().Formers(), isOwn)
}

// backendLocation returns where the call's backend leads in the default workspace, or "" if that cannot be told.
func (c Call) backendLocation() string {
	used, isKnown := unitstate.UsedBackend(c.Unit, c.Typed, c.Module)
	if location, _ := used.Location("", c.RunDir, c.Env); isKnown {
		return location
	}
	return ""
}

// MayBeOthers reports whether the state that the unit was last initialised for, or the one that it names now, may be
// another unit's. then is the path of that init.
func (c Call) MayBeOthers(ctx context.Context, then string) bool {
	recorded, _ := backend.Recorded(c.DataDir) // One that cannot be read has no location.
	location, _ := recorded.Location("", c.RunDir, c.Env)
	if copied := datadir.ReadCopied(c.DataDir); copied.Original != "" && copied.Own == nil && copied.Location == location {
		return true
	}
	if origin := c.Origin(then); origin == Taken || origin == Copied {
		return true
	}
	state, err := suspect(c.ownState(ctx))
	return err == nil && state.HasResources || c.wouldOverwrite(ctx, recorded)
}

// original is a unit that another is a copy of. runDir is where it ran, and dataDir the copy of its data folder.
type original struct{ dir, runDir, dataDir string }

// originals returns the units of which this one is a copy that has not been initialised since.
func (c Call) originals() []original {
	var found []original
	if !c.Unit.Located().InCache {
		record := initrecord.Read(c.DataDir)
		if c.Origin(record.UnitDir) == Copied {
			found = append(found, original{record.UnitDir, record.UnitDir, c.DataDir})
		}
	}
	for _, former := range c.Unit.History().Formers() {
		if former.IsOthers && datadir.IsNew(c.DataDir) {
			found = append(found, original{former.UnitDir, former.Run, c.formerDataDir(former)})
		}
	}
	return found
}
