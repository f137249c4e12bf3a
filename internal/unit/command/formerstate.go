package command

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/remote"
	"github.com/terragrunt/terragrunt/util"
)

// This file compares the states that a unit's former data folders record with the one that it has now.

// leftState returns a former data folder whose backend has resources in the call's workspace, while the unit's
// present one has never had that state or has handed it on. This is for a unit whose first init here could not
// see that.
func (c *call) leftState(ctx context.Context) string {
	if len(c.unit.Formers()) == 0 || !c.UsesBackend() || load.TypedState(c.dataDir) != "" {
		return ""
	}
	formers, _ := c.formers() // checkLocalState has reported its error.
	for _, former := range formers {
		dataDir := c.formerDataDir(former)
		recorded, err := backend.Recorded(dataDir)
		if err != nil || !c.hasMovedFrom(former.UnitDir) || former.IsOthers || dataDir == c.dataDir {
			continue
		}
		if recorded.IsInRunFolder() || !c.isElsewhere(recorded) ||
			load.TypedState(dataDir) != "" {
			continue
		}
		if own, err := c.ownState(ctx); err != nil || !own.IsAt(tfstate.Version{}) && !HasMigrated(c.dir, dataDir) {
			continue
		}
		if state, err := c.recordedState(ctx, recorded, c.dataDir); err == nil && state.HasResources {
			return dataDir
		}
	}
	return ""
}

// checkStandingFlag keeps a flag that every init gets from starting a unit that has moved on an empty state,
// or on another unit's. The record is that of the last init.
func (c *call) checkStandingFlag(ctx context.Context, last initrecord.Record) error {
	if !c.hasMovedFrom(last.UnitDir) || !c.asRead().AllowsMove() || c.asRead().SkipsBackend() || c.typed.AllowsMove() {
		return nil
	}
	recorded, _ := backend.Recorded(c.dataDir) // -reconfigure has no use for one that cannot be read.
	if recorded.IsInRunFolder() || !c.isElsewhere(recorded) || c.isKnownEmpty(ctx, recorded, c.dataDir) {
		return nil
	}
	if hasState := c.hasResources(ctx); hasState && !c.isOthersState(ctx, c.unit.Formers()) ||
		!hasState && !c.asRead().Has("reconfigure") {
		return nil
	}
	location, _ := recorded.Location("", c.dir, c.env)
	return steps.Final(fmt.Errorf("%s would start without its resources: it has moved from %s, and its state is still at "+
		"%s\nto go on with that state, run `terragrunt mv %[2]s %[1]s`; to start afresh, run "+
		"`terragrunt init -reconfigure`", c.unit.Dir, last.UnitDir, location))
}

// hasMovedFrom reports whether the unit has left a path, which may be "". It has not if a unit is still there, or if it
// has the same place in another checkout, as when a job's cache is restored.
func (c *call) hasMovedFrom(unitDir string) bool {
	if isOthers, _ := c.initialisedFor(initrecord.Record{UnitDir: unitDir}); isOthers || unitDir == "" ||
		unitDir == c.unit.Dir {
		return false
	}
	top, inRepository := gitrepo.Root(c.unit.Dir)
	if !inRepository {
		top = c.unit.Top(filepath.Dir(c.unit.Dir))
	}
	hasItsPlace := top == c.unit.Dir || strings.HasSuffix(filepath.ToSlash(unitDir), "/"+util.Rel(top, c.unit.Dir))
	return util.Within(top, unitDir) || !hasItsPlace
}

// isElsewhere reports whether a recorded backend is known to lead to another state than the call's.
func (c *call) isElsewhere(recorded backend.Config) bool {
	used, isKnown := c.unit.UsedBackend(c.typed, c.module)
	now, hasNow := used.Location("", c.dir, c.env)
	then, hasThen := recorded.Location("", c.dir, c.env)
	return isKnown && hasNow && hasThen && now != then
}

// isKnownEmpty reports whether the backend that a former data folder records can be read, and has nothing to keep.
// Where a workspace has ever been selected there may be others.
func (c *call) isKnownEmpty(ctx context.Context, recorded backend.Config, dataDir string) bool {
	if util.IsFile(filepath.Join(dataDir, load.SelectionFile)) {
		return false
	}
	state, err := c.recordedState(ctx, recorded, dataDir)
	return err == nil && !c.isWorthKeeping(state)
}

// isWorthKeeping reports whether a state must not be left behind. Without its outputs, a dependent would take mocks.
func (c *call) isWorthKeeping(state tfstate.State) bool {
	return state.HasResources || c.unit.Purpose.AsDependency && !state.IsEmpty()
}

// isOthersState reports whether the call's state is known to have no resource in common with those that the unit has
// had, as when it has moved to the path of another unit.
func (c *call) isOthersState(ctx context.Context, formers []cache.Former) bool {
	idsIn := func(settings backend.Config) []string {
		document, _ := c.stateDocument(ctx, settings, c.dataDir) // One that cannot be read proves nothing.
		return tfstate.ResourceIDs(document)
	}
	var had []string
	for _, former := range formers {
		recorded, err := backend.Recorded(c.formerDataDir(former))
		if err == nil && !former.IsOthers && recorded.Type != "" && !recorded.IsInRunFolder() {
			had = append(had, idsIn(recorded)...)
		}
	}
	used, _ := c.unit.UsedBackend(c.typed, c.module)
	has := idsIn(used)
	return had != nil && has != nil && !slices.ContainsFunc(has, func(id string) bool { return slices.Contains(had, id) })
}

// hasResources reports whether the call's state is known to manage something.
func (c *call) hasResources(ctx context.Context) bool {
	state, err := c.ownState(ctx)
	return err == nil && state.HasResources
}

// ownState reads the call's state. One that does not exist is empty.
func (c *call) ownState(ctx context.Context) (tfstate.State, error) {
	used, isKnown := c.unit.UsedBackend(c.typed, c.module)
	if !isKnown {
		return tfstate.State{}, remote.ErrUnmanaged
	}
	return c.recordedState(ctx, used, c.dataDir)
}

// recordedState is ownState for the backend of a record, and the workspace of a data folder.
func (c *call) recordedState(ctx context.Context, recorded backend.Config, dataDir string) (tfstate.State, error) {
	document, err := c.stateDocument(ctx, recorded, dataDir)
	if errors.Is(err, remote.ErrNoState) {
		return tfstate.State{}, nil
	} else if err != nil {
		return tfstate.State{}, err
	}
	return tfstate.Parse(document)
}

func (c *call) stateDocument(ctx context.Context, settings backend.Config, dataDir string) ([]byte, error) {
	store, err := c.unit.OpenRecordedBackend(settings, c.env)
	if err != nil {
		return nil, err
	}
	return store.Read(ctx, load.Workspace(c.env, dataDir))
}
