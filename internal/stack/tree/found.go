package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/discovery"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/util"
)

// Found is what a search of the working folder has found, for a selection to choose from.
type Found struct {
	*Selector
	// Nodes are the units and stacks at and below the working folder.
	Nodes []*Node
	// Narrow, if not nil, has the last word on what Queue takes.
	Narrow func(selected []*Node) []*Node
	// obsolete are configurations in a format that is no longer read.
	obsolete []string
	// wanted remembers which external dependencies the user wants run.
	wanted util.Memo[*Node, bool]
}

// Find searches the working folder. With a generation, stacks are generated first.
func (s *Selector) Find(ctx context.Context, generation *generate.Generation) (*Found, error) {
	t := s.Tree
	t.Generates = generation != nil
	var files discovery.Found
	var err error
	if t.Generates {
		files, err = s.Stacks(ctx).Generate(ctx, *generation)
	} else {
		files, err = t.Walker.Walk(t.Dir)
	}
	if err != nil {
		return nil, err
	}
	generated := map[string]bool{}
	for {
		// Choosing may have looked at files that have been generated again since.
		maps.DeleteFunc(t.nodes, func(_ string, node *Node) bool { return node.Commit == "" })
		clear(t.dependents)
		t.searched[t.Dir] = t.nodesOf(t.Dir, slices.Concat(files.Units, files.Stacks))
		found := &Found{Selector: s, Nodes: t.searched[t.Dir], obsolete: files.Obsolete}
		stacks := slices.DeleteFunc(found.stacksOutside(ctx), func(file string) bool { return generated[file] })
		if len(stacks) == 0 {
			return found, nil
		}
		for _, file := range stacks {
			generated[file] = true
			if err := t.generateOne(ctx, file, *generation); err != nil {
				return nil, err
			}
		}
	}
}

// Select returns the units and stacks that the selection takes, by path. It evaluates only what the selection needs.
func (f *Found) Select(ctx context.Context) ([]*Node, error) {
	set, err := f.allQueries()
	if err != nil {
		return nil, err
	}
	candidates, err := f.candidates(ctx)
	if err != nil {
		return nil, err
	}
	if !f.selection.IncludeExternal || f.selection.Graph {
		return f.Tree.filter(ctx, set, candidates)
	}
	view := &filterView{tree: f.Tree, ctx: ctx, candidates: candidates}
	chosen, err := view.choose(set)
	if err != nil {
		return nil, err
	}
	// What a removed unit depended on lies in the older checkout, and must not run as it was there.
	present := slices.DeleteFunc(slices.Clone(chosen), func(node *Node) bool { return node.Removed })
	external := slices.DeleteFunc(f.Tree.withDependencies(ctx, present), func(node *Node) bool {
		// A checkout has the whole repository below its Base.
		return !node.IsExternal() && (node.Commit == "" || f.Tree.Place().Holds(node.Name()))
	})
	external, err = f.Tree.filter(ctx, set.Exclusions(), external)
	chosen = ByPath(slices.Concat(chosen, external))
	view.warnOfLeftOut(chosen)
	return chosen, err
}

// Excludes reports whether the selection's exclusions name a node that the search has not found.
func (f *Found) Excludes(ctx context.Context, node *Node) (bool, error) {
	set, err := f.allQueries()
	if err != nil {
		return false, err
	}
	left, err := f.Tree.filter(ctx, set.Negations(), []*Node{node})
	return len(left) == 0, err
}

func (f *Found) candidates(ctx context.Context) ([]*Node, error) {
	if f.selection.Graph {
		return f.Tree.graphOf(ctx, f.selection.GraphRoot)
	}
	return slices.Clone(f.Nodes), nil
}

// Queue returns the units that a run takes. It fails for an error in a selected unit's outline, a missing dependency,
// or a cycle.
func (f *Found) Queue(ctx context.Context) (*Queue, error) {
	if err := f.checkHasUnits(); err != nil {
		return nil, err
	}
	choose := f.Select
	if f.Tree.Legacy.SelectsByFolders {
		choose = f.selectByFolders
	}
	for {
		units, err := choose(ctx)
		if err != nil {
			return nil, err
		}
		if err := f.checkUndecided(ctx, units); err != nil {
			return nil, err
		}
		if f.Narrow != nil {
			units = f.Narrow(units)
		}
		units = f.Tree.onceEach(f.Tree.Runnable(ctx, units))
		if f.selection.Graph || !f.adoptNamedFiles(units) {
			if len(units) == 0 && (f.Narrow == nil || f.IsFiltered()) && slices.ContainsFunc(f.Nodes, isUnit) {
				f.warnOfNo("units")
			}
			queue := f.Tree.QueueOf(ctx, units)
			queue.Ranges = f.Queries.Ranges()
			if f.selection.Graph {
				queue.GraphRoot = f.Tree.graphRoot(f.selection.GraphRoot)
			}
			return queue, errors.Join(context.Cause(ctx), f.check(queue), f.Tree.checkOneCommit(units))
		}
	}
}

// onceEach drops a checkout's copy of a unit that is selected in the work tree too.
func (t *Tree) onceEach(units []*Node) []*Node {
	if len(t.commits) == 0 {
		return units
	}
	inWorkTree := map[string]*Node{}
	for _, node := range units {
		if node.Commit == "" {
			inWorkTree[t.identity(node)] = node
		}
	}
	return slices.DeleteFunc(units, func(node *Node) bool {
		kept := inWorkTree[t.identity(node)]
		if node.Commit == "" || kept == nil {
			return false
		}
		kept.MovedFrom = cmp.Or(kept.MovedFrom, node.MovedFrom)
		return true
	})
}

// checkOneCommit refuses to change a unit as each of two commits has it, since either might be applied last.
func (t *Tree) checkOneCommit(units []*Node) error {
	if len(t.commits) < 2 || !t.purpose.ChangesState() {
		return nil
	}
	first := map[string]*Node{}
	for _, node := range units {
		if other := first[t.identity(node)]; other != nil {
			return fmt.Errorf("nothing was run, as the filters select %s both at %s and at %s; let all ranges end at one "+
				"commit", node.Name(), min(other.Commit, node.Commit), max(other.Commit, node.Commit))
		}
		first[t.identity(node)] = node
	}
	return nil
}

func isUnit(node *Node) bool { return !node.IsStack }

func (f *Found) checkHasUnits() error {
	hasUnits := slices.ContainsFunc(f.Nodes, isUnit)
	for _, file := range f.obsolete {
		if !hasUnits {
			return discovery.ObsoleteError(filepath.Dir(file))
		}
		f.Tree.Log.Warnf("%v", discovery.ObsoleteError(filepath.Dir(file)))
	}
	switch {
	case hasUnits || f.selection.Graph:
	case f.Tree.Legacy.NeedsUnits:
		return fmt.Errorf("there is no %s in or below %s", eval.UnitFile, f.Tree.Dir)
	default:
		f.Tree.Log.Warnf("There are no units in or below %s", f.Tree.Dir)
	}
	return nil
}

// adoptNamedFiles makes units of the folders that only the config_path of one of these units gives a configuration.
// It reports whether there were any.
func (f *Found) adoptNamedFiles(units []*Node) bool {
	before := len(f.Nodes)
	for _, node := range units {
		for _, edge := range node.outline.Edges {
			other := edge.Node
			if edge.Path == other.File && other.Commit == "" && !other.IsExternal() && !slices.Contains(f.Nodes, other) {
				f.Nodes = append(f.Nodes, other)
			}
		}
	}
	f.Tree.searched[f.Tree.Dir] = f.Nodes
	return len(f.Nodes) > before
}

func (f *Found) check(queue *Queue) error {
	var diags hcl.Diagnostics
	var broken []string
	for _, node := range queue.Units {
		before := len(diags)
		if own, ok := errors.AsType[hcl.Diagnostics](node.outline.Err); ok {
			diags = append(diags, own...)
		} else if node.outline.Err != nil {
			return node.outline.Err
		}
		for _, edge := range node.outline.Edges {
			switch other := edge.Node; {
			case other.Missing && f.selection.AllowMissing:
				f.Tree.Log.Warnf("%s: there is no unit at %s", edge.At, edge.Path)
			case other.Missing:
				diags = append(diags, eval.MissingDependency(edge.At, edge.Path))
			case f.Tree.lacksCode(other):
				return fmt.Errorf("%s: the dependency %s has neither a source nor Terraform code, so it is not a unit",
					edge.At, other.Dir)
			}
		}
		if len(diags) > before {
			broken = append(broken, node.Name())
		}
	}
	if diags.HasErrors() {
		return fmt.Errorf("nothing was run, as the configuration of %s has errors: %w", Listed(broken), diags)
	}
	return queue.checkCycle()
}

// Listed returns a few names in full, and of many the first and a count.
func Listed(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// Count returns a number of units in words.
func Count(units int) string {
	if units == 1 {
		return "1 unit"
	}
	return fmt.Sprintf("%d units", units)
}
