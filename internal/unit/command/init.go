package command

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// initNeeded reads the folder's state, and returns why an init has to run before the call, or "".
func (c *call) initNeeded(ctx context.Context) (state *initState, reason string, err error) {
	if state, err = c.readInitState(); err != nil {
		return nil, "", err
	}
	reason = state.whyNeeded(c.UsesBackend() && !c.unit.SkipsBackend())
	if reason != "" || !c.unit.Session.Settings.State.Bootstrap || !unitstate.Bootstraps(c.unit.Unit) ||
		!c.UsesBackend() || c.unit.Purpose.IsAhead() {
		return state, reason, nil
	}
	if store, err := c.storageToCreate(ctx); store == nil {
		return state, "", err
	}
	return state, "the backend's storage is missing", nil
}

// autoInit initialises the run folder for the call, if that is needed. The folder must be in use.
func (c *call) autoInit(ctx context.Context) error {
	if c.Name == "version" || c.Name == "fmt" && c.runner.Dir.Sourceless {
		return nil
	}
	if err := c.moved().CheckLocalState(ctx); err != nil {
		return err
	}
	// An init that another process is making counts as needed, so only then is there anything to wait for.
	state, reason, err := c.initNeeded(ctx)
	if err == nil {
		if err := c.checkLaterChoice(state.record); err != nil {
			return err
		}
	}
	if reason == "" && err == nil && state.record.Ahead == nil && c.moved().LeftState(ctx) == "" {
		return nil
	}
	unlock, err := c.runner.Dir.LockForInit(ctx, func() bool {
		_, reason, _ := c.initNeeded(ctx) // Its error comes again below.
		return reason != ""
	})
	if err != nil {
		return err
	}
	defer unlock()
	if err := c.settleInitAhead(ctx); err != nil {
		return err
	}
	if err := c.inherit(ctx); err != nil {
		return err
	}
	if state, reason, err = c.initNeeded(ctx); reason == "" {
		return err
	}
	if err := c.checkTypedState(); err != nil {
		return err
	}
	if c.unit.Purpose.IsAhead() && !c.mayInitAhead(state) {
		return load.ErrWaitsForTurn
	}
	if c.unit.Session.Settings.NoAutoInit && !c.unit.Purpose.AsDependency {
		if state.change.Kind == backend.Location && c.UsesBackend() {
			return c.movedError(ctx, state)
		}
		if state.record.Configured != nil && state.overridesChanged() && c.UsesBackend() {
			return c.overridesError()
		}
		c.unit.Log.Warnf("An init is due, since %s, but the automatic init is turned off", reason)
		return nil
	}
	c.unit.Log.Debugf("Running init, since %s", reason)
	init, err := c.runner.newCall(tfargs.Parse([]string{"init"}), Options{}, c.Name)
	if err != nil {
		return err
	}
	if c.Has("no-color") {
		init.Command = init.With("-no-color")
	}
	if c.unit.Log.IsBrief() {
		init.Command = init.With("-input=false")
	}
	// The init is for this command, so it fills the data folder that this will use.
	if init.dataDir != c.dataDir {
		init.dataDir, init.env = c.dataDir, envlist.With(init.env, map[string]string{"TF_DATA_DIR": c.dataDir})
	}
	init.env = c.unit.ForDownloads(init.env)
	return init.initialise(ctx, state, true)
}

// typedInit runs an init that the user asked for.
func (c *call) typedInit(ctx context.Context) error {
	unlock, err := c.runner.Dir.LockForInit(ctx, func() bool { return true })
	if err != nil {
		return err
	}
	defer unlock()
	if err := c.undoInitAhead(); err != nil {
		return err
	}
	if err := c.moved().CheckLocalState(ctx); err != nil {
		return err
	}
	if err := c.inherit(ctx); err != nil {
		return err
	}
	state, err := c.readInitState()
	if err != nil {
		return err
	}
	if err := c.initialise(ctx, state, false); err != nil || !c.typed.ChangesState() || c.asRead().SkipsBackend() {
		return err
	}
	return c.moved().Dismiss(true)
}

// initialise runs an init with its hooks, and records it. The caller holds the setup lock.
func (c *call) initialise(ctx context.Context, state *initState, automatic bool) error {
	if err := c.unit.Binary().CheckOldest(ctx); err != nil {
		return err
	}
	// The call is about to get the settings of remote_state, which are not the user's own.
	own := c.asRead()
	record, overrides := state.record, c.backendOverrides(own)
	// Terraform would go on with the old settings, since it is given no new ones.
	if last := record.Configured; last != nil && (last.Arguments != "" || state.otherEnvVars) && overrides == "" &&
		!c.asRead().AllowsMove() && !c.unit.SkipsBackend() {
		return c.overridesError()
	}
	if err := c.moved().CheckStandingFlag(ctx, record, c.computedBackend(state.needs)); err != nil {
		return err
	}
	if err := c.setUpBackend(ctx, state, overrides); err != nil {
		return err
	}
	if c.unit.Purpose.IsAhead() {
		record.Ahead = &initrecord.Ahead{NewBackend: state.noBackend, NewLock: state.lock == ""}
	}
	if record.Complete || record.Ahead != nil {
		record.Complete = false
		if err := record.Write(c.dataDir); err != nil {
			return err
		}
	}
	hooks, to := c.hooks(ctx), c.output()
	if err := c.runner.Dir.Undo(ctx, "init", c.keptByInit(state, automatic), true); err != nil {
		return err
	}
	if c.runner.Dir.InCache && len(hooks.Names()) > 0 {
		if err := cache.NoteInitHooks(c.dir, c.dataDir); err != nil {
			return err
		}
	}
	hooks.Env, hooks.OffStdout, to.Call.AutoInit = c.runner.Dir.DuringSetup(c.env), hooks.OffStdout || automatic, automatic
	err := hooks.Around(ctx, func() error { return c.runInit(ctx, state, to, &record) })
	if err != nil && record.FormatVersion == 0 && util.IsDir(c.dataDir) {
		// This tells a dependent that the unit cannot be initialised.
		err = errors.Join(err, initrecord.Record{Ahead: record.Ahead}.Write(c.dataDir))
	}
	if err != nil || ctx.Err() != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	after, err := c.readInitState()
	if err != nil {
		return err
	}
	record.Complete, record.Lock, record.Providers = true, after.lock, installedProviders(c.dataDir)
	if !c.asRead().SkipsBackend() {
		record.Overrides, record.Configured = c.backendOverrides(own), &after.configured
		record.Computed = c.computedBackend(after.needs)
	}
	record.Hooks = c.initHooks()
	record.Hooks.VarFiles = c.varFilesAfterHooks()
	record.Needs, record.Backend = after.needs.Fingerprint, after.needs.BackendFingerprint
	if err := fswrite.RemoveIfExists(filepath.Join(c.dir, cache.InitRequiredName)); err != nil {
		return err
	}
	return record.Write(c.dataDir)
}

// keptByInit returns KeepAll for an init that may come between a saved plan and its apply.
func (c *call) keptByInit(state *initState, automatic bool) rundir.Keep {
	// Without the automatic init, no later command would put back what is kept now.
	mayPrecedeApply := state.forSavedPlan ||
		!automatic && !c.unit.Session.Settings.NoAutoInit && c.unit.Arguments().HasPlanToApply()
	if mayPrecedeApply && !state.otherHooks {
		return rundir.KeepAll
	}
	return rundir.KeepOthers
}

// runInit is the part of an init between its hooks.
func (c *call) runInit(ctx context.Context, state *initState, to steps.Output, record *initrecord.Record) (err error) {
	if len(c.unit.HooksToRun("init").Before) > 0 {
		if err := c.recopy(ctx); err != nil {
			return err
		}
	}
	if c.module, err = c.runner.Dir.Module(); err != nil {
		return err
	}
	if c.lacksBackendBlock() {
		return c.backendBlockError()
	}
	// A hook may have written the backend's settings.
	if len(c.unit.HooksToRun("init").Before) > 0 {
		if err := c.inherit(ctx); err != nil {
			return err
		}
		if err := c.moved().CheckStandingFlag(ctx, initrecord.Read(c.dataDir), c.computedBackend(state.needs)); err != nil {
			return err
		}
	}
	if err := c.claimState(ctx); err != nil {
		return err
	}
	init := func(c *call) error {
		_, err := c.terraform(ctx, to)
		if err == nil || c.unit.Purpose.IsAhead() {
			return err
		}
		if err := c.offerBucket(ctx, err); err != nil {
			return err
		}
		_, err = c.terraform(ctx, to)
		return err
	}
	shared := func() error { return c.runner.providers.share(ctx, c, state, init) }
	if err := c.keepingWorkspace(ctx, func() error { return c.keepingState(shared) }); err != nil {
		return err
	}
	if !c.asRead().SkipsBackend() {
		record.UnitDir = c.unit.Dir
		if c.choosesState() {
			record.Inherited, record.LaterState = false, ""
			if err := c.outdateOtherChoices(); err != nil {
				return err
			}
		}
		if err := c.noteTypedState(); err != nil {
			return err
		}
	}
	if state.backend != nil && !c.asRead().SkipsBackend() {
		passed, err := state.backend.Passed(c.dataDir)
		if err != nil {
			return err
		}
		record.Passed = &passed
	}
	if c.unit.Purpose.IsAhead() {
		return nil
	}
	return c.runner.Dir.CopyLockFile()
}
