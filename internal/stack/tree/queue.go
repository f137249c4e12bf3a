package tree

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/dag"
	"github.com/terragrunt/terragrunt/internal/stack/filter"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// Queue is the units of a run, checked and ready to be ordered.
type Queue struct {
	// Units are by path.
	Units []*Node
	// Graph maps a folder to those that it depends on. It has the Units and all that they lead to, and no cycle.
	Graph dag.Graph
	// Nodes has every node of Graph, by folder.
	Nodes map[string]*Node
	// Many is false for a command on one unit, which has not been evaluated and has no edges here.
	Many bool
	// Tree is where the units were found, and Ranges are the git ranges that have selected some. One unit has neither.
	Tree   *Tree
	Ranges []filter.Range
	// GraphRoot is the folder that was searched for dependents under --graph, and otherwise "".
	GraphRoot string
	// Places has the place of each unit's plan, if the units are those of a folder of plans. Unavailable says why some
	// units of that folder, which are not among the Units, cannot run.
	Places      map[*Node]string
	Unavailable map[*Node]error

	// borrowed has the Borrowed of each of the Nodes that has any.
	borrowed map[*Node][]*Node
}

// QueueOf returns a queue of any nodes, unchecked: its graph may have a cycle.
func (t *Tree) QueueOf(ctx context.Context, nodes []*Node) *Queue {
	queue := &Queue{Units: nodes, Graph: dag.Graph{}, Nodes: map[string]*Node{}, Many: true, Tree: t}
	queue.borrowed = map[*Node][]*Node{}
	for _, node := range t.withDependencies(ctx, nodes) {
		queue.Graph[node.Dir], queue.Nodes[node.Dir] = Dirs(t.Dependencies(ctx, node)), node
		if borrowed := t.Outline(ctx, node).Borrowed; borrowed != nil {
			queue.borrowed[node] = borrowed
		}
	}
	if len(t.commits) > 0 {
		queue.linkSameUnits(t.identity)
	}
	return queue
}

// Dirs returns the folders of some nodes.
func Dirs(nodes []*Node) []string {
	var dirs []string
	for _, node := range nodes {
		dirs = append(dirs, node.Dir)
	}
	return dirs
}

// Names returns the names of some nodes.
func Names(nodes []*Node) []string {
	var names []string
	for _, node := range nodes {
		names = append(names, node.Name())
	}
	return names
}

// linkSameUnits keeps the order between the copies of a unit in the work tree and in checkouts, which have one name and
// stand for the same infrastructure. A unit waits for every selected copy of its dependencies, and the copies of one
// unit for each other.
func (q *Queue) linkSameUnits(name func(*Node) string) {
	copies := map[string][]string{}
	for _, node := range q.Units {
		if !node.Removed {
			copies[name(node)] = append(copies[name(node)], node.Dir)
		}
	}
	for dir, node := range q.Nodes {
		if !node.Removed && node.Successor == nil {
			for _, dependency := range q.Graph[dir] {
				q.Graph[dir] = append(q.Graph[dir], copies[name(q.Nodes[dependency])]...)
			}
		}
	}
	for _, dirs := range copies {
		for i, dir := range dirs[1:] {
			q.Graph[dir] = append(q.Graph[dir], dirs[i])
		}
	}
}

// CopiesOf returns the other nodes that the queue leads to and that stand for the same unit, in the work tree or in a
// checkout. A removed unit has none, and is none.
func (q *Queue) CopiesOf(node *Node) []*Node {
	var copies []*Node
	if q.Tree == nil || len(q.Tree.commits) == 0 || node.Removed {
		return nil
	}
	own := q.Tree.identity(node)
	others := slices.Collect(maps.Values(q.Nodes))
	for _, borrowed := range q.borrowed {
		others = append(others, borrowed...)
	}
	for _, other := range others {
		isPresent := other != node && !other.Removed && other.Successor == nil
		if isPresent && q.Tree.identity(other) == own {
			copies = append(copies, other)
		}
	}
	return ByPath(copies)
}

// Outline returns the outline of one of the queue's nodes.
func (q *Queue) Outline(node *Node) *Outline { return node.outline }

// Among returns the order between some of the queue's units, which holds through those that are left out. Reversed, a
// unit waits for its dependents.
func (q *Queue) Among(units []*Node, reversed bool) dag.Graph { return among(q.Graph, units, reversed) }

// PathsReached returns the paths in the repository of the units in some folders, and of all that they depend on.
func (q *Queue) PathsReached(dirs ...string) map[string]bool {
	paths := map[string]bool{}
	for dir := range q.Graph.Reach(dirs...) {
		paths[q.Tree.InRepository(q.Nodes[dir], dir)] = true
	}
	return paths
}

// RunOrder is Among, with each unit also after those whose outputs it gets from a file that it reads. Such an edge is
// left out if it would close a cycle, since the file may be read for something else.
func (q *Queue) RunOrder(units []*Node, reversed bool) dag.Graph {
	graph := maps.Clone(q.Graph)
	for _, node := range ByPath(slices.Collect(maps.Keys(q.borrowed))) {
		for _, source := range q.borrowed[node] {
			for _, other := range append(q.withMembers(source), q.CopiesOf(source)...) {
				if other != node && !graph.Reach(other.Dir)[node.Dir] {
					graph[node.Dir] = append(slices.Clip(graph[node.Dir]), other.Dir)
				}
			}
		}
	}
	return among(graph, units, reversed)
}

// AddLateReads has RunOrder heed the files that units read outside their locals too, which an outline does not show.
func (q *Queue) AddLateReads(ctx context.Context, purpose load.Purpose) {
	for i, borrowed := range q.Tree.allBorrowed(ctx, q.Units, purpose) {
		if len(borrowed) > 0 {
			q.borrowed[q.Units[i]] = borrowed
		}
	}
}

// UnitsAt returns the unit that one of the queue's Nodes is, or the generated units of a stack.
func (q *Queue) UnitsAt(node *Node) []*Node {
	if node.Missing {
		return nil
	} else if !node.IsStack {
		return []*Node{node}
	}
	var units []*Node
	for _, member := range node.outline.Members {
		units = append(units, q.UnitsAt(member)...)
	}
	return units
}

// withMembers returns a unit itself, and for a stack the queue's units that lie below it.
func (q *Queue) withMembers(node *Node) []*Node {
	if !node.IsStack {
		return []*Node{node}
	}
	return slices.DeleteFunc(slices.Clone(q.Units), func(unit *Node) bool { return !util.Within(node.Dir, unit.Dir) })
}

func among(graph dag.Graph, units []*Node, reversed bool) dag.Graph {
	kept := make(map[string]bool, len(units))
	for _, node := range units {
		kept[node.Dir] = true
	}
	order := graph.Restrict(func(dir string) bool { return kept[dir] })
	if reversed {
		return order.Reversed()
	}
	return order
}

// InRounds returns the queue's units so that each comes after all that it depends on, or if reversed before them.
func (q *Queue) InRounds(reversed bool) ([]*Node, error) {
	if err := q.checkCycle(); err != nil {
		return nil, err
	}
	rounds, err := q.Among(q.Units, reversed).Rounds()
	var nodes []*Node
	for _, dir := range slices.Concat(rounds...) {
		nodes = append(nodes, q.Nodes[dir])
	}
	return nodes, err
}

// Excluded returns the units that exclude blocks leave out of a command, and, if protect is set, those that
// prevent_destroy does.
func (q *Queue) Excluded(command string, protect bool) map[*Node]bool {
	excluded := map[*Node]bool{}
	for _, node := range q.Units {
		block := node.outline.Exclude
		if block.AppliesTo(command) || protect && node.outline.PreventDestroy {
			excluded[node] = true
		}
		if block.AppliesTo(command) && steps.IsTrue(block.ExcludeDependencies) {
			for _, dir := range q.Graph[node.Dir] {
				excluded[q.Nodes[dir]] = true
			}
		}
	}
	if protect {
		for dir := range q.NeededByProtected(true) {
			excluded[q.Nodes[dir]] = true
		}
	}
	return excluded
}

// Spared returns the units that a destroy of those which a git range has removed would leave out.
func (q *Queue) Spared() map[*Node]bool {
	removed := *q
	removed.Units = slices.DeleteFunc(slices.Clone(q.Units), func(node *Node) bool { return !node.Removed })
	return removed.Excluded("destroy", true)
}

// NeededByProtected returns the folders that the units with prevent_destroy depend on, at any depth. skipped says
// whether a unit with skip counts.
func (q *Queue) NeededByProtected(skipped bool) map[string]bool {
	var protected []string
	for _, node := range q.Units {
		if node.outline.PreventDestroy && (skipped || !node.outline.Skip) {
			protected = append(protected, node.Dir)
		}
	}
	return q.Graph.Reach(protected...)
}

func (q *Queue) checkCycle() error {
	return cycleError(q.Graph, func(dir string) string { return q.Nodes[dir].Name() })
}

// cycleError returns an error that names the members of a cycle, or nil if the graph has none.
func cycleError(graph dag.Graph, name func(string) string) error {
	cycle := graph.Cycle()
	if len(cycle) == 0 {
		return nil
	}
	var names []string
	for _, member := range cycle {
		names = append(names, name(member))
	}
	return fmt.Errorf("these units depend on each other in a cycle: %s -> %s; remove one of the dependencies",
		strings.Join(names, " -> "), names[0])
}
