package moved

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
)

// This file carries the backend's records and the selected workspace from a unit's former data folder to its new one.

// Inherit gives a data folder that has no backend yet the record of a former one, if the unit may have left its
// state there. Init then stops as for any other change of the state's location, and can migrate the state. The
// selected workspace comes along. If no record takes it along, or former folders differ in it, the user has to choose.
// The caller holds the setup lock.
func (c Call) Inherit(ctx context.Context) error {
	if datadir.HasBackend(c.DataDir) {
		left := c.LeftState(ctx)
		if left == "" {
			return nil
		}
		return errors.Join(datadir.ForgetBackend(c.DataDir), datadir.CopyBackend(left, c.DataDir))
	}
	if err := c.checkCounterpart(ctx); err != nil {
		return err
	}
	formers, err := c.formers()
	if err != nil {
		return err
	}
	selected := c.formerSelections(formers)
	if len(selected) < 2 {
		if err := c.inheritFrom(ctx, formers); err != nil {
			return err
		}
	}
	isDefault := func(workspace string) bool { return workspace == "default" }
	if selected = slices.DeleteFunc(selected, isDefault); len(selected) == 0 || datadir.HasSelection(c.DataDir) {
		return nil
	}
	return steps.Final(fmt.Errorf("%s had the workspace %s selected under an earlier path or source; "+
		"say which one it uses now with `terragrunt run -- workspace select NAME`", c.Unit.Dir,
		strings.Join(selected, " or ")))
}

// checkCounterpart refuses to start a unit empty while its other data folder under an absolute TF_DATA_DIR records a
// state that is worth keeping.
func (c Call) checkCounterpart(ctx context.Context) error {
	other := datadir.Counterpart(c.Unit.Session.Env, c.DataDir, c.Unit.Dir)
	if other == "" || datadir.TypedState(other) != "" || c.startsAfresh() || c.Typed.Has("backend-config") ||
		c.Unit.Arguments().AutoInit().Has("reconfigure") {
		return nil
	}
	recorded, err := backend.Recorded(other)
	if err != nil || !c.isElsewhere(recorded) || c.isKnownEmpty(ctx, recorded, other) || c.HasResources(ctx) {
		return nil //nolint:nilerr // A record that cannot be read is for the command that uses it to report.
	}
	if c.Typed.AllowsMove() {
		return datadir.CopyBackend(other, c.DataDir)
	}
	location, _ := recorded.Location("", c.RunDir, c.Env)
	return steps.Final(fmt.Errorf("%s: the location of the state changed since the last init in %s, which was for %s; "+
		"repeat this command as `init -migrate-state` to carry the state over, or as `init -reconfigure` to start afresh",
		c.Unit.Dir, other, location))
}

// formerSelections returns the workspaces that are selected in the unit's former data folders, each once. It returns
// none if something else settles the workspace, or if the unit has been in use in its present folder.
func (c Call) formerSelections(formers []cache.Former) []string {
	selected := datadir.InheritableSelections(c.DataDir, c.Unit.History().OwnDataDirs(formers, c.DataDir))
	selects := c.Command.SelectsWorkspace() || len(c.Unit.WorkspaceHooks()) > 0 || c.Env["TF_WORKSPACE"] != ""
	if selected == nil || selects || len(c.Unit.Located().Homes) > 0 || c.Unit.History().InCache().HasOwnState(formers) {
		return nil
	}
	slices.Sort(selected)
	return slices.Compact(selected)
}

// inheritFrom is the part of Inherit that copies.
func (c Call) inheritFrom(ctx context.Context, formers []cache.Former) error {
	settings, err := unitstate.BackendConfig(c.Unit)
	if err != nil {
		return err
	}
	moved := ""
	for _, former := range formers {
		dataDir := c.formerDataDir(former)
		if !former.IsOthers && datadir.TypedState(dataDir) != "" && !c.Typed.Has("backend-config") &&
			!datadir.HasTypedState(c.DataDir) {
			return errors.Join(datadir.CopySelection(dataDir, c.DataDir), datadir.CopyBackend(dataDir, c.DataDir))
		}
		recorded, err := backend.Recorded(dataDir)
		if err != nil || former.IsOthers || recorded.Type == "" || recorded.IsInRunFolder() {
			continue
		}
		if settings != nil {
			last := initrecord.Read(dataDir)
			change, err := backend.Compare(*settings, dataDir, last.Passed)
			// The user's own -backend-config may name the key.
			if err == nil && change.Kind != backend.Location && (last.Overrides == "" || !c.isElsewhere(recorded)) {
				return datadir.CopySelection(dataDir, c.DataDir)
			}
		}
		if moved == "" && (!c.isKnownEmpty(ctx, recorded, dataDir) ||
			c.Origin(former.UnitDir) == Moved && c.hadOtherStage(recorded)) {
			moved = dataDir
		}
	}
	if moved == "" {
		return nil
	}
	if err := datadir.CopySelection(moved, c.DataDir); err != nil {
		return err
	}
	if c.HasResources(ctx) && !c.isOthersState(ctx, formers) {
		return nil
	}
	return datadir.CopyBackend(moved, c.DataDir)
}
