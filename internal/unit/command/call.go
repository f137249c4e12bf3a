package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/moved"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// call is one attempt at a command, as Terraform will get it.
type call struct {
	tfargs.Command
	// typed is the command before extra_arguments are added.
	typed tfargs.Command
	// forCommand is the call's own name, or for an automatic init that of the command which needs it.
	forCommand string
	runner     *Runner
	unit       *load.Ready
	options    Options
	module     *tfcode.Module
	inputs     *inputs
	// env is the hooks' and Terraform's environment, but for the withheld variables, which only hooks get.
	env      map[string]string
	withheld []string
	// dir is where Terraform runs, and dataDir its data folder.
	dir, dataDir string
	// savedPlan is the plan that is applied, or "".
	savedPlan string
	// record is that plan's, or nil.
	record *plans.Record
	// spent says that Terraform has begun to apply that plan, or may have read its variables from a pipe.
	spent bool
	// succeeded says that Terraform has, whatever the hooks after it do.
	succeeded bool
	// state is the location of the state that the call changes, or "".
	state string
	// madePlan is the plan that the call has saved, or "".
	madePlan string
	// lent is where the hooks after it find that plan besides, or nil.
	lent *lentPlan
}

// newCall adds extra_arguments and inputs to a command. An automatic init names the command that it is for as outer,
// and gets its env_vars too.
func (r *Runner) newCall(typed tfargs.Command, options Options, outer ...string) (*call, error) {
	module, err := r.Dir.Module()
	if err != nil {
		return nil, err
	}
	arguments := r.Unit.Arguments()
	c := &call{typed: typed, runner: r, unit: r.Unit, options: options, module: module, dir: r.Dir.Run}
	c.Command, c.savedPlan = arguments.Compose(typed)
	commands := append(outer, c.Name)
	c.forCommand, c.dataDir = commands[0], arguments.DataDir(commands...)
	other := r.Unit.Session.Claims.ClaimPath(r.Unit.Dir, c.dataDir)
	if other != "" && !util.Within(r.Dir.Root, c.dataDir) {
		return nil, steps.Final(fmt.Errorf("%s and %s have one TF_DATA_DIR, %s, and would mix their backends and modules; "+
			"give it a relative path, or one for each unit", other, r.Unit.Dir, c.dataDir))
	}
	env := arguments.Env(commands...)
	if c.inputs, err = sortInputs(r.Unit.Config.Inputs, module, env, c.dir); err != nil {
		return nil, fmt.Errorf("%s: %w", r.Unit.File, err)
	}
	c.env = envlist.With(env, c.inputs.env)
	return c, nil
}

// start is newCall for a command that the user typed, after the changes that its hooks made last time are undone.
func (r *Runner) start(ctx context.Context, typed tfargs.Command, options Options) (*call, error) {
	composed, savedPlan := r.Unit.Arguments().Compose(typed)
	// A plan of our own runs no after hook, so what those have made stays unless a before hook is about to run.
	if !options.Own || len(r.Unit.HooksToRun(composed.Name).Before) > 0 {
		if err := r.Dir.Undo(ctx, composed.Name, r.keptBy(composed.Name, savedPlan), false); err != nil {
			return nil, err
		}
	}
	if r.Unit.SkipsInputs() {
		// OpenTofu evaluates some variables for any command.
		needs, err := r.Unit.Code().Requirements(r.Dir.Run)
		if err == nil && (len(needs.InitVariables) > 0 || r.Unit.Arguments().Env(typed.Name)["TF_ENCRYPTION"] != "") {
			err = r.Unit.Load()
		}
		if err != nil {
			return nil, err
		}
	}
	return r.newCall(typed, options)
}

// keptBy returns how much of what others have changed in the cache a command leaves.
func (r *Runner) keptBy(command, savedPlan string) rundir.Keep {
	switch {
	case savedPlan != "":
		return rundir.KeepAll
	case takesVariables(command):
		return rundir.KeepActive
	case r.Unit.HasHooks(command) && r.Unit.Arguments().HasPlanToApply():
		return rundir.KeepAll
	}
	return rundir.KeepOthers
}

// asRead returns the command as Terraform reads it, with the words of TF_CLI_ARGS.
func (c *call) asRead() tfargs.Command { return c.WithEnv(c.env) }

// moved returns the call for the checks on a unit that has moved.
func (c *call) moved() moved.Call {
	return moved.Call{
		Unit: c.unit.Unit, Typed: c.typed, Command: c.asRead(), Module: c.module, Env: c.env,
		RunDir: c.dir, DataDir: c.dataDir,
	}
}

func (c *call) execute(ctx context.Context, result *Result) (err error) {
	if c.unit.HasHooks(c.Name, "init") {
		// They may have these values among their arguments.
		c.unit.Log.Secrets().Add(c.sensitiveValues()...)
	}
	if c.Name == "init" {
		return c.inUse(ctx, func() error { return c.typedInit(ctx) })
	}
	if err := c.check(); err != nil {
		return steps.Final(err)
	}
	if err := c.removeOverruled(ctx); err != nil {
		return err
	}
	hooks := c.hooks(ctx)
	if c.options.Own {
		hooks.After = nil
	}
	restore := func() error { return nil }
	if c.Name == "plan" {
		hooks.Adjust = func(hooks *steps.Hooks) { restore = c.afterPlan(hooks, result) }
	}
	defer func() { err = errors.Join(err, restore(), c.lent.takeBack()) }()
	return c.inUse(ctx, func() error {
		// A hook may be about to write the backend block that remote_state needs.
		if len(hooks.Before) == 0 || !c.lacksBackendBlock() || len(c.unit.HooksToRun("init").Before) > 0 {
			if err := c.autoInit(ctx); err != nil {
				return err
			}
		}
		return c.runner.Dir.PastInit(ctx, func() error {
			return hooks.Around(ctx, func() error { return c.betweenHooks(ctx, len(hooks.Before) > 0, result) })
		})
	})
}

// betweenHooks is the part of a command other than init that its hooks surround.
func (c *call) betweenHooks(ctx context.Context, hooksRan bool, result *Result) (err error) {
	defer func() { c.succeeded = err == nil }()
	if err := c.lastLook(ctx, hooksRan); err != nil {
		return err
	}
	if c.Name == "plan" {
		return c.plan(ctx, result)
	}
	unlock, err := c.holdSavedPlan(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	result.Code, err = c.terraform(ctx, c.output())
	if err == nil {
		err = c.noteSuccess()
	}
	if err == nil && c.Name == "apply" && c.runner.Applied != nil {
		c.runner.Applied(ctx)
	}
	if result.Saved = c.savedPlan != ""; !result.Saved && !unitstate.OutputReadsAnother(c.unit.Unit, c.typed, c.module) {
		result.Declared = c.declaredOutputs()
	} else if c.record != nil {
		result.Manifest = c.record.Manifest
	}
	return err
}

// noteSuccess records what later commands need to know of one that has succeeded.
func (c *call) noteSuccess() (err error) {
	switch {
	case c.Name == "providers" && c.Sub == "lock":
		return c.runner.Dir.CopyLockFile()
	case c.SelectsWorkspace():
		history := c.unit.History()
		return datadir.NoteSelection(c.dataDir, history.OwnDataDirs(history.Formers(), c.dataDir))
	case c.savedPlan != "" && c.unit.Arguments().IsLastPlan(c.savedPlan):
		err = fswrite.RemoveIfExists(datadir.LastPlanRecord(c.dataDir))
	}
	if purpose := c.unit.Purpose; c.record != nil && !purpose.Many && c.savedPlan == purpose.PlanFile &&
		plans.ReadUnchanged(c.savedPlan, c.unit.Code()) != nil {
		spent := *c.record
		spent.Spent = true
		if err := plans.WriteRecord(c.savedPlan, spent); err != nil {
			c.unit.Log.Warnf("Delete the plan %s, or a later apply takes it again: %v", c.savedPlan, err)
		}
	}
	// A wrapper may have chosen another workspace than we know of.
	if c.state == "" || c.Name != "apply" && c.Name != "destroy" || c.workspace() == "" {
		return err
	}
	if c.destroys() && (len(c.asRead().Scope()) > 0 || c.record != nil && len(c.record.Scope) > 0) {
		return err
	}
	return errors.Join(err, datadir.NoteApplied(c.dataDir, c.state, !c.destroys()))
}

// destroys reports whether the call, or the saved plan that it applies, is a destroy.
func (c *call) destroys() bool { return c.Destroys(c.env) || c.record != nil && c.record.Destroy }

// declaredOutputs returns the outputs of the module, if the call brings them all up to date.
func (c *call) declaredOutputs() []string {
	if !c.asRead().CoversAll() {
		return nil
	}
	return c.module.Outputs
}

// lastLook comes right before Terraform starts. Hooks may have written variable files, a plan or code, or selected a
// workspace, and they and init have used up some of the role's session.
func (c *call) lastLook(ctx context.Context, hooksRan bool) error {
	if hooksRan || c.unit.Role().ARN != "" || c.unit.HasHooks("init") {
		if err := c.renew(ctx); err != nil {
			return err
		}
	}
	if err := cmp.Or(c.checkVariableFiles(), c.checkPlanState(), c.checkBuilt()); err != nil {
		return err
	}
	if c.UsesBackend() && c.Name != "workspace" {
		doubt := cmp.Or(unitstate.CheckSelection(ctx, c.unit.Unit, c.Name), c.checkNotEmptied())
		if err := unitstate.StopOrWarn(c.unit.Unit, doubt); err != nil {
			return err
		}
		if err := c.moved().CheckVariables(ctx); err != nil {
			return err
		}
	}
	return c.claimState(ctx)
}

// claimState refuses a call that would change a state which another unit uses.
func (c *call) claimState(ctx context.Context) error {
	if !c.ChangesState() {
		return nil
	}
	c.state = unitstate.Claim(ctx, c.unit.Unit, c.typed, c.module, true)
	return c.unit.Session.CheckStates()
}

// renew makes the call anew from what the run folder holds now.
func (c *call) renew(ctx context.Context) error {
	if err := c.unit.Retries.Require(ctx, func() error { return c.unit.AssumeRole(ctx) }); err != nil {
		return steps.Final(err)
	}
	if err := c.recopy(ctx); err != nil {
		return err
	}
	hadBackend := c.module.Backend != nil
	fresh, err := c.runner.newCall(c.typed, c.options)
	if err != nil {
		return err
	}
	*c = *fresh
	if err := c.check(); err != nil {
		return steps.Final(err)
	}
	if err := c.moved().CheckLocalState(ctx); err != nil {
		return err
	}
	files, err := c.variableFiles()
	if err == nil {
		err = c.runner.Dir.Update(files)
	}
	if err == nil && c.overridesLeadElsewhere() {
		return c.overridesError()
	}
	if err != nil || hadBackend || c.module.Backend == nil && !c.lacksBackendBlock() {
		return err
	}
	return c.autoInit(ctx)
}

// check refuses a command that must not run, and fits the variables of one that applies a saved plan to that plan.
func (c *call) check() (err error) {
	if err := c.checkLeftOut(); err != nil {
		return err
	}
	operands := c.Operands()
	if c.Name == "show" && len(operands) == 1 {
		if err := c.checkIsOnePlan(util.Abs(c.dir, operands[0])); err != nil {
			return err
		}
	}
	if c.Name == "state" && c.Sub == "push" && len(operands) == 1 && !filepath.IsAbs(operands[0]) {
		if err := cache.CheckPushed(c.runner.Dir.Place.Place, c.unit.Dir, util.Abs(c.dir, operands[0])); err != nil {
			return err
		}
	}
	if c.savedPlan != "" {
		if c.record, err = c.checkSavedPlan(); err != nil {
			return err
		}
	}
	if steps.IsTrue(c.unit.Config.PreventDestroy) && c.destroys() {
		return fmt.Errorf("%s has prevent_destroy = true, so it is not destroyed; remove that if it should be", c.unit.File)
	}
	if c.Name == "apply" && c.destroys() && c.unit.IsExcludedFrom("destroy") {
		return fmt.Errorf("%s excludes destroy, so this apply, which would destroy it, is refused", c.unit.File)
	}
	return nil
}

func (c *call) hooks(ctx context.Context) steps.Hooks {
	hooks := c.unit.Hooks(c.Name, c.dir, c.env)
	if len(hooks.Names()) > 0 {
		hooks.Env = c.runner.Dir.DuringUse(c.env)
	}
	hooks.Ended = func(key string) error { return c.runner.Dir.AfterHook(ctx, key, c.Name == "init") }
	hooks.OffStdout = hooks.OffStdout || c.options.Capture != nil || c.options.Quiet
	return hooks
}

// output returns where Terraform's output goes.
func (c *call) output() steps.Output {
	to := steps.Output{Stdout: c.options.Capture, DropStdout: c.options.Quiet, Terminal: c.Name == "console"}
	to.KeepStdout = c.savedPlan != "" || c.unit.Retries.Policy.RetriesCalls() || len(c.unit.Terraform().ErrorHooks) > 0 ||
		c.Has("json") && (c.Name == "plan" || c.ChangesState())
	to.Call.ChangesNothing = c.savedPlan != "" && c.unit.Log.IsBrief() &&
		plans.ReadUnchanged(c.savedPlan, c.unit.Code()) != nil
	return to
}

// terraform is the one place that starts Terraform for a unit. It repeats the call under the legacy retry attributes.
// The code is 2 for changes under -detailed-exitcode.
func (c *call) terraform(ctx context.Context, to steps.Output) (code int, err error) {
	binary, retries := c.unit.Binary(), c.unit.Retries
	program := shell.Command{Args: c.Words(), Dir: c.dir, Env: c.env}
	if program.Path, err = binary.Path(); err != nil {
		return 0, err
	}
	if c.withheld != nil {
		program.Env = maps.Clone(c.env)
		maps.DeleteFunc(program.Env, func(name, _ string) bool { return slices.Contains(c.withheld, name) })
	}
	if c.Name == "plan" && c.options.NoAdvice {
		program.Env = envlist.With(program.Env, map[string]string{"TF_IN_AUTOMATION": "1"})
	}
	if slices.Contains([]string{"plan", "apply", "destroy", "refresh", "import", "test", "fmt"}, c.Name) {
		// These may write files, and may start a Terragrunt in this unit.
		program.Env = c.runner.Dir.DuringUse(program.Env)
		editor := cache.Terraform
		if c.Name == "plan" {
			editor = cache.Planner
		}
		defer func() {
			if noteErr := c.runner.Dir.Note(ctx, editor, false); noteErr != nil {
				code, err = 0, errors.Join(err, noteErr)
			}
		}()
	}
	to.Call.Path, to.Call.Args = binary.Name, program.Args
	if c.asRead().Has("detailed-exitcode") {
		ctx = telemetry.Accepting(ctx, 2)
	}
	var unsaved unitstate.Unsaved
	if c.ChangesState() {
		unsaved = unitstate.ReadUnsaved(c.dir)
	}
	for attempt := 1; ; attempt++ {
		c.unit.Log.Debugf("Running %s %s in %s", binary.Name, strings.Join(secret.Words(program.Args), " "), c.dir)
		err := c.run(ctx, program, to)
		failed, ok := errors.AsType[*steps.Failure](err)
		c.spent = c.savedPlan != "" && (!ok || c.asRead().Has("concise") || hasBegun(failed.Stdout)) ||
			c.asRead().PipedVarFile() != ""
		switch {
		case !ok:
			return 0, err
		case failed.Code == 2 && c.asRead().Has("detailed-exitcode") && !failed.WasKilled():
			return 2, nil
		}
		// A provider may quote a value in its error, which goes on into summaries and reports.
		c.unit.Log.Secrets().Add(c.sensitiveValues()...)
		failed.Path = strings.TrimSpace(binary.Name + " " + c.Name + " " + c.Sub)
		failed.IsCutShort = failed.WasKilled()
		// After either of these, it may have made resources that the stored state lacks.
		if c.ChangesState() {
			if now := unitstate.ReadUnsaved(c.dir); now != unsaved {
				return 0, steps.Final(errors.Join(err, now))
			} else if failed.IsCutShort {
				return 0, steps.Final(err)
			}
		}
		if c.spent {
			return 0, err
		}
		if err := retries.Await(ctx, retries.Policy.RetriedCall(failed.Stderr, failed.Stdout), attempt, err); err != nil {
			return 0, err
		}
	}
}
