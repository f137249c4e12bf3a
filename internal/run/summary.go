package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/filter"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/ui/summary"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// This file gathers what the summary of a plan says.

// describe fills in the Plans and the Summary of an outcome.
func (a *planAction) describe(ctx context.Context, outcome *Outcome) {
	all := summary.Summary{
		Secrets: a.session.Log.Secrets(), IsDrift: a.Plans.IsDrift, UsesOldOutputs: a.planner == nil && !a.jobs.destroying,
	}
	outcome.Plans = map[*tree.Node]summary.Unit{}
	for _, t := range outcome.Tasks() {
		if t.MovedTo != nil {
			all.Moved = append(all.Moved, summary.Move{From: t.Name(), To: t.MovedTo.Name()})
		} else if t.Removed && t.Row.Result == report.Excluded {
			all.LeftRunning = append(all.LeftRunning, t.Name())
		}
		if t.Row.Result != report.Excluded && !t.Skipped {
			outcome.Plans[t.Node] = a.describeUnit(t)
			all.Units = append(all.Units, outcome.Plans[t.Node])
		}
	}
	if (a.Plans.Summary || len(a.Plans.SummaryFiles) > 0) && !a.Plans.IsLaterRound && ctx.Err() == nil {
		all.LeftOut = a.leftOut(ctx, outcome.Tasks())
	}
	outcome.Summary = all
}

func (a *planAction) describeUnit(t *schedule.Task) summary.Unit {
	made := a.madeBy(t)
	one := summary.Unit{Path: t.Name(), Plan: made.plan, Denied: made.denied, Behind: made.behind}
	if a.planner != nil {
		deferral := a.planner.DeferralOf(t)
		one.Kind, one.WaitsFor, one.Error = a.planner.KindOf(t), deferral.WaitsFor, deferral.Error
	}
	for _, dir := range a.queue.Graph[t.Dir] {
		one.Dependencies = append(one.Dependencies, a.queue.Nodes[dir].Name())
	}
	one.Result = planResult(t.Row, one)
	if t.Err != nil {
		one.Error = a.session.Log.ShownFromHere(steps.FirstError(t.Err))
	} else if t.Row.Reason == report.ErrorIgnored {
		one.Error = "the error was ignored by the rule " + t.Row.Cause
	}
	return one
}

func planResult(row report.Row, planned summary.Unit) summary.Result {
	switch {
	case row.Result == report.EarlyExit:
		return summary.Skipped
	case row.Result == report.Failed || row.Reason == report.ErrorIgnored:
		return summary.Failed
	case planned.Kind == plans.Deferred:
		return summary.Deferred
	case planned.Plan != nil && planned.Plan.HasChanges():
		return summary.Changes
	}
	return summary.NoChanges
}

// leftOut returns the units outside the run that use an output which a plan changes.
func (a *planAction) leftOut(ctx context.Context, tasks []*schedule.Task) []summary.Dependent {
	units := a.session.Tree(load.PurposeOf(a.Args...))
	changed, inRun := map[*tree.Node][]string{}, map[string]bool{}
	for _, t := range tasks {
		inRun[units.InRepository(t.Node, t.Dir)] = true
		if plan := a.madeBy(t).plan; plan != nil && !t.Removed && len(plan.ChangedOutputs()) > 0 {
			changed[t.Node] = plan.ChangedOutputs()
		}
	}
	var dependents []summary.Dependent
	for _, use := range units.UsesOf(ctx, changed, inRun) {
		if last := len(dependents) - 1; last < 0 || dependents[last].Path != use.User.Name() {
			dependents = append(dependents, summary.Dependent{Path: use.User.Name(), Filter: a.withDependents(use.Of)})
		}
		last := &dependents[len(dependents)-1]
		if output := (plans.Wait{Unit: use.Of.Name(), Output: use.Output}); !slices.Contains(last.Uses, output) {
			last.Uses = append(last.Uses, output)
		}
	}
	return dependents
}

// withDependents returns a query that selects a unit of the run and all that depend on it.
func (a *planAction) withDependents(node *tree.Node) string {
	isOfNode := func(span filter.Range) bool { return span.To == node.Commit }
	if i := slices.IndexFunc(a.queue.Ranges, isOfNode); i >= 0 {
		return fmt.Sprintf("...[%s...%s]", a.queue.Ranges[i].From, a.queue.Ranges[i].To)
	}
	// The braces tell the dots of the path from those of the operator.
	path := filter.ForPath(node.Name())
	if !strings.HasPrefix(path, "{") {
		path = "{" + path + "}"
	}
	return "..." + path
}

// failDenied fails the units in whose plans --deny has found something. They have not held back their dependents, so
// that the summary is whole.
func (a *planAction) failDenied(outcome *Outcome) {
	for _, t := range outcome.Tasks() {
		var found []string
		for _, denied := range a.madeBy(t).denied {
			found = append(found, string(denied.Action)+" "+plans.ShowAddress(denied.Address, a.session.Log.Secrets()))
		}
		if found != nil && t.Err == nil {
			t.Fail(plans.Refusal{Err: fmt.Errorf("--deny forbids what the plan of %s does: %s", t.Row.Name,
				strings.Join(found, ", "))}, a.session.Log)
		}
	}
}
