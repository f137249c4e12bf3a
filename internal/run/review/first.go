package review

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/guard"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// firstCheck is the check of all reviewed plans before any is applied.
type firstCheck struct {
	*Applier
	// plans and findings are by folder.
	plans    map[string]Plan
	findings map[string]*finding
}

type finding struct {
	standing
	err error
}

// CheckFirst decides the tasks that are bound to be refused, those that they hold back, and those that have been
// applied already. What it cannot tell yet is left for a unit's turn. parallelism is as in the run.
func (a *Applier) CheckFirst(ctx context.Context, reviewed []Plan, parallelism int) error {
	c := firstCheck{a, map[string]Plan{}, map[string]*finding{}}
	a.inRun = map[string]bool{}
	for _, p := range reviewed {
		c.plans[p.Dir], c.findings[p.Dir], a.inRun[p.File] = p, &finding{}, true
		if p.Record.HasChanges {
			setPlanned(a.Outputs, a.Schedule, p.Task, eval.Outputs{Pending: true})
		}
	}
	// The outputs that are read now may be out of date by a unit's turn.
	defer a.Outputs.Forget()
	rounds, err := a.Schedule.Order.Rounds()
	for _, round := range rounds {
		var nodes []*tree.Node
		for _, dir := range round {
			if p, ok := c.plans[dir]; ok {
				nodes = append(nodes, p.Node)
			}
		}
		tree.EachAtMost(parallelism, nodes, func(_ int, node *tree.Node) {
			found := c.findings[node.Dir]
			found.err = guard.Run(func() error { return c.check(ctx, c.plans[node.Dir], found) })
		})
	}
	if err := errors.Join(err, context.Cause(ctx)); err != nil {
		return err
	}
	c.decide(reviewed)
	return nil
}

// check looks at one unit, after all that it depends on.
func (c firstCheck) check(ctx context.Context, p Plan, found *finding) error {
	if err := checkRecord(p); err != nil {
		return err
	}
	purpose := c.Purpose
	purpose.Planned = !p.Removed
	u, err := c.Evaluator.Open(ctx, p.Ref, purpose)
	if err != nil {
		return err
	}
	// A hook may be about to write what the configuration reads, and a destroy may have no need of outputs.
	if err := u.Load(); err != nil && !u.HasHooks(steps.ReadConfig) && !p.Removed {
		return err
	} else if err != nil || !u.Knows(eval.Source|eval.DownloadDir) {
		return nil
	}
	if _, err := c.checkUnit(ctx, p, u, true); err != nil {
		return err
	}
	if err := c.checkFilled(ctx, p, u); err != nil {
		return err
	}
	if err := c.checkUpstream(ctx, p); err != nil {
		return err
	}
	return c.findStanding(ctx, p, u, found)
}

// checkFilled is checkCode for a unit whose run folder can be filled without a hook and without unknown outputs.
func (c firstCheck) checkFilled(ctx context.Context, p Plan, u *load.Unit) error {
	if p.Record.Code == nil || u.HasHooks(steps.ReadConfig, steps.Fetch) || u.NeedsOutputs("apply") {
		return nil
	}
	runner, err := c.Start(ctx, u)
	if errors.Is(err, load.ErrSkipped) {
		return nil
	} else if err != nil {
		return err
	}
	return c.checkCode(p, runner)
}

func (c firstCheck) findStanding(ctx context.Context, p Plan, loaded *load.Unit, found *finding) error {
	if p.Record.MadeOn == nil {
		c.standings.Store(p.Task, found.standing)
		return nil
	}
	state, err := c.stateOf(ctx, p, nil)
	if err != nil || isNewElsewhere(p, loaded) {
		return nil //nolint:nilerr // The unit's turn reads it, or says why it cannot.
	}
	var told bool
	if found.standing, told = standingByVersion(p, state); !told {
		u, err := c.Evaluator.Open(ctx, p.Ref, c.Purpose)
		if err != nil {
			return err
		}
		// A removed unit does not use its dependencies' new outputs.
		awaits := !p.Removed && len(c.pending(p)) > 0
		runner, err := c.Start(ctx, u)
		if _, lacks := errors.AsType[*eval.NoOutputsError](err); lacks && p.Removed && !state.HasResources {
			found.isApplied = true
		} else if lacks {
			return NotApplied(p.Task, "its state has changed since the plan")
		} else if err != nil {
			return err
		} else if found.standing, err = c.standingByPlan(ctx, p, runner, awaits); err != nil {
			return err
		}
	}
	c.standings.Store(p.Task, found.standing)
	return nil
}

// pending returns the folders of the units that a checked one depends on, at any depth, and that are yet to change.
func (c firstCheck) pending(p Plan) []string {
	queue, reached := c.Schedule.Queue, c.Schedule.Order.Reach(p.Dir)
	if p.Removed {
		// It waits for all others, but depends only on those that its commit names.
		named := queue.PathsReached(p.Dir)
		maps.DeleteFunc(reached, func(dir string, _ bool) bool {
			return !named[queue.Tree.InRepository(queue.Nodes[dir], dir)]
		})
	}
	var dirs []string
	for dir := range reached {
		if other, ok := c.plans[dir]; ok && other.Record.HasChanges && !c.findings[dir].isApplied {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (c firstCheck) decide(reviewed []Plan) {
	logger := c.Log
	for _, p := range reviewed {
		switch found := c.findings[p.Dir]; {
		case found.err != nil:
			p.Decided = true
			p.Fail(found.err, logger)
		case found.isApplied:
			logger.For(p.Dir).Infof(appliedAlready)
			p.Decided = true
			p.End(report.Succeeded, report.Unchanged)
		}
	}
	// Changing a dependency would leave a refused unit pointing at what is gone. One without a plan was seen to be so.
	for _, p := range reviewed {
		if p.Err == nil || p.Refused == nil && hasNoPlan(p.Record) && len(p.Record.Denied) == 0 {
			continue
		}
		for _, dir := range slices.Sorted(slices.Values(c.pending(p))) {
			if held := c.plans[dir]; !held.Decided {
				logger.For(dir).Warnf("Not applying this unit, since %s depends on it and cannot follow", p.Name())
				held.Decided, held.Row.Cause = true, filepath.Base(p.Dir)
				held.End(report.EarlyExit, report.AncestorError)
			}
		}
	}
}

// IsReviewed reports whether a record is that of a propagated plan, and not of a unit that was skipped as unchanged.
func IsReviewed(record *plans.Record) bool {
	return record != nil && record.Kind != "" && record.Receipt == ""
}
