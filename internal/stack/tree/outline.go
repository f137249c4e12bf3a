package tree

import (
	"context"
	"maps"
	"slices"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// Outline is as much of a configuration as it takes to select and order it. After an error it has what could be
// evaluated.
type Outline struct {
	Err error
	// Edges are the direct dependencies, as they were declared.
	Edges []Edge
	// Borrowed are the dependencies of the files that the unit reads. They select nothing, and only order a run.
	Borrowed []*Node
	// mayBorrowLate says that it may read more such files outside its locals.
	mayBorrowLate bool
	// Members are a stack's units and stacks, whether or not they have been generated.
	Members []*Node
	// Sources has the local folder that each of a stack's Members is copied from, by the member's folder.
	Sources map[string]string
	// Unused are the local folders that its disabled blocks, and those without elements, would copy.
	Unused               []string
	Includes             map[string]string
	Exclude              *config.Exclude
	Skip, PreventDestroy bool
	Source               string
	// ExcludesLate says that only the unit's turn can tell whether Exclude applies, as it rests on outputs.
	ExcludesLate bool
	// HasSource is also set for a source that is not known yet.
	HasSource bool
	// Reads are the files that count for a reading= filter, apart from a local module's.
	Reads []string
}

// Edge is a declared dependency.
type Edge struct {
	eval.Edge
	Node *Node
}

// Outline evaluates a node as far as selecting and ordering need, once. It is safe for concurrent use.
func (t *Tree) Outline(ctx context.Context, node *Node) *Outline {
	node.once.Do(func() {
		switch {
		case node.Missing:
			node.outline = &Outline{}
		case node.IsStack:
			node.outline = t.stackOutline(ctx, node, t.purpose)
		default:
			node.outline = t.unitOutline(ctx, node)
		}
	})
	return node.outline
}

// Prefetch evaluates the outlines of many nodes at once.
func (t *Tree) Prefetch(ctx context.Context, nodes []*Node) {
	Each(nodes, func(_ int, node *Node) { t.Outline(ctx, node) })
}

func (t *Tree) unitOutline(ctx context.Context, node *Node) *Outline {
	u, err := t.Evaluator.Open(ctx, node.Ref, t.purpose.Offline())
	if err != nil {
		return &Outline{Err: err}
	}
	err = u.Evaluate(eval.Outline)
	if err == nil && t.purpose.Outputs != eval.UnknownOutputs && !u.Knows(eval.Edges|eval.SkipAndProtect) {
		// The order itself rests on outputs, which reach it through a file that is read.
		if u, err = t.Evaluator.Open(ctx, node.Ref, t.purpose); err != nil {
			return &Outline{Err: err}
		}
		err = u.Evaluate(eval.Outline)
	}
	cfg := u.Config
	outline := &Outline{
		Err: err, Includes: u.Includes(), Exclude: cfg.Exclude, Skip: cfg.Skip, Reads: distinct(u.Reads().Marked),
		PreventDestroy: steps.IsTrue(cfg.PreventDestroy), ExcludesLate: cfg.Exclude != nil && !u.Knows(eval.Exclude),
		Source: cfg.Source(), HasSource: cfg.Source() != "" || err == nil && !u.Knows(eval.Source),
	}
	outline.mayBorrowLate = u.ReadsOutsideLocals()
	for _, edge := range u.Edges(cfg) {
		outline.Edges = append(outline.Edges, Edge{edge, t.target(node.Base, edge.Path)})
	}
	for _, path := range distinct(u.Borrowed()) {
		outline.Borrowed = append(outline.Borrowed, t.target(node.Base, path))
	}
	return outline
}

// allBorrowed returns the Borrowed of each unit, with those of the files that it reads outside its locals.
func (t *Tree) allBorrowed(ctx context.Context, units []*Node, purpose load.Purpose) [][]*Node {
	borrowed := make([][]*Node, len(units))
	Each(units, func(i int, node *Node) {
		outline := t.Outline(ctx, node)
		borrowed[i] = slices.Clip(outline.Borrowed)
		if !outline.mayBorrowLate {
			return
		}
		for _, path := range distinct(t.Evaluator.Glance(ctx, node.Ref, purpose, 0).BorrowedLate()) {
			if source := t.target(node.Base, path); !slices.Contains(borrowed[i], source) {
				borrowed[i] = append(borrowed[i], source)
			}
		}
	})
	return borrowed
}

func (t *Tree) stackOutline(ctx context.Context, node *Node, purpose load.Purpose) *Outline {
	stack, err := t.Evaluator.Stack(ctx, node.Ref, purpose)
	outline := &Outline{Err: err, Reads: distinct(stack.Reads.Marked), Sources: map[string]string{}}
	localSource := func(member *eval.Member) string {
		address, err := generate.SourceOf(member, node.Dir, t.SourceMap)
		if err != nil || member.Source == "" {
			return ""
		}
		return address.LocalModuleDir()
	}
	for _, member := range stack.Unused {
		if dir := localSource(member); dir != "" {
			outline.Unused = append(outline.Unused, dir)
		}
	}
	for _, member := range stack.Members {
		if dir := localSource(member); dir != "" {
			outline.Sources[member.Dir] = dir
		}
		below := member.Dir != node.Dir && util.Within(node.Dir, member.Dir)
		if below && (!member.NoValidation || util.IsFile(member.File())) {
			outline.Members = append(outline.Members, t.target(node.Base, member.Dir))
		}
	}
	return outline
}

// WarnOfErrors names each file that has failed to evaluate so far, for a command that goes on regardless.
func (t *Tree) WarnOfErrors(ctx context.Context) {
	sound := func(node *Node) bool { return node.outline == nil || node.outline.Err == nil }
	for _, node := range ByPath(slices.DeleteFunc(slices.Collect(maps.Values(t.nodes)), sound)) {
		if node.IsStack || !t.IsSharedRoot(ctx, node) {
			t.warnOfError(node)
		}
	}
}

func (t *Tree) warnOfError(node *Node) {
	t.Log.WarnOnce("outline of "+node.File, "%s cannot be evaluated in full: %v", node.File, node.outline.Err)
}

// Runnable returns those of the nodes that are units to run: no stacks, and no configurations that only serve others.
func (t *Tree) Runnable(ctx context.Context, nodes []*Node) []*Node {
	units := slices.DeleteFunc(slices.Clone(nodes), func(node *Node) bool { return node.IsStack || node.Missing })
	t.Prefetch(ctx, units)
	return slices.DeleteFunc(units, func(node *Node) bool { return t.IsSharedRoot(ctx, node) || t.lacksCode(node) })
}

// lacksCode reports whether an outlined configuration is no unit for want of code, as in Terragrunt 0.67.
func (t *Tree) lacksCode(node *Node) bool {
	return t.Legacy.NeedsCode && !node.IsStack && node.outline.Err == nil && isCodeless(node)
}

func isCodeless(node *Node) bool { return !node.outline.HasSource && !tfcode.HasCode(node.Dir) }

// IsSharedRoot reports whether a configuration has no code of its own and is included by another, as an old root
// terragrunt.hcl is.
func (t *Tree) IsSharedRoot(ctx context.Context, node *Node) bool {
	t.Outline(ctx, node)
	if !isCodeless(node) {
		return false
	}
	included, _ := t.included.Do(node.Base, func() (map[string]bool, error) {
		files, others := map[string]bool{}, t.Around(node)
		t.Prefetch(ctx, others)
		for _, other := range others {
			for _, file := range other.outline.Reads {
				files[file] = true
			}
		}
		return files, nil
	})
	return included[node.File]
}

func distinct(paths []string) []string {
	return slices.Clip(slices.Compact(slices.Sorted(slices.Values(paths))))
}
