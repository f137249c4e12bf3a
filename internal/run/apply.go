package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/run/changeset"
	"github.com/terragrunt/terragrunt/internal/run/review"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// applyAction applies, with or without saved plans.
type applyAction struct {
	plainAction
	applier *review.Applier
	// reviewed says that some of the saved plans were made with propagation.
	reviewed bool
	// plans are those of them that were not skipped as unchanged.
	plans []review.Plan
	// empty has the folders of the units that had nothing to destroy, and so have no plan.
	empty map[string]bool
}

// newApplyAction reads the records of the plans that a run over many applies, since destroy plans go in reverse.
func newApplyAction(ctx context.Context, r *run, tasks []*schedule.Task) (action, error) {
	a := &applyAction{plainAction: plainAction{r}, empty: map[string]bool{}}
	if !r.queue.Many || r.Plans.OutDir == "" && len(r.command.Operands()) == 0 {
		return a, nil
	}
	nodes := make([]*tree.Node, len(tasks))
	for i, t := range tasks {
		nodes[i] = t.Node
	}
	records, failures := make([]*plans.Record, len(tasks)), make([]error, len(tasks))
	files := make([]string, len(tasks))
	tree.Each(nodes, func(i int, _ *tree.Node) {
		if tasks[i].Row.Result != "" {
			return
		}
		if files[i] = r.savedPlanOf(ctx, r.newJob(tasks[i])); files[i] != "" {
			records[i], failures[i] = plans.ReadRecord(files[i])
		}
	})
	var destroys, others, unplanned []string
	var unplannedFlag string
	for i, node := range nodes {
		record, outline := records[i], r.queue.Outline(node)
		switch {
		case record == nil || outline.Skip || outline.Exclude.AppliesTo("apply"):
			continue
		case node.Removed || record.Kind == plans.Unfinished:
		case record.Destroy:
			destroys = append(destroys, node.Name())
		case !outline.PreventDestroy && (record.Receipt == "" || r.destroying):
			others = append(others, node.Name())
		}
		flag := review.Unplanned(record, r.command.WithEnv(r.session.Env))
		if flag != "" && files[i] == r.planFile(node) {
			unplanned = append(unplanned, node.Name())
			unplannedFlag = flag
		}
		a.reviewed = a.reviewed || record.Kind != ""
		if review.IsReviewed(record) {
			a.plans = append(a.plans, review.Plan{Task: tasks[i], File: files[i], Record: record})
		}
		a.empty[node.Dir] = record.Destroy && record.Kind == "" && record.PlanDigest == ""
	}
	if a.reviewed && r.session.Settings.NoDependencyOutputs {
		return nil, errNeedsOutputs
	}
	for i, t := range tasks {
		outline := r.queue.Outline(t.Node)
		if !a.reviewed || files[i] == "" || outline.Skip || outline.Exclude.AppliesTo("apply") || a.empty[t.Dir] {
			continue
		}
		if refused := unreviewed(t, files[i], records[i]); refused != nil {
			a.plans = append(a.plans, review.Plan{Task: t, File: files[i], Record: &plans.Record{}, Refused: refused})
		}
	}
	if r.destroying && r.Plans.OutDir != "" && len(others) > 0 {
		failures = append(failures, errNoDestroyPlans(tree.Listed(others)))
	} else if len(destroys) > 0 && len(others) > 0 {
		failures = append(failures, fmt.Errorf("nothing was applied: the saved plans of %s destroy and those of %s do "+
			"not, and the two kinds go in opposite orders; apply each kind in a run of its own",
			tree.Listed(destroys), tree.Listed(others)))
	}
	if unplanned != nil {
		// Terraform would pass over the flag, and apply those plans whole.
		failures = append(failures, fmt.Errorf("nothing was applied: the saved plans of %s were not made with this %s; "+
			"plan with it, or leave out --out-dir", tree.Listed(unplanned), unplannedFlag))
	}
	// The apply of a propagated plan means nothing out of order.
	r.destroying, r.IgnoreOrder = r.destroying || len(destroys) > 0, r.IgnoreOrder && !a.reviewed
	return a, errors.Join(failures...)
}

// errNoDestroyPlans refuses -destroy for units whose plans under --out-dir do something else.
func errNoDestroyPlans(units string) error {
	return fmt.Errorf("nothing was applied: -destroy was given, but the saved plans of %s do not destroy; "+
		"plan with -destroy, or leave out --out-dir", units)
}

// unreviewed refuses what stands in the place of a unit's plan among propagated ones, if that is not one of them.
func unreviewed(t *schedule.Task, file string, record *plans.Record) error {
	switch {
	case record != nil && (record.Kind != "" || record.Receipt != ""):
		return nil
	case record == nil && util.IsFile(plans.RecordPath(file)):
		return review.NotApplied(t, "%s is missing, or is not the plan that was reviewed", file)
	case util.IsFile(file):
		return review.NotApplied(t, "its plan was not made together with the others, which were made with --propagate")
	}
	return nil
}

// savedPlanOf returns the plan that a unit will apply, or "" if that cannot be told before its turn. The unit reports
// its errors then.
func (r *run) savedPlanOf(ctx context.Context, j job) string {
	if operands := j.command.Operands(); len(operands) == 1 && filepath.IsAbs(operands[0]) {
		return operands[0]
	}
	u := r.session.Survey(ctx, j.Ref, j.purpose)
	if u == nil {
		return ""
	}
	_, file := u.Arguments().Compose(j.command)
	return file
}

// appliesDestroyPlan reports whether a command on one unit is the apply of a saved plan that destroys it.
func (r *run) appliesDestroyPlan(ctx context.Context, t *schedule.Task) bool {
	if r.command.Name != "apply" {
		return false
	}
	file := cmp.Or(r.savedPlanOf(ctx, r.newJob(t)), r.planFile(t.Node))
	record, _ := plans.ReadRecord(file) // The unit reports a record that cannot be read.
	return record != nil && record.Destroy
}

func (a *applyAction) begin(ctx context.Context, units *schedule.Schedule) error {
	purpose := load.PurposeOf(a.Args...)
	purpose.Many = a.queue.Many
	a.applier = &review.Applier{
		Session: a.session.Session, Schedule: units, Typed: a.command.With(a.Plans.Given...), Purpose: purpose,
		Quiet: a.Unattended,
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
		if record, _ := plans.ReadRecord(a.planFile(t.Node)); record != nil && record.HasChanges && !record.Applied {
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
	if a.destroying {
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
	ready, err := a.load(ctx, j)
	if err != nil {
		return result, err
	}
	switch found, err := a.stillUnchanged(ctx, j, ready.Unit); {
	case err != nil:
		return result, err
	case found != nil:
		return skipped(ready.Unit, found), nil
	}
	runner, err := a.startLoaded(ctx, &j, ready)
	if err != nil {
		return result, err
	}
	if j.draft != nil || a.destroying {
		a.removeReceipt(ctx, j, runner)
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
		record, err = plans.ReadRecord(file)
	}
	// Terraform goes by a saved plan, whatever -destroy says.
	destroys := a.destroying && record == nil || j.Removed || record != nil && record.Destroy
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
	case file == a.planFile(j.Node) && !util.IsFile(file):
		return result, review.NotApplied(j.Task, "it has no saved plan at %s", file)
	}
	return runner.Execute(ctx, j.command, command.Options{Quiet: a.Unattended})
}
