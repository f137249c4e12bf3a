package tree

import (
	"context"
	"fmt"
	"slices"

	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
)

// A selection by dependents, by what is read or by source cannot tell whether it should take a unit that fails to
// evaluate. This file keeps such a unit from being left out in silence.

// undecided returns such units of the work tree that are not among the chosen, and that are not ruled out anyway. Files
// that only serve others, as parents or as the templates of stacks, do not count.
func (f *Found) undecided(ctx context.Context, chosen []*Node) []*Node {
	t := f.Tree
	var consulted, failed []*Node
	for _, node := range t.nodes {
		if node.isConsulted.Load() {
			consulted = append(consulted, node)
		}
	}
	for _, node := range consulted {
		if !node.IsStack && node.Commit == "" && t.Outline(ctx, node).Err != nil && !slices.Contains(chosen, node) {
			failed = append(failed, node)
		}
	}
	if failed == nil {
		return nil
	}
	templates, included := t.Templates(ctx, f.Nodes), map[string]bool{}
	for _, node := range consulted {
		for _, file := range t.Outline(ctx, node).Includes {
			included[file] = true
		}
	}
	return slices.DeleteFunc(ByPath(failed), func(node *Node) bool {
		isParent := included[node.File] && (!tfcode.HasCode(node.Dir) || len(t.UnitsBelow(node.Dir)) > 1)
		return templates.Hold(node.Dir) || isParent || t.IsSharedRoot(ctx, node) || f.rulesOut(ctx, node)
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
