package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
)

// claimStates refuses, before a run over many changes anything, two units with one state: those that run, and those
// whose outputs they read. A state that cannot be located yet is claimed in its unit's turn.
func (r *run) claimStates(ctx context.Context, units *schedule.Schedule) error {
	if !r.queue.Many || !r.command.ChangesState() || r.session.Settings.State.AllowShared {
		return nil
	}
	var nodes []*tree.Node
	for _, t := range units.Tasks {
		outline := r.queue.Outline(t.Node)
		if !units.Runs(t.Dir) || outline.Skip {
			continue
		}
		nodes = append(nodes, t.Node)
		for _, edge := range outline.Edges {
			if edge.Name != "" && !edge.Node.IsStack && !edge.Node.Missing {
				nodes = append(nodes, edge.Node)
			}
		}
	}
	purpose := r.purposeOfMany()
	tree.Each(tree.ByPath(nodes), func(_ int, node *tree.Node) {
		if u := r.session.Survey(ctx, node.Ref, purpose); u != nil {
			unitstate.Claim(ctx, u, r.command, u.CodeAtHand(), units.Runs(node.Dir))
		}
	})
	return r.session.CheckStates()
}

// checkLeftovers refuses to destroy a unit that has left its stack while another unit has its state, as after a block
// has got a new path. The two are seldom in one run, and the user has been advised to destroy the first.
func (r *run) checkLeftovers(ctx context.Context, units *schedule.Schedule) error {
	if r.command.Name != "apply" && r.command.Name != "destroy" || r.session.Settings.State.AllowShared {
		return nil
	}
	for _, t := range units.Tasks {
		// A run over many that applies destroy plans is one that destroys.
		mayDestroy := r.destroying || !r.queue.Many
		if !units.Runs(t.Dir) || t.Removed || !mayDestroy || r.members.Check(ctx, t.File) == nil {
			continue
		}
		location := r.locationOf(ctx, t.Node)
		if location == "" || !r.destroying && !r.appliesDestroyPlan(ctx, t) {
			continue
		}
		others := r.session.Tree(r.purposeOfMany()).UnitsBelow(generate.Surroundings(t.File))
		isHeir := make([]bool, len(others))
		tree.Each(others, func(i int, other *tree.Node) {
			isHeir[i] = other.Dir != t.Dir && r.locationOf(ctx, other) == location && r.members.Check(ctx, other.File) == nil
		})
		if i := slices.Index(isHeir, true); i >= 0 {
			return fmt.Errorf("nothing was destroyed: %s is no longer in its stack file, and %s now has its state, %s; "+
				"delete the first folder without destroying it", t.Dir, others[i].Dir, location)
		}
	}
	return nil
}
