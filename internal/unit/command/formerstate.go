package command

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/remote"
	"github.com/terragrunt/terragrunt/util"
)

// This file compares the states that a unit's former data folders record with the one that remote_state names now.

// leftState returns a former data folder whose backend has resources in the call's workspace, while the one that
// remote_state names has never had that state. This is for a unit whose first init here could not see that.
func (c *call) leftState(ctx context.Context) string {
	if len(c.unit.Formers()) == 0 || !c.UsesBackend() || load.TypedState(c.dataDir) != "" {
		return ""
	}
	formers, _ := c.formers() // checkLocalState has reported the errors of both.
	settings, _ := c.unit.BackendConfig()
	for _, former := range formers {
		dataDir := c.formerDataDir(former)
		recorded, err := backend.Recorded(dataDir)
		if settings == nil || err != nil || former.IsOthers || dataDir == c.dataDir || recorded.IsInRunFolder() {
			continue
		}
		change, err := backend.Compare(*settings, dataDir, initrecord.Read(dataDir).Passed)
		if err != nil || change.Kind != backend.Location || load.TypedState(dataDir) != "" {
			continue
		}
		if own, err := c.ownState(ctx); err != nil || !own.IsAt(tfstate.Version{}) {
			return ""
		}
		if state, err := c.recordedState(ctx, recorded, c.dataDir); err == nil && c.isWorthKeeping(state) {
			return dataDir
		}
	}
	return ""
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

// isOthersState reports whether the state that remote_state names now is known to continue none of those that the
// unit has had, as when it has moved to the path of another unit.
func (c *call) isOthersState(ctx context.Context, formers []cache.Former) bool {
	own, err := c.ownState(ctx)
	differs := false
	for _, former := range formers {
		recorded, recordErr := backend.Recorded(c.formerDataDir(former))
		if recordErr != nil || former.IsOthers || recorded.Type == "" || recorded.IsInRunFolder() {
			continue
		}
		state, readErr := c.recordedState(ctx, recorded, c.dataDir)
		if readErr == nil && state.Version.Lineage == own.Version.Lineage {
			return false
		}
		differs = differs || readErr == nil && state.HasResources
	}
	return differs && err == nil
}

// hasResources reports whether the state that remote_state names now is known to manage something.
func (c *call) hasResources(ctx context.Context) bool {
	state, err := c.ownState(ctx)
	return err == nil && state.HasResources
}

// ownState reads the state that remote_state names now. One that does not exist is empty.
func (c *call) ownState(ctx context.Context) (tfstate.State, error) {
	if c.unit.Config.RemoteState == nil {
		return tfstate.State{}, remote.ErrUnmanaged
	}
	store, err := c.unit.OpenBackend(c.env)
	if err != nil {
		return tfstate.State{}, err
	}
	return c.stateIn(ctx, store, c.dataDir)
}

// recordedState is ownState for the backend of a record, and the workspace of a data folder.
func (c *call) recordedState(ctx context.Context, recorded backend.Config, dataDir string) (tfstate.State, error) {
	store, err := c.unit.OpenRecordedBackend(recorded, c.env)
	if err != nil {
		return tfstate.State{}, err
	}
	return c.stateIn(ctx, store, dataDir)
}

func (c *call) stateIn(ctx context.Context, store remote.Backend, dataDir string) (tfstate.State, error) {
	state, err := load.ReadState(ctx, store, load.Workspace(c.env, dataDir))
	if errors.Is(err, remote.ErrNoState) {
		return tfstate.State{}, nil
	}
	return state, err
}
