package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/moved"
	"github.com/terragrunt/terragrunt/internal/unit/outputs"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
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
	// generated has what trial.GeneratedUsers has found, by the folder that it searched.
	generated *util.Memo[string, map[string][]string]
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
