package tree

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/util"
)

// Dependencies returns what a node depends on directly, each once. A stack comes with its generated units, at any
// depth.
func (t *Tree) Dependencies(ctx context.Context, node *Node) []*Node {
	var nodes []*Node
	var add func(*Node)
	add = func(other *Node) {
		if slices.Contains(nodes, other) {
			return
		}
		nodes = append(nodes, other)
		if other.IsStack {
			for _, member := range t.Outline(ctx, other).Members {
				if !member.Missing && member != node {
					add(member)
				}
			}
		}
	}
	for _, edge := range t.Outline(ctx, node).Edges {
		add(edge.Node)
	}
	return nodes
}

// withDependencies returns the nodes with all that they depend on, at any depth.
func (t *Tree) withDependencies(ctx context.Context, nodes []*Node) []*Node {
	return reach(nodes, func(round []*Node) (next []*Node) {
		t.Prefetch(ctx, round)
		for _, node := range round {
			next = append(next, t.Dependencies(ctx, node)...)
		}
		return next
	})
}

// reach returns some nodes, then their neighbours, then those of the neighbours, and so on, each once.
func reach(start []*Node, neighbours func(round []*Node) []*Node) []*Node {
	var all []*Node
	seen := make(map[*Node]bool, len(start))
	for round := start; len(round) > 0; {
		before := len(all)
		for _, node := range round {
			if !seen[node] {
				seen[node], all = true, append(all, node)
			}
		}
		round = neighbours(all[before:])
	}
	return all
}

// DependentsOf returns the units below root that depend on the one in dir, at any depth, by path.
func (t *Tree) DependentsOf(ctx context.Context, dir, root string) ([]*Node, error) {
	index, err := t.dependentsIn(ctx, root, t.Dir)
	if err != nil {
		return nil, err
	}
	// A unit that cannot be evaluated may be a dependent too.
	t.WarnOfErrors(ctx)
	return ByPath(reach([]*Node{t.target(t.Dir, dir)}, func(round []*Node) (next []*Node) {
		for _, node := range round {
			next = append(next, index[node]...)
		}
		return next
	})[1:]), nil
}

// BorrowersOf returns the other units that get the outputs of these through a file that they read, by path. It knows
// those that a search for dependents has come across.
func (t *Tree) BorrowersOf(nodes []*Node) []*Node {
	var found []*Node
	for _, node := range nodes {
		found = append(found, t.borrowers[node]...)
	}
	return slices.DeleteFunc(ByPath(found), func(node *Node) bool { return slices.Contains(nodes, node) })
}

func (t *Tree) warnOfBorrowers(missed []*Node) {
	if len(missed) > 0 {
		t.Log.WarnOnce("borrowers", "These units are not selected as dependents, although they read a file with a "+
			"dependency block for a selected one; name it in their dependencies to have them follow: %s", Listed(Names(missed)))
	}
}

// UnitsBelow returns the units at and below a folder, as far as it can be read. It evaluates none.
func (t *Tree) UnitsBelow(dir string) []*Node {
	found, _ := t.Walker.Walk(dir) // What can be read is enough here.
	return t.nodesOf(t.Dir, found.Units)
}

// dependentsIn returns the direct dependents of each node, among the units below root.
func (t *Tree) dependentsIn(ctx context.Context, root, base string) (map[*Node][]*Node, error) {
	if index, ok := t.dependents[root]; ok {
		return index, nil
	}
	found, err := t.Walker.Walk(root)
	if err != nil {
		return nil, err
	}
	nodes := t.nodesOf(base, found.Units)
	t.Prefetch(ctx, nodes)
	index := map[*Node][]*Node{}
	borrowed := t.allBorrowed(ctx, nodes, t.purpose)
	for i, node := range nodes {
		node.isConsulted.Store(true)
		for _, dependency := range t.Dependencies(ctx, node) {
			index[dependency] = append(index[dependency], node)
		}
		for _, source := range borrowed[i] {
			t.borrowers[source] = append(t.borrowers[source], node)
		}
	}
	t.dependents[root] = index
	t.surveyStacks(ctx, t.nodesOf(base, found.Stacks), nodes)
	return index, nil
}

// surveyStacks sets IsCopied in those units that the stacks of the work tree copy, and names the stacks whose units
// cannot be searched, as they are not there yet. It starts no program for that.
func (t *Tree) surveyStacks(ctx context.Context, stacks, units []*Node) {
	// A member whose path takes a program stands at the folder of them all.
	isLacking := func(member *Node) bool {
		return member.Missing && (filepath.Base(member.Dir) != eval.StackDir || !util.IsDir(member.Dir))
	}
	templates := Templates{}
	var lacking []*Node
	for _, stack := range stacks {
		if stack.Commit != "" {
			continue
		}
		outline := t.stackOutline(ctx, stack, t.purpose.WithoutPrograms())
		templates.add(outline)
		if slices.ContainsFunc(outline.Members, isLacking) {
			lacking = append(lacking, stack)
		}
	}
	for _, unit := range units {
		unit.IsCopied = unit.IsCopied || templates.Hold(unit.Dir)
	}
	lacking = slices.DeleteFunc(lacking, func(stack *Node) bool { return templates.Hold(stack.Dir) })
	if len(lacking) > 0 {
		t.Log.WarnOnce("ungenerated stacks", "Dependents may be missed in the stacks that have not been generated: %s; "+
			"run `terragrunt stack generate` there", Listed(Names(lacking)))
	}
}

// graphRoot returns the folder that --graph-root names, or else the top of the git repository, or else "".
func (t *Tree) graphRoot(typed string) string {
	if typed != "" {
		return util.Abs(t.Dir, typed)
	}
	top, _ := gitrepo.Root(t.Dir)
	return top
}

// graphOf returns the working folder's unit and its dependents below root, or else in its git repository.
func (t *Tree) graphOf(ctx context.Context, root string) ([]*Node, error) {
	if root = t.graphRoot(root); root == "" {
		return nil, fmt.Errorf("%s is not in a git repository, so give --graph-root to say where its dependents lie", t.Dir)
	}
	own := t.target(t.Dir, t.Dir)
	if own.Missing || own.IsStack {
		return nil, fmt.Errorf("there is no unit in %s to start the graph from", t.Dir)
	}
	dependents, err := t.DependentsOf(ctx, own.Dir, root)
	templates := t.templatesAmong(ctx, dependents)
	t.warnOfTemplates(templates)
	isTemplate := func(node *Node) bool { return slices.Contains(templates, node) }
	selected := append(slices.DeleteFunc(dependents, isTemplate), own)
	t.warnOfBorrowers(t.BorrowersOf(selected))
	return selected, err
}
