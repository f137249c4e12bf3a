package moved

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/remote"
)

// This file compares the states that a unit's former data folders record with the one that it has now.

// LeftState returns a former data folder whose backend has resources in the call's workspace, while the unit's
// present one has never had that state or has handed it on. This is for a unit whose first init here could not
// see that.
func (c Call) LeftState(ctx context.Context) string {
	return c.leftState(ctx, func(origin Origin) bool { return origin == Moved })
}

// LeftAt is LeftState for a unit ahead of its turn, whose former path another unit may have taken. It returns the
// location of that state, or "".
func LeftAt(ctx context.Context, u *load.Unit, typed tfargs.Command) string {
	if len(u.History().OfOtherPaths()) == 0 {
		return ""
	}
	arguments := u.Arguments()
	c := Call{
		Unit: u, Typed: typed, Command: typed, Module: u.CodeAtHand(), Env: arguments.Env(typed.Name),
		RunDir: arguments.RunDir, DataDir: arguments.DataDir(typed.Name),
	}
	// A unit that has got through an init while another is at its former path is a copy of that one.
	isStopped := initrecord.Read(c.DataDir).UnitDir != u.Dir
	left := c.leftState(ctx, func(origin Origin) bool { return origin == Moved || origin != Stayed && isStopped })
	if left == "" {
		return ""
	}
	recorded, _ := backend.Recorded(left) // It has just been read.
	location, _ := recorded.Location(datadir.Workspace(c.Env, c.DataDir), c.RunDir, c.Env)
	return location
}

func (c Call) leftState(ctx context.Context, hasLeft func(Origin) bool) string {
	if len(c.Unit.History().Formers()) == 0 || !c.Command.UsesBackend() || datadir.TypedState(c.DataDir) != "" {
		return ""
	}
	formers, _ := c.formers() // CheckLocalState has reported its error.
	for _, former := range formers {
		dataDir := c.formerDataDir(former)
		recorded, err := backend.Recorded(dataDir)
		// Under another source, the unit has left this state only if it was migrated from here.
		isLater := hasLeft(c.Origin(former.UnitDir)) || former.UnitDir == c.Unit.Dir && datadir.HasMigrated(c.RunDir, dataDir)
		if err != nil || !isLater || former.IsOthers || dataDir == c.DataDir {
			continue
		}
		if recorded.IsInRunFolder() || !c.isElsewhere(recorded) || datadir.TypedState(dataDir) != "" {
			continue
		}
		own, err := c.ownState(ctx)
		if err != nil || !own.IsAt(tfstate.Version{}) && !datadir.HasMigrated(c.RunDir, dataDir) {
			continue
		}
		if state, err := suspect(c.recordedState(ctx, recorded, c.DataDir)); err == nil && c.isWorthKeeping(state) {
			return dataDir
		}
	}
	return ""
}

// CheckStandingFlag keeps a flag that every init gets from copying a state over another unit's, and from starting a
// unit that has moved on an empty state or on another unit's. The record is that of the last init, and computed
// what this one would record under that name.
func (c Call) CheckStandingFlag(ctx context.Context, last initrecord.Record, computed string) error {
	if !c.Command.AllowsMove() || c.Command.SkipsBackend() || c.Typed.AllowsMove() {
		return nil
	}
	recorded, _ := backend.Recorded(c.DataDir) // -reconfigure has no use for one that cannot be read.
	origin := c.Origin(last.UnitDir)
	// A folder that has a record, but has never finished an init, has inherited that from an earlier source.
	hasNewSource := last.Needs == "" && last.UnitDir == c.Unit.Dir && len(c.Unit.History().Formers()) > 0
	// Only Terraform can tell where a backend with variables leads now.
	isInDoubt := computed != "" && recorded.Type != ""
	hasChanged := isInDoubt && last.Computed != "" && last.Computed != computed
	if c.Command.ChangesState() && origin != Copied {
		if err := c.checkStandingCopy(ctx, recorded, origin, hasChanged); err != nil {
			return err
		}
	}
	if origin != Moved && !hasNewSource || recorded.IsInRunFolder() ||
		!c.isElsewhere(recorded) && (!isInDoubt || origin != Moved) {
		return nil
	}
	location, _ := recorded.Location("", c.RunDir, c.Env)
	if c.isKnownEmpty(ctx, recorded, c.DataDir) {
		if hasNewSource || !c.hadOtherStage(recorded) {
			return nil
		}
		location = "the place that it had there for another of its backend's settings"
	}
	hasState := c.HasResources(ctx)
	if hasState && (hasNewSource || !c.isOthersState(ctx, c.Unit.History().Formers())) ||
		!hasState && !c.Command.Has("reconfigure") {
		return nil
	}
	if hasNewSource {
		return steps.Final(fmt.Errorf("%s would start without its resources: it has a new source, and its state is still "+
			"at %s\nto go on with that state, put the backend's settings back; to start afresh, run "+
			"`terragrunt init -reconfigure`", c.Unit.Dir, location))
	}
	return steps.Final(fmt.Errorf("%s would start without its resources: it has moved from %s, and its state is still at "+
		"%s\nto go on with that state, run `terragrunt mv %[2]s %[1]s`; to start afresh, run "+
		"`terragrunt init -reconfigure`", c.Unit.Dir, last.UnitDir, location))
}

// checkStandingCopy is CheckStandingFlag for a flag that copies the recorded backend's state without asking.
func (c Call) checkStandingCopy(ctx context.Context, recorded backend.Config, origin Origin, mayDiffer bool) error {
	workspace := datadir.Workspace(c.Env, c.DataDir)
	from, _ := recorded.Location(workspace, c.RunDir, c.Env)
	var harm string
	switch {
	case (recorded.Type == "" || c.Command.Has("reconfigure")) && c.hasStrayState(ctx):
		return steps.Final(fmt.Errorf("%s: a flag that every init gets would copy the local state in %s over the "+
			"backend's, which is another or a later one\nmove that file away, there and in the unit's folder",
			c.Unit.Dir, c.RunDir))
	case c.wouldOverwrite(ctx, recorded):
		used, _ := unitstate.UsedBackend(c.Unit, c.Typed, c.Module)
		to, _ := used.Location(workspace, c.RunDir, c.Env)
		harm = "its backend has changed, and a flag that every init gets would copy its state over another with " +
			"resources, " + to
	case origin == Taken && c.isElsewhere(recorded) && !c.isKnownEmpty(ctx, recorded, c.DataDir):
		harm = "its data folder was last initialised for another unit, and a flag that every init gets would copy that " +
			"one's state, " + from
	case mayDiffer && !c.isKnownEmpty(ctx, recorded, c.DataDir):
		harm = "the variables of its backend may have changed, and a flag that every init gets would then copy " + from +
			" over another state"
	default:
		return nil
	}
	return steps.Final(fmt.Errorf("%s: %s\ncorrect the settings, or run `terragrunt init -reconfigure` without that flag "+
		"to use what is there", c.Unit.Dir, harm))
}

// isElsewhere reports whether a recorded backend is known to lead to another state than the call's.
func (c Call) isElsewhere(recorded backend.Config) bool { return c.isElsewhereIn("", recorded) }

func (c Call) isElsewhereIn(workspace string, recorded backend.Config) bool {
	used, isKnown := unitstate.UsedBackend(c.Unit, c.Typed, c.Module)
	now, hasNow := used.Location(workspace, c.RunDir, c.Env)
	then, hasThen := recorded.Location(workspace, c.RunDir, c.Env)
	return isKnown && hasNow && hasThen && now != then
}

// isKnownEmpty reports whether the backend that a former data folder records can be read, and has nothing to keep.
// Where a workspace has ever been selected there may be others.
func (c Call) isKnownEmpty(ctx context.Context, recorded backend.Config, dataDir string) bool {
	if datadir.HasSelection(dataDir) {
		return false
	}
	state, err := c.recordedState(ctx, recorded, dataDir)
	return err == nil && !c.isWorthKeeping(state)
}

// hadOtherStage reports whether the unit has been applied in another state than the recorded backend's. A -reconfigure
// that every init gets switches between states, as from stage to stage, so the last one need not be the only one.
func (c Call) hadOtherStage(recorded backend.Config) bool {
	location, _ := recorded.Location("", c.RunDir, c.Env)
	history := c.Unit.History()
	isCopy := slices.ContainsFunc(history.Formers(), func(former cache.Former) bool { return former.IsOthers })
	return !isCopy && c.Unit.Arguments().AutoInit().Has("reconfigure") && slices.ContainsFunc(
		append(history.OwnDataDirs(history.Formers(), c.DataDir), c.DataDir),
		func(dataDir string) bool { return datadir.HasAppliedBesides(dataDir, location) })
}

// isWorthKeeping reports whether a state must not be left behind. Without its outputs, a dependent would take mocks.
func (c Call) isWorthKeeping(state tfstate.State) bool {
	return state.HasResources || c.Unit.Purpose.AsDependency && !state.IsEmpty()
}

// isOthersState reports whether the call's state is known to have no resource in common with those that the unit has
// had, as when it has moved to the path of another unit.
func (c Call) isOthersState(ctx context.Context, formers []cache.Former) bool {
	idsIn := func(settings backend.Config) []string {
		document, _ := c.stateDocument(ctx, settings, c.DataDir) // One that cannot be read proves nothing.
		return tfstate.ResourceIDs(document)
	}
	var had []string
	for _, former := range formers {
		recorded, err := backend.Recorded(c.formerDataDir(former))
		if err == nil && !former.IsOthers && recorded.Type != "" && !recorded.IsInRunFolder() {
			had = append(had, idsIn(recorded)...)
		}
	}
	used, _ := unitstate.UsedBackend(c.Unit, c.Typed, c.Module)
	has := idsIn(used)
	return had != nil && has != nil && !slices.ContainsFunc(has, func(id string) bool { return slices.Contains(had, id) })
}

// HasResources reports whether the call's state is known to manage something.
func (c Call) HasResources(ctx context.Context) bool {
	state, err := c.ownState(ctx)
	return err == nil && state.HasResources
}

// ownState reads the call's state. One that does not exist is empty.
func (c Call) ownState(ctx context.Context) (tfstate.State, error) {
	used, isKnown := unitstate.UsedBackend(c.Unit, c.Typed, c.Module)
	if !isKnown {
		return tfstate.State{}, remote.ErrUnmanaged
	}
	return c.recordedState(ctx, used, c.DataDir)
}

// recordedState is ownState for the backend of a record, and the workspace of a data folder.
func (c Call) recordedState(ctx context.Context, recorded backend.Config, dataDir string) (tfstate.State, error) {
	document, err := c.stateDocument(ctx, recorded, dataDir)
	if errors.Is(err, remote.ErrNoState) {
		return tfstate.State{}, nil
	} else if err != nil {
		return tfstate.State{}, err
	}
	return tfstate.Parse(document)
}

// suspect takes the result of reading a state, for a check that refuses what has resources. An encrypted state counts
// as one that has some.
func suspect(state tfstate.State, err error) (tfstate.State, error) {
	if encrypted, ok := errors.AsType[tfstate.EncryptedError](err); ok {
		return tfstate.State{HasResources: true, Version: encrypted.Version}, nil
	}
	return state, err
}

func (c Call) stateDocument(ctx context.Context, settings backend.Config, dataDir string) ([]byte, error) {
	store, err := unitstate.OpenRecordedBackend(c.Unit, settings, c.Env)
	if err != nil {
		return nil, err
	}
	return store.Read(ctx, datadir.Workspace(c.Env, dataDir))
}
