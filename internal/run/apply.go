package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/run/changeset"
	"github.com/terragrunt/terragrunt/internal/run/review"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// applyAction applies, with or without saved plans.
type applyAction struct {
	plainAction
	savedPlans
	applier *review.Applier
}

// newApplyAction turns the run into one that destroys, if its saved plans do.
func newApplyAction(ctx context.Context, r *run, tasks []*schedule.Task) (action, error) {
	saved, err := r.finder.read(ctx, tasks)
	r.jobs.destroying = r.jobs.destroying || saved.destroy
	// The apply of a propagated plan means nothing out of order.
	r.IgnoreOrder = r.IgnoreOrder && !saved.reviewed
	return &applyAction{plainAction: plainAction{r}, savedPlans: saved}, err
}

func (a *applyAction) begin(ctx context.Context, units *schedule.Schedule) error {
	s := a.session
	a.applier = &review.Applier{
		Evaluator: s, Start: s.Start, Outputs: s.Outputs, Copies: &s.Copies, Log: s.Log,
		Schedule: units, Typed: a.command.With(a.Plans.Given...), Purpose: a.jobs.purpose, Quiet: a.Unattended,
	}
	running := slices.DeleteFunc(slices.Clone(a.plans), func(p review.Plan) bool { return !units.Runs(p.Dir) })
	if len(running) == 0 {
		return nil
	}
	return a.applier.CheckFirst(ctx, running, a.Parallelism)
}

func (a *applyAction) finish(_ context.Context, outcome *Outcome) error {
	outcome.WasReviewed = a.reviewed
	if a.queue.Places == nil {
		return nil
	}
	var unapplied []string
	for _, t := range outcome.Tasks() {
		if t.Row.Result != report.Excluded && !t.Skipped {
			continue
		}
		// Such a unit has not run, so a record that cannot be read does not matter.
		if record, _ := plans.ReadRecord(a.folder.file(t.Node)); record != nil && record.HasChanges && !record.Applied {
			unapplied = append(unapplied, t.Name())
		}
	}
	if unapplied != nil {
		a.session.Log.Warnf("The planned changes of %s were not applied, as the configuration excludes that",
			strings.Join(unapplied, ", "))
	}
	set, err := changeset.Read(a.Plans.OutDir)
	outcome.PlannedWith = PlanFlags{Terraform: a.plannedFlags(), Deny: cmp.Or(set, &changeset.Set{}).Deny}
	return err
}

// plannedFlags returns Terraform's flags of a plan that was not applied. A deferred unit has none, and takes another's.
func (a *applyAction) plannedFlags() []string {
	if a.jobs.destroying {
		return []string{"-destroy"}
	}
	var flags []string
	for _, p := range a.plans {
		if p.Record.Reviewed == nil || p.Removed {
			continue
		}
		flags = review.ShownFlags(p)
		if p.Failed() {
			break
		}
	}
	return flags
}

func (a *applyAction) work(ctx context.Context, j job) (result command.Result, err error) {
	if a.empty[j.Dir] {
		return result, nil
	}
	ready, err := a.starter.load(ctx, j)
	if err != nil {
		return result, err
	}
	switch found, err := a.skipper.stillUnchanged(ctx, j, ready.Unit); {
	case err != nil:
		return result, err
	case found != nil:
		// Its state is in use all the same.
		unitstate.Claim(ctx, ready.Unit, j.command, ready.CodeAtHand(), true)
		if err := a.session.CheckStates(); err != nil {
			return result, err
		}
		return skipped(ready.Unit, found), nil
	}
	runner, err := a.starter.startLoaded(ctx, &j, ready)
	if err != nil {
		return result, err
	}
	if j.draft != nil || a.jobs.destroying {
		a.skipper.removeReceipt(ctx, j, runner)
	}
	// An interrupted Terraform may well exit with 0.
	if result, err = a.apply(ctx, j, runner); err == nil && j.draft != nil && !result.Unchanged && ctx.Err() == nil {
		if err := j.draft.Write(ctx, runner, j.command, result); err != nil {
			ready.Log.Warnf("This unit's receipt was not written, so it will run again: %v", err)
		}
	}
	return result, err
}

// apply applies a prepared unit, with its saved plan if it has one.
func (a *applyAction) apply(ctx context.Context, j job, runner *command.Runner) (result command.Result, err error) {
	var record *plans.Record
	_, file := runner.Unit.Arguments().Compose(j.command)
	if file != "" {
		record, err = command.RecordOf(runner.Unit.Unit, file)
	}
	// Terraform goes by a saved plan, whatever -destroy says.
	destroys := a.jobs.destroying && record == nil || j.Removed || record != nil && record.Destroy
	if err == nil && !destroys {
		err = a.members.Check(ctx, j.File)
	}
	switch {
	case err != nil:
		return result, err
	case file == "":
	case record != nil && record.Kind != "" && a.session.Settings.NoDependencyOutputs:
		return result, errNeedsOutputs
	case record != nil && record.Kind != "":
		return a.applier.Apply(ctx, review.Plan{Task: j.Task, File: file, Record: record}, runner, j.command)
	case a.reviewed && util.IsFile(file):
		return result, unreviewed(j.Task, file, nil)
	case file == j.purpose.PlanFile && !util.IsFile(file):
		return result, review.NotApplied(j.Task, "it has no saved plan at %s", file)
	}
	return runner.Execute(ctx, j.command, command.Options{Quiet: a.Unattended})
}
