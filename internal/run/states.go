package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/moved"
	"github.com/terragrunt/terragrunt/internal/unit/outputs"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
)

// stateChecks looks at the states of a run's units before any of them starts.
type stateChecks struct {
	// tree is one of the working folder.
	tree    *tree.Tree
	queue   *tree.Queue
	outputs *outputs.Reader
	members *generate.Members
	jobs    *jobs
	finder  planFinder
	purpose load.Purpose
	// leadsToApply says that the run makes the plans of an apply, which may then leave some of its units out.
	leadsToApply bool
	// allowsShared is --allow-shared-state, and checkClaims returns an error if two units have claimed one state.
	allowsShared bool
	checkClaims  func() error
}

// check fails the units that have been renamed without their states, and returns what stops the whole run.
func (c stateChecks) check(ctx context.Context, units *schedule.Schedule) error {
	c.stopRenamed(ctx, units)
	c.stopMoved(ctx, units)
	if err := c.checkLeftovers(ctx, units); err != nil {
		return err
	}
	return c.claimStates(ctx, units)
}

// claimStates refuses, before a run over many changes anything, two units with one state: those that run, and those
// whose outputs they read. A state that cannot be located yet is claimed in its unit's turn.
func (c stateChecks) claimStates(ctx context.Context, units *schedule.Schedule) error {
	if !c.queue.Many || !c.jobs.typed.ChangesState() && !c.leadsToApply || c.allowsShared {
		return nil
	}
	var nodes []*tree.Node
	for _, t := range units.Tasks {
		outline := c.queue.Outline(t.Node)
		if !units.Runs(t.Dir) || outline.Skip {
			continue
		}
		nodes = append(nodes, t.Node)
		for _, edge := range outline.Edges {
			if edge.Name != "" {
				nodes = append(nodes, c.queue.UnitsAt(edge.Node)...)
			}
		}
	}
	nodes = tree.ByPath(nodes)
	used, left := make([]string, len(nodes)), make([]string, len(nodes))
	tree.Each(nodes, func(i int, node *tree.Node) {
		if u := c.tree.Evaluator.Survey(ctx, node.Ref, c.purpose); u != nil {
			location := unitstate.Claim(ctx, u, c.jobs.typed, u.CodeAtHand(), units.Runs(node.Dir))
			if units.Runs(node.Dir) {
				used[i] = location
			}
			if c.jobs.typed.Name != "init" {
				left[i] = moved.LeftAt(ctx, u, c.jobs.typed)
			}
		}
	})
	for i, location := range left {
		if location == "" {
			continue
		}
		if taker := slices.Index(used, location); taker >= 0 {
			return fmt.Errorf("nothing was run: %s has moved, and its state is still at %s, where %s would take it; put "+
				"the second unit aside while `terragrunt mv` moves that state, or give the state up with "+
				"`terragrunt init -reconfigure` in the first", nodes[i].Dir, location, nodes[taker].Dir)
		}
	}
	return c.checkClaims()
}

// checkLeftovers refuses to destroy a unit that has left its stack while another unit has its state, as after a block
// has got a new path. The two are seldom in one run, and the user has been advised to destroy the first.
func (c stateChecks) checkLeftovers(ctx context.Context, units *schedule.Schedule) error {
	if c.jobs.typed.Name != "apply" && c.jobs.typed.Name != "destroy" || c.allowsShared {
		return nil
	}
	for _, t := range units.Tasks {
		// A run over many that applies destroy plans is one that destroys.
		mayDestroy := c.jobs.destroying || !c.queue.Many
		if !units.Runs(t.Dir) || t.Removed || !mayDestroy || c.members.Check(ctx, t.File) == nil {
			continue
		}
		location := c.locationOf(ctx, t.Node)
		if location == "" || !c.jobs.destroying && !c.finder.appliesDestroyPlan(ctx, t) {
			continue
		}
		others := c.tree.UnitsBelow(generate.Surroundings(t.File))
		isHeir := make([]bool, len(others))
		tree.Each(others, func(i int, other *tree.Node) {
			// A migration through Terraform leaves a copy of the state behind.
			hasState := c.locationOf(ctx, other) == location ||
				slices.Contains(cache.Earlier(other.File), t.File) && c.haveOneState(ctx, t.Node, other)
			isHeir[i] = other.Dir != t.Dir && hasState && c.members.Check(ctx, other.File) == nil
		})
		if i := slices.Index(isHeir, true); i >= 0 {
			return fmt.Errorf("nothing was destroyed: %s is no longer in its stack file, and %s now has its state, %s; "+
				"delete the first folder without destroying it", t.Dir, others[i].Dir, location)
		}
	}
	return nil
}
