// Package tree knows the units and stacks of a folder tree: what each depends on and reads, and which of them a command
// is for. Each step returns what the next one takes:
//
//	New ► Tree.Selector ► Selector.Find ► Found.Queue
package tree

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/base/proc"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/discovery"
	"github.com/terragrunt/terragrunt/internal/stack/filter"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/ui/prompt"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/util"
)

// Ranges finds what a git range affects. Package changes implements it.
type Ranges interface {
	// Affected returns the units and stacks that a range touches, each in its checkout and with the reasons.
	Affected(context.Context, filter.Range) ([]*Node, error)
	// RemovedAt returns the unit at a path of the repository in the checkout of a commit, as a removed one.
	RemovedAt(ctx context.Context, commit, path string) (*Node, error)
}

// Setup is what all trees of a session are made with.
type Setup struct {
	generate.Sources
	Legacy load.Legacy
	Copies *load.Copies
	// Env is the environment of git.
	Env   map[string]string
	Asker *prompt.Asker
}

// Tree is the nodes at and below a working folder, and whatever they lead to. Its methods are for one goroutine, except
// those that say otherwise.
type Tree struct {
	Setup
	// Dir is the absolute working folder.
	Dir    string
	Ranges Ranges
	// Generates says that the command is one that needs generated units. Find sets it.
	Generates bool

	purpose load.Purpose

	mu    sync.Mutex
	nodes map[string]*Node
	// searched has all the nodes that were found below each Base, and commits the git ref of those that are checkouts.
	searched map[string][]*Node
	commits  map[string]string
	// dependents has, by the folder that was searched for them, the direct dependents of each node.
	dependents map[string]map[*Node][]*Node
	// borrowers has, of the units that those searches found, the ones that have each node among their Borrowed.
	borrowers map[*Node][]*Node
	// included has, by Base, the files that some unit there includes or reads.
	included util.Memo[string, map[string]bool]
	// submodules has those of each checkout.
	submodules util.Memo[string, []string]
	// submodulesRead has those that each node reads from, and workTreeMatches the files that a pattern matches
	// in the work tree.
	submodulesRead  util.Memo[*Node, []string]
	workTreeMatches util.Memo[string, []string]
	// heads has the commit of each Base.
	heads   util.Memo[string, string]
	tops    util.Memo[string, string]
	places  util.Memo[string, gitrepo.Place]
	modules util.Memo[string, []string]
	links   manifest.Links
}

// Node is a unit or a stack.
type Node struct {
	load.Ref
	IsStack bool
	// Missing is set for a folder that something depends on and that has no configuration.
	Missing bool
	// Base is the folder that the node's name starts from: the working folder, or the top of a checkout.
	Base string
	// Commit is the git ref whose checkout the node lies in, or "".
	Commit string
	// Removed says that a git range has removed the unit, so that it lies in the older checkout.
	Removed bool
	// IsCopied says that stacks copy the unit or stack, whatever depends on it. A git range and a search for
	// dependents tell.
	IsCopied bool
	// isConsulted says that a selection has gone by what the outline says.
	isConsulted atomic.Bool
	// DestroyPlanned says that such a unit is in the run because a folder of plans has its destroy.
	DestroyPlanned bool
	// MovedTo is set on a removed unit that git finds renamed, and MovedFrom on the unit that it has become.
	MovedTo, MovedFrom *Node
	// MovedWith is the stack whose rename has renamed a removed unit, or nil.
	MovedWith *Node
	// Successor is the same unit in the newer checkout of a range, for a node of the older.
	Successor *Node
	// Why are the reasons for its selection, where they are not plain.
	Why []string

	once    sync.Once
	outline *Outline
}

// Name returns the node's path from its Base, with forward slashes.
func (n *Node) Name() string { return util.Rel(n.Base, n.Dir) }

// IsExternal reports whether the node lies outside the working folder.
func (n *Node) IsExternal() bool { return !util.Within(n.Base, n.Dir) }

// New returns a tree that has looked at nothing yet. The purpose's command is what configurations see.
func New(setup Setup, dir string, purpose load.Purpose) *Tree {
	purpose.Discovery, purpose.Many = true, true
	return &Tree{
		Setup: setup, Dir: dir, purpose: purpose, nodes: map[string]*Node{}, searched: map[string][]*Node{},
		commits: map[string]string{}, dependents: map[string]map[*Node][]*Node{}, borrowers: map[*Node][]*Node{},
	}
}

// StacksIn returns the generator of the stacks at and below a folder.
func (t *Tree) StacksIn(dir string) generate.Generator {
	purpose := t.purpose
	// Values are written to files, where they cannot be unknown.
	purpose.Outputs = eval.FetchOutputs
	return generate.Generator{Sources: t.Sources, Dir: dir, Purpose: purpose}
}

// AddCheckout adds the units and stacks that were found in a checkout of a git ref, and returns their nodes.
func (t *Tree) AddCheckout(dir, ref string, found discovery.Found) []*Node {
	t.commits[dir] = ref
	t.searched[dir] = t.nodesOf(dir, slices.Concat(found.Units, found.Stacks))
	return t.searched[dir]
}

// Around returns all that was found in the checkout or the working folder that a node belongs to.
func (t *Tree) Around(node *Node) []*Node {
	if nodes, ok := t.searched[node.Base]; ok {
		return nodes
	}
	return t.searched[t.Dir]
}

// Renamed returns the removed units that git finds renamed.
func (t *Tree) Renamed() []*Node {
	var renamed []*Node
	for checkout := range t.commits {
		for _, node := range t.searched[checkout] {
			if node.MovedTo != nil && !node.IsStack {
				renamed = append(renamed, node)
			}
		}
	}
	return renamed
}

// Remaining returns the units that outlast a removed one: those of the repository's work tree and of the other
// checkouts.
func (t *Tree) Remaining(removed *Node) []*Node {
	top := t.topOf(t.Dir)
	found, _ := t.Walker.Walk(top) // The checkouts have all that is committed.
	var nodes []*Node
	for _, file := range found.Units {
		nodes = append(nodes, &Node{Ref: load.RefOf(file), Base: top})
	}
	for checkout := range t.commits {
		if checkout != removed.Base {
			nodes = append(nodes, t.searched[checkout]...)
		}
	}
	return slices.DeleteFunc(nodes, func(node *Node) bool {
		return node.IsStack || node.Removed || node.Name() == removed.Name()
	})
}

func (t *Tree) nodesOf(base string, files []string) []*Node {
	nodes := make([]*Node, len(files))
	for i, file := range files {
		nodes[i] = t.node(base, file, true)
	}
	return nodes
}

// node returns the one node of a folder. A path that exists is a configuration file.
func (t *Tree) node(base, path string, exists bool) *Node {
	ref := load.Ref{Dir: path}
	if exists {
		ref = load.RefOf(path)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	node := t.nodes[ref.Dir]
	if node == nil {
		node = &Node{Ref: ref, IsStack: filepath.Base(ref.File) == eval.StackFile, Missing: !exists, Base: base}
		for checkout, commit := range t.commits {
			if util.Within(checkout, ref.Dir) {
				node.Commit = commit
			}
		}
		t.nodes[ref.Dir] = node
	}
	return node
}

// Known returns the node of a folder if the tree has come across it, or else nil. It is safe for concurrent use.
func (t *Tree) Known(dir string) *Node {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.nodes[dir]
}

// At returns the node of a folder of the work tree, which may be a missing one.
func (t *Tree) At(dir string) *Node { return t.target(t.Dir, dir) }

// target returns the node that a dependency's path leads to.
func (t *Tree) target(base, path string) *Node {
	if known := t.Known(path); known != nil {
		return known
	}
	file, exists := t.Evaluator.Target(path)
	if linked := t.linkedTo(base, filepath.Dir(file)); exists && linked != nil {
		return linked
	}
	return t.node(base, file, exists)
}

// linkedTo returns the known node that a folder leads to through a symbolic link, or nil.
func (t *Tree) linkedTo(base, dir string) *Node {
	target, err := filepath.EvalSymlinks(dir)
	realBase, baseErr := filepath.EvalSymlinks(base)
	if err != nil || baseErr != nil {
		return nil
	}
	return t.Known(util.Abs(base, util.Rel(realBase, target)))
}

// InRepository returns a path near a node from the top of its work tree or checkout, or else from the working folder.
func (t *Tree) InRepository(node *Node, path string) string {
	if node.Commit != "" && util.Within(node.Base, path) {
		return util.Rel(node.Base, path)
	}
	return t.Place().Name(path)
}

// CommitOf returns the commit that a unit's checkout is at, or "". It is safe for concurrent use.
func (t *Tree) CommitOf(ctx context.Context, node *Node) string {
	commit, _ := t.heads.Do(node.Base, func() (string, error) {
		if _, inRepository := gitrepo.Root(node.Base); !inRepository {
			return "", nil
		}
		return gitrepo.Repo{Dir: node.Base, Env: t.Env}.Resolve(ctx, "HEAD")
	})
	return commit
}

// identity is the same for a unit of the work tree and for its copies in checkouts.
func (t *Tree) identity(node *Node) string { return t.InRepository(node, node.Dir) }

// Place returns where the working folder lies in its repository. It is safe for concurrent use.
func (t *Tree) Place() gitrepo.Place {
	place, _ := t.places.Do(t.Dir, func() (gitrepo.Place, error) {
		place, _ := gitrepo.PlaceOf(t.Dir)
		return place, nil
	})
	return place
}

// topOf returns the top of the git repository that holds a folder, or the folder itself.
func (t *Tree) topOf(dir string) string {
	top, _ := t.tops.Do(dir, func() (string, error) {
		top, _ := gitrepo.Root(dir)
		return cmp.Or(top, dir), nil
	})
	return top
}

// ByPath sorts nodes by their folders, and drops repetitions.
func ByPath(nodes []*Node) []*Node {
	slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.Dir, b.Dir) })
	return slices.Compact(nodes)
}

// Each calls visit for every node, several at a time, and waits for all.
func Each(nodes []*Node, visit func(i int, node *Node)) { EachAtMost(0, nodes, visit) }

// EachAtMost is Each with a limit on the calls at once. With 0 it is more than there are processors, as an evaluation
// may wait for a program.
func EachAtMost(limit int, nodes []*Node, visit func(i int, node *Node)) {
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range min(len(nodes), cmp.Or(limit, 2*runtime.GOMAXPROCS(0)), proc.UnitsAtOnce()) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(nodes); i = int(taken.Add(1)) - 1 {
				visit(i, nodes[i])
			}
		})
	}
	workers.Wait()
}
