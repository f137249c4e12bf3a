package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// This file keeps a run over a git range from creating again, or destroying, what has only changed its place.

// stopRenamed fails a renamed unit whose state has not been moved, under both of its names.
func (r *run) stopRenamed(ctx context.Context, units *schedule.Schedule) {
	reasons := map[*tree.Node]error{}
	for _, t := range units.Tasks {
		old := t.MovedFrom
		if t.MovedTo != nil {
			old = t.Node
		}
		if old == nil || !units.Runs(t.Dir) || t.Decided {
			continue
		}
		if _, known := reasons[old]; !known {
			reasons[old] = r.checkRenamed(ctx, old)
		}
		if reasons[old] != nil {
			t.Decided = true
			t.Fail(reasons[old], r.session.Log)
		}
	}
}

// checkRenamed returns an error unless a renamed unit has its state under the new name, or had none.
func (r *run) checkRenamed(ctx context.Context, old *tree.Node) error {
	purpose := r.purposeOfMany()
	now, err := r.session.Outputs.WholeState(ctx, old.MovedTo.Ref, purpose)
	if err == nil && !now.IsEmpty() {
		return nil
	}
	was, oldErr := r.session.Outputs.WholeState(ctx, old.Ref, purpose)
	if oldErr == nil && was.IsEmpty() {
		return nil
	}
	problem := "its state has not been moved"
	if oldErr != nil || err != nil {
		problem = fmt.Sprintf("its state may not have been moved (%v)", cmp.Or(oldErr, err))
	}
	return fmt.Errorf("%s has been renamed to %s, and %s; run `terragrunt mv %[1]s %[2]s` in the top folder of the "+
		"repository, or to replace the unit on purpose, destroy the old one first", old.Name(), old.MovedTo.Name(), problem)
}

// spareStatesInUse excludes each removed unit whose state, or a copy of it, a unit that remains now uses.
func (r *run) spareStatesInUse(ctx context.Context, tasks []*schedule.Task) {
	var locations util.Memo[string, string]
	locate := func(node *tree.Node) string {
		location, _ := locations.Do(node.File, func() (string, error) { return r.locationOf(ctx, node), nil })
		return location
	}
	for _, t := range tasks {
		if !t.Removed || t.Row.Result != "" {
			continue
		}
		remaining, user := r.queue.Tree.Remaining(t.Node), t.MovedTo
		tree.Each(remaining, func(_ int, node *tree.Node) { locate(node) })
		sharesState := func(node *tree.Node) bool { return locate(node) != "" && locate(node) == locate(t.Node) }
		if i := slices.IndexFunc(remaining, sharesState); i >= 0 {
			user = remaining[i]
		} else if user == nil || !r.haveOneState(ctx, t.Node, user) {
			continue
		}
		r.session.Log.Warnf("%s was removed, and is not destroyed, since %s now has its state", t.Name(), user.Name())
		t.End(report.Excluded, "")
	}
}

// locationOf returns "" if the place of a unit's state cannot be told before its turn.
func (r *run) locationOf(ctx context.Context, node *tree.Node) string {
	if u := r.session.Survey(ctx, node.Ref, r.purposeOfMany()); u != nil {
		return unitstate.Location(u, r.command, u.CodeAtHand())
	}
	return ""
}

// haveOneState reports whether the states of two units have one history.
func (r *run) haveOneState(ctx context.Context, a, b *tree.Node) bool {
	first, firstErr := r.session.Outputs.WholeState(ctx, a.Ref, r.purposeOfMany())
	second, secondErr := r.session.Outputs.WholeState(ctx, b.Ref, r.purposeOfMany())
	return firstErr == nil && secondErr == nil && first.HasResources && first.Version.Lineage == second.Version.Lineage
}

func (r *run) purposeOfMany() load.Purpose {
	purpose := load.PurposeOf(r.Args...)
	purpose.Many = true
	return purpose
}
