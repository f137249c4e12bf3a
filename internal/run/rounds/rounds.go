// Package rounds carries out `apply --all --propagate`: it plans, shows the summary, asks and applies, and goes round
// again for the units that were deferred.
package rounds

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/terragrunt/terragrunt/internal/run"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/ui/summary"
)

// rounds is one such apply.
type rounds struct {
	runs    run.Runs
	request run.Request
	apply   tfargs.Command
	// tasks has the last task of each unit. One that has only been planned has not started.
	tasks map[*tree.Node]*schedule.Task
}

// Run applies the queue. The request's Args are those of the apply, which names no saved plan.
func Run(ctx context.Context, runs run.Runs, queue *tree.Queue, request run.Request) (run.Outcome, error) {
	started := time.Now()
	r := rounds{runs, request, tfargs.Parse(request.Args), map[*tree.Node]*schedule.Task{}}
	rest, err := *queue, error(nil)
	for round := 1; len(rest.Units) > 0 && err == nil; round++ {
		if round > 1 {
			runs.Log.Infof("Round %d: planning the %s that had to wait", round, tree.Count(len(rest.Units)))
		}
		rest.Units, err = r.round(ctx, &rest, round)
	}
	outcome := run.Outcome{Schedule: &schedule.Schedule{}, Elapsed: time.Since(started)}
	for _, node := range queue.Units {
		if t := r.tasks[node]; t != nil {
			outcome.Schedule.Tasks = append(outcome.Schedule.Tasks, t)
		}
	}
	if failed, ok := errors.AsType[*run.Error](err); ok {
		failed.Code = 1
	}
	return outcome, err
}

// round plans the queue and applies what it can. It returns the units that are left.
func (r rounds) round(ctx context.Context, queue *tree.Queue, number int) (left []*tree.Node, err error) {
	dir, err := os.MkdirTemp("", "terragrunt-round-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	request := r.request
	plan := r.apply.Without("auto-approve", "backup", "state-out")
	plan.Name = "plan"
	request.Args, request.Plans.OutDir, request.Plans.IsLaterRound = plan.Words(), dir, number > 1
	request.ExcludesAs, request.Plans.InPlaceOfApply = "apply", true
	planned, err := r.runs.Run(ctx, queue, request)
	for _, t := range planned.Tasks() {
		r.tasks[t.Node] = t
		if t.Row.Result == report.Succeeded && !t.Skipped {
			t.End(report.EarlyExit, report.AncestorError)
		}
		t.Row.Cmd = "apply"
	}
	if err != nil || planned.Schedule == nil {
		return nil, err
	}
	ready, left, changes := sortOut(planned)
	for _, t := range planned.Tasks() {
		switch one := planned.Plans[t.Node]; one.Result {
		case summary.Failed:
			return nil, fmt.Errorf("nothing more is applied, since %s has no plan: %s", t.Name(), one.Error)
		case summary.Deferred:
			t.Fail(plans.Refusal{Err: fmt.Errorf("%s is deferred", t.Name())}, r.runs.Log)
		}
	}
	if len(left) > 0 && !changes {
		return nil, fmt.Errorf("nothing can be applied that would let %s be planned", tree.Listed(tree.Names(left)))
	} else if len(ready) == 0 {
		return nil, nil
	}
	if agreed, err := r.runs.Asker.Confirm(ctx, "Apply "+tree.Count(len(ready))+" as planned?"); err != nil {
		return nil, err
	} else if !agreed {
		return nil, errors.New("the plans were not applied, as the answer was not yes")
	}
	applying := *queue
	applying.Units = ready
	request.Args = r.apply.Without(planOnly...).Words()
	applied, err := r.runs.Run(ctx, &applying, request.ToApply(plan))
	for _, t := range applied.Tasks() {
		r.tasks[t.Node] = t
	}
	return left, err
}

// planOnly are the flags that a saved plan holds, and that Terraform refuses beside one.
var planOnly = []string{
	"var", "var-file", "target", "target-file", "exclude", "exclude-file", "replace", "refresh", "refresh-only", "invoke",
}

// sortOut returns the units whose plans can be applied and those that wait, and whether the former change anything.
func sortOut(planned run.Outcome) (ready, left []*tree.Node, changes bool) {
	var deferred []string
	for node, one := range planned.Plans {
		if one.Result == summary.Deferred {
			deferred = append(deferred, node.Dir)
		}
	}
	behind := planned.Schedule.Order.Reversed().Reach(deferred...)
	for _, t := range planned.Tasks() {
		switch one, hasPlan := planned.Plans[t.Node]; {
		case !hasPlan:
		case behind[t.Dir] || slices.Contains(deferred, t.Dir):
			left = append(left, t.Node)
		default:
			ready, changes = append(ready, t.Node), changes || one.Result == summary.Changes
		}
	}
	return ready, left, changes
}
