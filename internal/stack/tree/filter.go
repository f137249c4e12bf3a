package tree

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/stack/filter"
	"github.com/terragrunt/terragrunt/util"
)

// filterView is the tree as filter queries see it.
type filterView struct {
	tree       *Tree
	ctx        context.Context
	candidates []*Node
	leftOut    []*Node
	// borrowers are the units that get, through a file, the outputs of one whose dependents were asked for.
	borrowers []*Node
	err       error
}

// filter returns the nodes that the queries select, starting from the candidates, by path.
func (t *Tree) filter(ctx context.Context, set filter.Set, candidates []*Node) ([]*Node, error) {
	v := &filterView{tree: t, ctx: ctx, candidates: candidates}
	nodes, err := v.choose(set)
	if err == nil {
		v.warnOfLeftOut(nodes)
	}
	return nodes, err
}

func (v *filterView) choose(set filter.Set) ([]*Node, error) {
	t, ctx := v.tree, v.ctx
	if len(set) == 0 {
		return ByPath(slices.Clone(v.candidates)), nil
	}
	selected, err := set.Select(v)
	if err != nil {
		return nil, err
	}
	nodes := make([]*Node, len(selected))
	for i, one := range selected {
		nodes[i] = v.nodeOf(one.Component)
		if one.Via == nil {
			continue
		}
		via := v.nodeOf(*one.Via)
		reason := "needed by " + via.Name()
		if slices.Contains(t.Dependencies(ctx, nodes[i]), via) {
			reason = "depends on " + via.Name()
		}
		if !slices.Contains(nodes[i].Why, reason) {
			nodes[i].Why = append(nodes[i].Why, reason)
		}
	}
	return ByPath(nodes), v.err
}

// warnOfLeftOut names what the queries have come across and passed over, unless it is among the nodes that are taken.
func (v *filterView) warnOfLeftOut(nodes []*Node) {
	t := v.tree
	v.leftOut = slices.DeleteFunc(ByPath(v.leftOut), func(node *Node) bool {
		return node.IsStack || slices.Contains(nodes, node)
	})
	isChanged := func(node *Node) bool { return len(node.Why) > 0 }
	t.warnOfTemplates(slices.DeleteFunc(slices.Clone(v.leftOut), isChanged))
	v.leftOut = slices.DeleteFunc(v.leftOut, func(node *Node) bool { return !isChanged(node) })
	if count := len(v.leftOut); count > 0 {
		t.Log.WarnOnce("changed elsewhere", "Leaving out %s that changed outside the working folder", Count(count))
	}
	missed := slices.DeleteFunc(ByPath(v.borrowers), func(node *Node) bool { return slices.Contains(nodes, node) })
	t.warnOfBorrowers(missed)
}

func (v *filterView) nodeOf(c filter.Component) *Node { return v.tree.target(c.Base, c.Dir) }

func (v *filterView) components(nodes []*Node) []filter.Component {
	list := make([]filter.Component, len(nodes))
	for i, node := range nodes {
		list[i] = filter.Component{Dir: node.Dir, Stack: node.IsStack, Base: node.Base, External: node.IsExternal()}
		if node.Commit != "" {
			list[i].Elsewhere = !v.tree.Place().Holds(node.Name())
			list[i].External = list[i].External || list[i].Elsewhere
			list[i].Template = list[i].Elsewhere && v.tree.isTemplate(v.ctx, node)
		}
	}
	return list
}

func (v *filterView) Local() []filter.Component { return v.components(v.candidates) }

func (v *filterView) Dependencies(c filter.Component) []filter.Component {
	node := v.nodeOf(c)
	return v.neighbours(node, v.tree.Dependencies(v.ctx, node))
}

func (v *filterView) Dependents(c filter.Component, boundary string) []filter.Component {
	node, root := v.nodeOf(c), v.tree.topOf(c.Base)
	if boundary != "" {
		// An older commit may lack the folder.
		if root = v.tree.boundaryFor(node, boundary); !util.IsDir(root) {
			return nil
		}
	}
	index, err := v.tree.dependentsIn(v.ctx, root, c.Base)
	v.err = cmp.Or(v.err, err)
	v.borrowers = append(v.borrowers, v.tree.borrowers[node]...)
	return v.neighbours(node, index[node])
}

func (v *filterView) IsInside(c filter.Component, boundary string) bool {
	return util.Within(v.tree.boundaryFor(v.nodeOf(c), boundary), c.Dir)
}

// neighbours returns the nodes next to one. Those of a removed unit that still exist must run as they are now, not as
// they were in its checkout.
func (v *filterView) neighbours(of *Node, nodes []*Node) []filter.Component {
	if of.Removed {
		nodes = slices.Clone(nodes)
		for i, node := range nodes {
			nodes[i] = cmp.Or(node.Successor, node)
		}
	}
	return v.components(nodes)
}

func (v *filterView) Reads(c filter.Component) []string {
	v.nodeOf(c).isConsulted.Store(true)
	return slices.Concat(v.tree.Reading(v.ctx, v.nodeOf(c)), v.tree.readWhenRun(v.ctx, v.nodeOf(c)))
}

func (v *filterView) Source(c filter.Component) string {
	node := v.nodeOf(c)
	node.isConsulted.Store(true)
	source := v.tree.Outline(v.ctx, node).Source
	if node.Commit != "" {
		return filepath.ToSlash(v.tree.Copies.InWorkTree(filepath.FromSlash(source)))
	}
	return source
}

func (v *filterView) Changed(span filter.Range) ([]filter.Component, error) {
	nodes, err := v.tree.Ranges.Affected(v.ctx, span)
	return v.components(nodes), err
}

func (v *filterView) HasCheckouts() bool { return len(v.tree.commits) > 0 }

func (v *filterView) InWorkTree(c filter.Component, path string) (workingDir, inWorkTree string) {
	if v.nodeOf(c).Commit == "" || !util.Within(c.Base, path) {
		return c.Base, path
	}
	return v.tree.Dir, v.tree.inWorkTree(v.nodeOf(c), path)
}

// inWorkTree returns what a path in a node's checkout is in the work tree. For any other node that is the path itself.
func (t *Tree) inWorkTree(node *Node, path string) string {
	if node.Commit == "" {
		return path
	}
	return util.Abs(t.Dir, util.Rel(util.Abs(node.Base, t.Place().Inside), path))
}

func (v *filterView) Templates(dependents []filter.Selected) []filter.Component {
	nodes := make([]*Node, len(dependents))
	for i, one := range dependents {
		nodes[i] = v.nodeOf(one.Component)
	}
	return v.components(v.tree.templatesAmong(v.ctx, nodes))
}

func (v *filterView) LeftOut(passedOver []filter.Component) {
	for _, c := range passedOver {
		v.leftOut = append(v.leftOut, v.nodeOf(c))
	}
}
