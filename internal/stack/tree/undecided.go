package tree

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/terragrunt/terragrunt/internal/stack/generate"
)

// A selection by dependents, by what is read or by source cannot tell whether it should take a unit that fails to
// evaluate. This file keeps such a unit from being left out in silence.

// undecided returns such units of the work tree that are not among the chosen, and that no exclusion names. Files that
// only serve others, as parents or as the templates of stacks, do not count.
func (f *Found) undecided(ctx context.Context, chosen []*Node) []*Node {
	t := f.Tree
	nodes := slices.DeleteFunc(slices.Collect(maps.Values(t.nodes)), func(node *Node) bool {
		return !node.isConsulted.Load() || node.IsStack || node.Commit != "" || t.Outline(ctx, node).Err == nil ||
			slices.Contains(chosen, node)
	})
	if len(nodes) == 0 {
		return nil
	}
	templates := t.Templates(ctx, f.Nodes)
	return slices.DeleteFunc(ByPath(nodes), func(node *Node) bool {
		isExcluded, _ := f.Excludes(ctx, node) // The selection has reported its error.
		return isExcluded || templates[node.Dir] || generate.Above(node.Dir, templates) != "" || t.IsSharedRoot(ctx, node)
	})
}

// checkUndecided warns of those units. It refuses a command that changes state if one lies in the working folder.
func (f *Found) checkUndecided(ctx context.Context, chosen []*Node) error {
	var inside []*Node
	for _, node := range f.undecided(ctx, chosen) {
		if f.Tree.warnOfError(node); slices.Contains(f.Nodes, node) {
			inside = append(inside, node)
		}
	}
	if inside == nil || !f.Tree.purpose.ChangesState() {
		return nil
	}
	return fmt.Errorf("nothing was run, as %s cannot be evaluated and may belong to the selection; correct that, "+
		"or leave it out with --filter '!./%s'", Listed(Names(inside)), inside[0].Name())
}

// Templates returns the local folders that the stacks among some nodes copy.
func (t *Tree) Templates(ctx context.Context, nodes []*Node) map[string]bool {
	templates := map[string]bool{}
	for _, node := range nodes {
		if node.IsStack {
			for _, dir := range t.Outline(ctx, node).Sources {
				templates[dir] = true
			}
		}
	}
	return templates
}
