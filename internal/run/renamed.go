package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// This file keeps a run from creating again, or destroying, what has only changed its place.

// stopRenamed fails a renamed unit whose state has not been moved, under both of its names, and keeps its
// dependents from mocks.
func (c stateChecks) stopRenamed(ctx context.Context, units *schedule.Schedule) {
	if !c.queue.Many {
		return
	}
	var reasons util.Memo[*tree.Node, struct{}]
	check := func(old *tree.Node) error {
		_, err := reasons.Do(old, func() (struct{}, error) { return struct{}{}, c.checkRenamed(ctx, old) })
		return err
	}
	for _, old := range c.queue.Tree.Renamed() {
		// Its dependents may run without it, in the checkout or in the work tree.
		for _, file := range []string{old.MovedTo.File, c.tree.Copies.InWorkTree(old.MovedTo.File)} {
			c.outputs.DoubtEmpty(file, func() error { return check(old) })
		}
	}
	for _, t := range units.Tasks {
		old := t.MovedFrom
		if t.MovedTo != nil {
			old = t.Node
		}
		if old == nil || !units.Runs(t.Dir) || t.Decided {
			continue
		}
		if err := check(old); err != nil {
			t.Decided = true
			t.Fail(err, c.tree.Log)
		}
	}
}

// checkRenamed returns an error unless a renamed unit has its state under the new name, or had none.
func (c stateChecks) checkRenamed(ctx context.Context, old *tree.Node) error {
	problem := c.outputs.LeftBehind(ctx, old.Ref, old.MovedTo.Ref, c.purpose)
	if problem == "" {
		return nil
	}
	old = cmp.Or(old.MovedWith, old)
	return fmt.Errorf("%s has been renamed to %s, and %s; run `terragrunt mv %[1]s %[2]s` in the top folder of the "+
		"repository, or to replace the unit on purpose, destroy the old one first", old.Name(), old.MovedTo.Name(), problem)
}

// stopMoved fails a generated unit whose block has got a new path, while its state is still that of the old folder,
// and one whose block may be gone.
func (c stateChecks) stopMoved(ctx context.Context, units *schedule.Schedule) {
	if name := c.jobs.typed.Name; c.jobs.destroying || name != "plan" && name != "apply" && name != "refresh" {
		return
	}
	for _, t := range units.Tasks {
		if !units.Runs(t.Dir) || t.Decided {
			continue
		}
		err := c.outputs.CheckEarlierPaths(ctx, t.Ref, c.purpose)
		if err == nil {
			err = c.outputs.CheckOutdated(ctx, t.Ref, c.purpose)
		}
		if err != nil {
			t.Decided = true
			t.Fail(err, c.tree.Log)
		}
	}
}

// spareStatesInUse excludes each removed unit whose state, or a copy of it, a unit that remains now uses.
func (c stateChecks) spareStatesInUse(ctx context.Context, tasks []*schedule.Task) error {
	var locations util.Memo[string, string]
	locate := func(node *tree.Node) string {
		location, _ := locations.Do(node.File, func() (string, error) { return c.locationOf(ctx, node), nil })
		return location
	}
	for _, t := range tasks {
		if !t.Removed || t.Row.Result != "" {
			continue
		}
		user, err := c.presentUser(ctx, t.Node, locate)
		if err != nil {
			return err
		}
		if user != "" {
			c.tree.Log.Warnf("%s was removed, and is not destroyed, since %s now has its state", t.Name(), user)
			t.End(report.Excluded, "")
		}
	}
	return nil
}

// presentUser returns the name of the unit that now has a removed one's state, or "". locate is locationOf, remembered.
func (c stateChecks) presentUser(
	ctx context.Context, removed *tree.Node, locate func(*tree.Node) string,
) (string, error) {
	remaining := c.queue.Tree.Remaining(removed)
	tree.Each(remaining, func(_ int, node *tree.Node) { locate(node) })
	sharesState := func(node *tree.Node) bool { return locate(node) != "" && locate(node) == locate(removed) }
	if i := slices.IndexFunc(remaining, sharesState); i >= 0 {
		return remaining[i].Name(), nil
	}
	if removed.MovedTo != nil && c.haveOneState(ctx, removed, removed.MovedTo) {
		return removed.MovedTo.Name(), nil
	}
	top := c.tree.Place().Top
	dir, err := c.userOnceGenerated(ctx, top, locate(removed), util.Abs(top, removed.Name()))
	if dir == "" {
		return "", err
	}
	return util.Rel(top, dir), nil
}

// locationOf returns "" if the place of a unit's state cannot be told before its turn.
func (c stateChecks) locationOf(ctx context.Context, node *tree.Node) string {
	if u := c.tree.Evaluator.Survey(ctx, node.Ref, c.purpose); u != nil {
		return unitstate.Location(u, c.jobs.typed, u.CodeAtHand())
	}
	return ""
}

// haveOneState reports whether the states of two units have one history.
func (c stateChecks) haveOneState(ctx context.Context, a, b *tree.Node) bool {
	first, firstErr := c.outputs.WholeState(ctx, a.Ref, c.purpose)
	second, secondErr := c.outputs.WholeState(ctx, b.Ref, c.purpose)
	return firstErr == nil && secondErr == nil && first.HasResources && first.Version.Lineage == second.Version.Lineage
}
