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

// undecided returns such units of the work tree that are not among the chosen, and that are not ruled out anyway. Files
// that only serve others, as parents or as the templates of stacks, do not count.
func (f *Found) undecided(ctx context.Context, chosen []*Node) []*Node {
	t := f.Tree
	all := slices.Collect(maps.Values(t.nodes))
	nodes := slices.DeleteFunc(slices.Clone(all), func(node *Node) bool {
		return !node.isConsulted.Load() || node.IsStack || node.Commit != "" || t.Outline(ctx, node).Err == nil ||
			slices.Contains(chosen, node)
	})
	if len(nodes) == 0 {
		return nil
	}
	templates, included := t.Templates(ctx, f.Nodes), map[string]bool{}
	for _, node := range all {
		if node.isConsulted.Load() {
			for _, file := range t.Outline(ctx, node).Includes {
				included[file] = true
			}
		}
	}
	return slices.DeleteFunc(ByPath(nodes), func(node *Node) bool {
		return templates[node.Dir] || generate.Above(node.Dir, templates) != "" || included[node.File] ||
			t.IsSharedRoot(ctx, node) || f.rulesOut(ctx, node)
	})
}

// rulesOut reports whether the selection would leave a node out whatever it reads and depends on.
func (f *Found) rulesOut(ctx context.Context, node *Node) bool {
	// The selection has reported the errors.
	set, _ := f.allQueries()
	if isExcluded, _ := f.Excludes(ctx, node); isExcluded {
		return true
	}
	// These choose by more than the queries.
	if f.selection.Graph || f.Tree.Legacy.SelectsByFolders && len(f.selection.Reading) > 0 {
		return false
	}
	view := &filterView{tree: f.Tree, ctx: ctx, candidates: []*Node{node}}
	return !set.MayTake(view, view.Local()[0])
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
