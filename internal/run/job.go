package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/run/review"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/receipt"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// job is a task with what its unit is opened and run with.
type job struct {
	*schedule.Task
	command tfargs.Command
	purpose load.Purpose
	// tee is the unit's file under --log-dir, or nil.
	tee io.Writer
	// draft is set by prepare under --skip-unchanged, for an apply or a plan that is saved.
	draft *receipt.Draft
}

// errNothingToDestroy ends a job that is done before it has begun.
var errNothingToDestroy = errors.New("there is nothing to destroy")

func (r *run) newJob(t *schedule.Task) job {
	j := job{Task: t, command: r.commandFor(t.Node), purpose: load.PurposeOf(r.Args...)}
	j.purpose.Many, j.purpose.Planned = r.queue.Many, r.Plans.Propagate && !t.Removed
	return j
}

// commandFor returns the command as a unit gets it: a run over many cannot stop for Terraform's questions, and
// --out-dir names the plan.
func (r *run) commandFor(node *tree.Node) tfargs.Command {
	typed, file := r.command, r.planFile(node)
	lacks := func(flag string, commands ...string) bool {
		_, given := typed.Value(flag)
		return !given && slices.Contains(commands, typed.Name)
	}
	if r.queue.Many && lacks("input", "apply", "init", "plan", "refresh") {
		typed = typed.With("-input=false")
	}
	if r.queue.Many && !r.NoAutoApprove && lacks("auto-approve", "apply", "destroy") {
		typed = typed.With("-auto-approve")
	}
	switch {
	case file == "":
	case lacks("out", "plan"):
		typed = typed.With("-out=" + file)
	case r.queue.Many && takesPlan(typed):
		typed = typed.WithOperands(file)
	}
	if node.Removed && len(typed.Operands()) == 0 {
		typed = typed.With("-destroy")
	}
	return typed
}

func takesPlan(typed tfargs.Command) bool {
	return (typed.Name == "apply" || typed.Name == "show") && len(typed.Operands()) == 0
}

// work has the action do its work in one unit, with the unit's log file open.
func (r *run) work(ctx context.Context, t *schedule.Task, action action) (result command.Result, err error) {
	j := r.newJob(t)
	defer func() { err = errors.Join(err, r.ahead.drop(t)) }()
	if r.LogDir != "" {
		file, openErr := openLog(filepath.Join(r.LogDir, placeOf(t.Node), r.command.Name+".log"))
		if openErr != nil {
			return result, openErr
		}
		j.tee = file
		defer func() { err = errors.Join(err, r.closeLog(file, err)) }()
	}
	result, err = action.work(ctx, j)
	detailed := j.command.WithEnv(r.session.Env).Has("detailed-exitcode")
	switch ignored, isIgnored := errors.AsType[load.IgnoredError](err); {
	case errors.Is(err, errNothingToDestroy):
		return result, nil
	case isIgnored:
		result.Ignored = ignored.Block
		if detailed {
			result.Code = 1
		}
		return result, nil
	case detailed:
		return result, steps.NotChanges(err)
	}
	return result, err
}

func openLog(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

// closeLog ends a unit's log with its failure, if it has one.
func (r *run) closeLog(file *os.File, failure error) error {
	var err error
	if failure != nil && !errors.Is(failure, load.ErrSkipped) {
		_, err = fmt.Fprintln(file, r.session.Log.Shown(steps.Explain(failure)))
	}
	return errors.Join(err, file.Close())
}

// load takes a job's unit through the first stage.
func (r *run) load(ctx context.Context, j job) (*load.Ready, error) {
	u, err := r.session.Open(ctx, j.Ref, j.purpose)
	if err == nil && !r.queue.Many {
		err = tree.CheckSingle(ctx, u)
	}
	if err != nil {
		return nil, err
	}
	ready, err := u.Begin(ctx, j.tee)
	err = beforeCommand(u, j, err)
	if _, noOutputs := errors.AsType[*eval.NoOutputsError](err); !noOutputs || !r.destroying && !j.Removed {
		return ready, err
	}
	// A destroy that stopped half-way leaves empty units behind whose dependencies have no outputs any more.
	if state, stateErr := r.session.Outputs.WholeState(ctx, j.Ref, j.purpose); stateErr != nil || state.HasResources {
		return nil, err
	}
	u.Log.Infof("There is nothing to destroy in this unit")
	return nil, errNothingToDestroy
}

// beforeCommand keeps a failure on the way to a command from passing for a plan's changes, also where it is
// extra_arguments that ask for -detailed-exitcode.
func beforeCommand(u *load.Unit, j job, err error) error {
	if err == nil || u.Config == nil {
		return err
	}
	command, _ := u.Arguments().Compose(j.command)
	if command.WithEnv(u.Arguments().Env(command.Name)).Has("detailed-exitcode") {
		return steps.NotChanges(err)
	}
	return err
}

// start takes a job's unit through all stages. All single units save their plans to one file under --out-dir, so only
// now can it be told whether the job's command is to get that file.
func (r *run) start(ctx context.Context, j *job) (*command.Runner, error) {
	ready, err := r.load(ctx, *j)
	if err != nil {
		return nil, err
	}
	return r.startLoaded(ctx, j, ready)
}

// startLoaded is start for a unit that has been loaded.
func (r *run) startLoaded(ctx context.Context, j *job, ready *load.Ready) (*command.Runner, error) {
	runner, err := r.prepare(ctx, j, ready)
	file := r.planFile(j.Node)
	if err != nil || file == "" || !takesPlan(j.command) {
		return runner, err
	}
	record, err := plans.ReadRecord(file)
	if err != nil {
		return runner, err
	}
	if whyNot := r.whyNotTaken(ctx, *j, ready.Unit, record); whyNot != "" {
		ready.Log.Warnf("%s", whyNot)
		return runner, nil
	}
	if r.destroying && record != nil && !record.Destroy {
		return runner, steps.Final(errNoDestroyPlans(ready.Dir))
	}
	j.command = j.command.WithOperands(file)
	return runner, nil
}

// whyNotTaken says why a single unit's command runs without the plan under --out-dir, or returns "". That plan's
// record may be nil.
func (r *run) whyNotTaken(ctx context.Context, j job, u *load.Unit, record *plans.Record) string {
	file, name := r.planFile(j.Node), j.command.Name
	isOwn := record != nil && command.CheckMaker(u, file, record) == nil ||
		record == nil && util.IsFile(file) && !unitstate.IsAnother(ctx, u, j.command, plans.StateOf(file))
	if isOwn {
		if flag := review.Unplanned(record, j.command.WithEnv(r.session.Env)); flag != "" {
			return fmt.Sprintf("The plan %s was not made with this %s, so %s runs without it", file, flag, name)
		}
		return ""
	}
	for _, other := range r.plansFromMany(j.Node) {
		if command.IsMadeBy(u, other) {
			return fmt.Sprintf("The plan %s is from a run over many units, so %s runs without it; use --all and --filter "+
				"to take it", other, name)
		}
	}
	return fmt.Sprintf("No plan in %s was saved for this unit, so %s runs without one", r.Plans.OutDir, name)
}

// prepare takes a loaded unit through the other stages.
func (r *run) prepare(ctx context.Context, j *job, u *load.Ready) (*command.Runner, error) {
	early := r.ahead.takeOver(*j, u.Unit)
	name := j.command.Name
	if r.Receipts.On && (name == "apply" || name == "plan" && u.Arguments().PlanTarget(j.command) != "") {
		j.draft = receipt.NewDraft(ctx, u.Unit, j.command)
	}
	runner, err := r.session.Prepare(ctx, u)
	if err != nil {
		return nil, beforeCommand(u.Unit, *j, err)
	}
	runner.Early = early
	if j.draft != nil {
		j.draft.Settle(ctx, runner, j.command)
	}
	if j.Commit == "" {
		return runner, nil
	}
	if j.Removed {
		runner.RemovedAt = r.commitOf(ctx, j.Node)
	}
	top, _ := gitrepo.Root(j.Dir)
	if name == "plan" && r.command.Has("out") && util.Within(top, u.Arguments().PlanTarget(j.command)) {
		u.Log.Warnf("The plan is saved in the checkout of %s, and is deleted with it; use --out-dir to keep it", j.Commit)
	}
	if input := runner.InputNaming(top); input != "" && name == "plan" && r.Plans.OutDir != "" {
		u.Log.Warnf("The input %s is a path in the checkout of %s, which will be gone when the plan is applied; with "+
			"--propagate, the apply plans the unit again, and refuses it if a resource holds that path", input, j.Commit)
	}
	if runner.HasStateIn(top) {
		u.Log.Warnf("This unit has local state, which the checkout of %s lacks unless it is committed; "+
			"keep its state in a remote backend, or run it without a git range", j.Commit)
	}
	return runner, unitstate.StopOrWarn(u.Unit, unitstate.CheckCheckout(ctx, u.Unit))
}

// plainAction runs a command as it is. The other actions build on it.
type plainAction struct{ *run }

func (plainAction) begin(context.Context, *schedule.Schedule) error { return nil }
func (plainAction) finish(context.Context, *Outcome) error          { return nil }

func (a plainAction) early() (command.Options, bool) {
	return command.Options{}, a.command.Name == "validate"
}

// ended has the unit's outputs read again, since the command may have changed them.
func (a plainAction) ended(t *schedule.Task) {
	a.session.Outputs.Changed(t.Ref, t.Declared)
	if a.command.Name == "apply" && !a.destroying && t.Declared != nil {
		a.session.Outputs.Applied(t.Ref)
	}
}

func (a plainAction) work(ctx context.Context, j job) (command.Result, error) {
	if file := a.planFile(j.Node); a.queue.Places != nil && !util.IsFile(file) {
		if record, _ := plans.ReadRecord(file); record != nil && record.Kind != plans.Unfinished {
			a.session.Log.For(j.Dir).Infof("There is no plan to show, as this unit was deferred, had nothing to do, or " +
				"is an encrypted preview")
			return command.Result{}, nil
		}
	}
	runner, err := a.start(ctx, &j)
	if err == nil && j.command.Name == "import" {
		err = a.members.Check(ctx, j.File)
	}
	if err != nil {
		return command.Result{}, err
	}
	if j.command.Name == "destroy" {
		a.removeReceipt(ctx, j, runner)
	}
	return runner.Execute(ctx, j.command, command.Options{})
}
