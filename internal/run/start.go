package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/run/review"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/unit"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/receipt"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// starter takes a job's unit through the stages, up to the runner of its command.
type starter struct {
	units  *unit.Session
	queue  *tree.Queue
	folder *planFolder
	// draftsReceipts is --skip-unchanged.
	draftsReceipts bool
	// denies says that there are rules which only a plan can heed.
	denies bool
	// ahead is nil if no unit works ahead.
	ahead *ahead
}

// errNothingToDestroy ends a job that is done before it has begun.
var errNothingToDestroy = errors.New("there is nothing to destroy")

// load takes a job's unit through the first stage.
func (s *starter) load(ctx context.Context, j job) (*load.Ready, error) {
	u, err := s.units.Open(ctx, j.Ref, j.purpose)
	if err == nil && !s.queue.Many {
		err = tree.CheckSingle(ctx, u)
	}
	if err != nil {
		return nil, err
	}
	ready, err := u.Begin(ctx, j.tee)
	if err = beforeCommand(u, j, err); err == nil && !s.queue.Many && j.command.ChangesState() {
		unitstate.ClaimUnread(ctx, u)
	}
	if _, noOutputs := errors.AsType[*eval.NoOutputsError](err); !noOutputs || !j.destroying && !j.Removed {
		return ready, err
	}
	// A destroy that stopped half-way leaves empty units behind whose dependencies have no outputs any more.
	if state, stateErr := s.units.Outputs.WholeState(ctx, j.Ref, j.purpose); stateErr != nil || state.HasResources {
		return nil, err
	}
	u.Log.Infof("There is nothing to destroy in this unit")
	return nil, errNothingToDestroy
}

// beforeCommand keeps a failure on the way to a command from passing for a plan's changes or, if it is ignored, for a
// plan's result.
func beforeCommand(u *load.Unit, j job, err error) error {
	if err == nil || u.Config == nil {
		return err
	}
	if ignored, ok := errors.AsType[load.IgnoredError](err); ok {
		if ignored.Code, err = command.LeftUndone(u, j.command); err != nil {
			return err
		}
		return ignored
	}
	if u.Arguments().AsRead(j.command).Has("detailed-exitcode") {
		return steps.NotChanges(err)
	}
	return err
}

// start takes a job's unit through all stages. All single units save their plans to one file under --out-dir, so only
// now can it be told whether the job's command is to get that file.
func (s *starter) start(ctx context.Context, j *job) (*command.Runner, error) {
	ready, err := s.load(ctx, *j)
	if err != nil {
		return nil, err
	}
	return s.startLoaded(ctx, j, ready)
}

// startLoaded is start for a unit that has been loaded.
func (s *starter) startLoaded(ctx context.Context, j *job, ready *load.Ready) (*command.Runner, error) {
	runner, err := s.prepare(ctx, j, ready)
	file := j.purpose.PlanFile
	if err != nil || file == "" || !takesPlan(j.command) {
		return runner, err
	}
	record, err := plans.ReadRecord(file)
	if err != nil {
		return runner, err
	}
	if whyNot := s.whyNotTaken(ctx, *j, ready.Unit, record); whyNot != "" {
		ready.Log.Warnf("%s", whyNot)
		if s.denies && j.command.Name == "apply" {
			return runner, steps.Final(errors.New("TG_DENY is for plans, and this apply has none; plan the unit first"))
		}
		return runner, nil
	}
	if j.destroying && record != nil && !record.Destroy {
		return runner, steps.Final(errNoDestroyPlans(ready.Dir))
	}
	if j.command.Name == "apply" {
		ready.Log.Infof("Applying the saved plan %s", file)
	}
	j.command = j.command.WithOperands(file)
	return runner, nil
}

// whyNotTaken says why a single unit's command runs without the plan under --out-dir, or returns "". That plan's
// record may be nil.
func (s *starter) whyNotTaken(ctx context.Context, j job, u *load.Unit, record *plans.Record) string {
	file, name := j.purpose.PlanFile, j.command.Name
	isOfConfig := record != nil && (record.Maker == nil || record.Config == command.ConfigName(u))
	isOwn := isOfConfig && command.CheckMaker(u, file, record) == nil ||
		record == nil && util.IsFile(file) && !unitstate.IsAnother(ctx, u, j.command, plans.StateOf(file))
	if isOwn {
		if record != nil && record.Spent && name == "apply" {
			return fmt.Sprintf("The plan %s has been applied already, so apply runs without it", file)
		}
		if flag := review.Unplanned(record, j.command.WithEnv(s.units.Env)); flag != "" {
			return fmt.Sprintf("The plan %s was not made with this %s, so %s runs without it", file, flag, name)
		}
		return ""
	}
	for _, other := range s.folder.plansFromMany(j.Node) {
		if command.IsMadeBy(u, other) {
			return fmt.Sprintf("The plan %s is from a run over many units, so %s runs without it; use --all and --filter "+
				"to take it", other, name)
		}
	}
	return fmt.Sprintf("No plan in %s was saved for this unit, so %s runs without one", s.folder.dir, name)
}

// prepare takes a loaded unit through the other stages.
func (s *starter) prepare(ctx context.Context, j *job, u *load.Ready) (*command.Runner, error) {
	if j.Commit != "" {
		if err := s.queue.Tree.CheckSubmodules(ctx, j.Node); err != nil {
			return nil, err
		}
	}
	early := s.ahead.takeOver(*j, u.Unit)
	name := j.command.Name
	if s.draftsReceipts && (name == "apply" || name == "plan" && u.Arguments().PlanTarget(j.command) != "") {
		j.draft = receipt.NewDraft(ctx, u.Unit, j.command)
	}
	runner, err := s.units.Prepare(ctx, u)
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
		runner.RemovedAt = s.queue.Tree.CommitOf(ctx, j.Node)
	}
	top, _ := gitrepo.Root(j.Dir)
	if name == "plan" && j.typed.Has("out") && util.Within(top, u.Arguments().PlanTarget(j.command)) {
		u.Log.Warnf("The plan is saved in the checkout of %s, and is deleted with it; use --out-dir to keep it", j.Commit)
	}
	if input := runner.InputNaming(top); input != "" && name == "plan" && s.folder.dir != "" {
		u.Log.Warnf("The input %s is a path in the checkout of %s, which will be gone when the plan is applied; with "+
			"--propagate, the apply plans the unit again, and refuses it if a resource holds that path", input, j.Commit)
	}
	if runner.HasStateIn(top) {
		u.Log.Warnf("This unit has local state, which the checkout of %s lacks unless it is committed; "+
			"keep its state in a remote backend, or run it without a git range", j.Commit)
	}
	return runner, unitstate.StopOrWarn(u.Unit, unitstate.CheckCheckout(ctx, u.Unit))
}
