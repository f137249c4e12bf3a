// Package drift finds where infrastructure differs from its code, and repairs what is safe to repair.
package drift

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/terragrunt/terragrunt/internal/run"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/ui/summary"
)

// Repair says what Run does about the differences that it finds.
type Repair struct {
	Fix bool
	// AllowDestroy also applies the plans that destroy or replace something.
	AllowDestroy bool
}

// Run plans the queue with propagation and without state locks, and prints the summary on standard output.
// The request's Args are those of that plan. The outcome's Code is 2 if something differs and has not been fixed.
func Run(
	ctx context.Context, runs run.Runs, queue *tree.Queue, request run.Request, repair Repair,
) (outcome run.Outcome, err error) {
	request.Args, request.Unattended = append(slices.Clone(request.Args), "-lock=false"), true
	request.Plans.Propagate, request.Plans.Summary, request.Plans.IsDrift = true, false, true
	request.Receipts.OnlyWrite, request.Plans.InPlaceOfApply = true, repair.Fix
	if repair.Fix && request.Plans.OutDir == "" {
		dir, tempErr := os.MkdirTemp("", "terragrunt-drift-")
		if tempErr != nil {
			return outcome, tempErr
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
		request.Plans.OutDir = dir
	}
	if outcome, err = runs.Run(ctx, queue, request); ctx.Err() != nil || outcome.Schedule == nil {
		return outcome, err
	}
	logger := runs.Log
	err = errors.Join(err, outcome.Summary.Table(logger.Stdout(), logger.Color()))
	found := sortOut(outcome, queue.Excluded("apply", false), repair.AllowDestroy)
	outcome.Code = found.exitCode(false)
	if !repair.Fix {
		return outcome, err
	}
	for _, left := range found.left {
		logger.Warnf("Leaving %s alone, as %s", left.name, left.reason)
	}
	if len(found.fixable) == 0 {
		return outcome, err
	}
	agreed, askErr := runs.Asker.Confirm(ctx, "Apply the changes to "+tree.Count(len(found.fixable))+"?")
	if !agreed {
		return outcome, errors.Join(err, askErr)
	}
	outcome.Code = found.exitCode(true)
	fixable := *queue
	fixable.Units = found.fixable
	fixed, fixErr := fix(ctx, runs, &fixable, request)
	// A unit whose repair has failed must not be reported by its plan, which has succeeded.
	for _, t := range fixed.Tasks() {
		if t.Failed() {
			*outcome.Schedule.Task(t.Dir) = *t
		}
	}
	return outcome, errors.Join(err, fixErr)
}

// findings are the units that differ from their code.
type findings struct {
	// fixable are those whose plans a repair may apply, and left the others.
	fixable []*tree.Node
	left    []leftAlone
	// failed says that some unit could not be planned.
	failed bool
}

type leftAlone struct{ name, reason string }

func sortOut(planned run.Outcome, excluded map[*tree.Node]bool, allowDestroy bool) findings {
	var f findings
	var held, denied []string
	leave := func(node *tree.Node, reason string) {
		f.left, held = append(f.left, leftAlone{node.Name(), reason}), append(held, node.Dir)
	}
	for _, t := range planned.Tasks() {
		switch one := planned.Plans[t.Node]; {
		case one.Result == summary.Failed || one.Result == summary.Skipped:
			f.failed, held = f.failed || one.Result == summary.Failed, append(held, t.Dir)
		case one.Result == summary.Deferred:
			leave(t.Node, "it is deferred")
		case one.Result != summary.Changes:
		case len(one.Denied) > 0:
			leave(t.Node, "--deny forbids what its plan does")
			denied = append(denied, t.Dir)
		case excluded[t.Node]:
			leave(t.Node, "it is excluded from apply")
		case one.Plan.Destroys() && !allowDestroy:
			leave(t.Node, "its plan destroys or replaces something; --allow-destroy applies it")
		default:
			f.fixable = append(f.fixable, t.Node)
		}
	}
	leaveAll := func(dirs map[string]bool, reason string) {
		f.fixable = slices.DeleteFunc(f.fixable, func(node *tree.Node) bool {
			if dirs[node.Dir] {
				leave(node, reason)
			}
			return dirs[node.Dir]
		})
	}
	// Changing a dependency would leave a denied unit pointing at what is gone.
	leaveAll(planned.Schedule.Order.Reach(denied...), "a denied unit depends on it and cannot follow")
	leaveAll(planned.Schedule.Order.Reversed().Reach(held...), "a unit that it depends on is not applied")
	return f
}

func (f findings) exitCode(fixed bool) int {
	switch {
	case f.failed:
		return 1
	case len(f.left) > 0 || len(f.fixable) > 0 && !fixed:
		return 2
	}
	return 0
}

// fix applies the plans that a request has just made.
func fix(ctx context.Context, runs run.Runs, queue *tree.Queue, request run.Request) (run.Outcome, error) {
	plan := tfargs.Parse(request.Args)
	request.Args = append([]string{"apply"}, plan.Only("no-color").Flags()...)
	outcome, err := runs.Run(ctx, queue, request.ToApply(plan))
	for _, row := range outcome.Rows() {
		switch {
		case row.Result == report.Succeeded && row.Reason != report.ErrorIgnored:
			runs.Log.Infof("Fixed %s", row.Name)
		case err == nil:
			err = fmt.Errorf("%s was not fixed (%s)", row.Name, row.Reason)
		}
	}
	return outcome, err
}
