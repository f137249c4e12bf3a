package changes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/util"
)

// comparison gathers the reasons for which the nodes of two checkouts are affected.
type comparison struct {
	tree *tree.Tree
	// top is the user's own work tree.
	top     string
	newer   *checkout
	reasons map[*tree.Node][]string
	// manifests has those of the nodes that have been evaluated, which is done once.
	manifests util.Memo[*tree.Node, manifest.Manifest]
}

// checkGenerated reports the stacks that failed in the newer checkout, whose units would be passed over. That stops a
// run if the stack is in use or has changed, unless it is only a template that other stacks copy.
func (c *comparison) checkGenerated(ctx context.Context) error {
	templates := c.tree.Templates(ctx, c.newer.nodes)
	for _, node := range c.newer.nodes {
		cause, inWorkTree := c.newer.ungenerated[node.Dir], filepath.Join(c.top, node.Name())
		if cause == nil || templates[node.Dir] || templates[inWorkTree] {
			continue
		}
		err := fmt.Errorf("the stack %s cannot be generated at %s, so its units cannot be compared: %w",
			node.Name(), c.newer.ref, cause)
		changed := c.reasons[node] != nil && c.tree.Place().Holds(node.Name())
		if c.tree.Generates && (changed || util.IsDir(filepath.Join(inWorkTree, eval.StackDir))) {
			return err
		}
		c.tree.Log.Warnf("%v", err)
	}
	return nil
}

// markCopied sets IsCopied in the nodes of a checkout.
func (c *comparison) markCopied(ctx context.Context, in *checkout) {
	templates := c.tree.Templates(ctx, in.nodes)
	for _, node := range in.nodes {
		node.IsCopied = templates.Hold(node.Dir) || templates.Hold(filepath.Join(c.top, node.Name()))
		// It is a template still, though the range has removed its last block.
		if counterpart := c.counterpart(node); counterpart != nil && node.IsCopied {
			counterpart.IsCopied = true
		}
	}
}

// counterpart returns the node that stands, in the newer checkout, where this one does in its own, or nil.
func (c *comparison) counterpart(node *tree.Node) *tree.Node {
	other := c.tree.Known(filepath.Join(c.newer.dir, node.Name()))
	if other == nil || other.Missing || other.IsStack != node.IsStack {
		return nil
	}
	return other
}

// addReaders adds the nodes that hold or read a changed file in one of the checkouts.
func (c *comparison) addReaders(ctx context.Context, in *checkout, changes []gitrepo.Change) {
	if len(changes) == 0 {
		return
	}
	index := newIndex(changes)
	found := c.readBy(ctx, in, index)
	holders := map[string]int{}
	for i, node := range in.nodes {
		if !node.IsStack {
			holders[node.Name()] = i
		}
	}
	// A file belongs to the nearest unit above it. One at the top of a repository that has other units has only
	// the files beside it.
	for _, change := range changes {
		dir := path.Dir(change.Path)
		i, isHeld := holders[dir]
		for !isHeld && dir != "." {
			dir = path.Dir(dir)
			i, isHeld = holders[dir]
			isHeld = isHeld && (dir != "." || len(holders) == 1)
		}
		if isHeld {
			found[i] = append(found[i], change.Path)
		}
	}
	for i, node := range in.nodes {
		if target := c.counterpart(node); target != nil {
			for _, file := range found[i] {
				c.reasons[target] = append(c.reasons[target], file+" "+string(index.kinds[file]))
			}
		}
	}
}

// readBy returns, for each node of a checkout, the changed files that it reads.
func (c *comparison) readBy(ctx context.Context, in *checkout, index index) [][]string {
	found := make([][]string, len(in.nodes))
	tree.Each(in.nodes, func(i int, node *tree.Node) {
		madeFrom, _ := c.manifests.Do(node, func() (manifest.Manifest, error) {
			madeFrom, _ := c.tree.Manifest(ctx, node)
			return madeFrom, nil
		})
		found[i] = index.touching(madeFrom, func(path string) string {
			// A path into the user's own work tree, as from a variable, names the same file of the repository.
			if (util.Within(c.top, path) || util.Within(c.tree.Dir, path)) && !util.Within(in.dir, path) {
				return c.tree.Place().Name(path)
			}
			return util.Rel(in.dir, path)
		})
	})
	return found
}

// addDifferences adds the nodes that only the older checkout has, and the generated ones that are new or differ.
// It reports whether a unit was removed.
func (c *comparison) addDifferences(ctx context.Context, older *checkout) (removed bool) {
	before := map[*tree.Node]*tree.Node{}
	for _, node := range older.nodes {
		switch counterpart := c.counterpart(node); {
		case counterpart != nil:
			before[counterpart], node.Successor = node, counterpart
		case !c.liesInUngeneratedStack(node) && !c.mayBeInSubmodule(ctx, node):
			node.Removed, removed = true, true
			c.reasons[node] = []string{"removed"}
		}
	}
	stackDirs := map[string]bool{}
	for _, node := range c.newer.nodes {
		stackDirs[node.Dir] = node.IsStack
	}
	for _, node := range c.newer.nodes {
		switch {
		case generate.Above(node.Dir, stackDirs) == "" || c.reasons[node] != nil:
		case before[node] == nil:
			c.reasons[node] = []string{"added to its stack"}
		case !maps.Equal(c.newer.contents(node.Dir), older.contents(before[node].Dir)):
			c.reasons[node] = []string{"generated differently"}
		}
	}
	return removed
}

// liesInUngeneratedStack reports whether a node of the older checkout may be absent from the newer one only because
// its stack failed there. It must not then be taken for removed, and be destroyed.
func (c *comparison) liesInUngeneratedStack(node *tree.Node) bool {
	for stack := range c.newer.ungenerated {
		if util.Within(stack, filepath.Join(c.newer.dir, node.Name())) {
			return true
		}
	}
	return false
}

// mayBeInSubmodule is liesInUngeneratedStack for a node that may be absent only because the newer checkout leaves
// submodules empty: it lies in one, or its stack reads from one. It warns of such a node.
func (c *comparison) mayBeInSubmodule(ctx context.Context, node *tree.Node) bool {
	submodules, _ := c.tree.Submodules(ctx, c.newer.dir) // A unit that runs reports the error.
	dir := filepath.Join(c.newer.dir, node.Name())
	isHidden := slices.ContainsFunc(submodules, func(submodule string) bool { return util.Within(submodule, dir) })
	for _, stack := range c.newer.nodes {
		if submodules != nil && !isHidden && stack.IsStack && util.Within(stack.Dir, dir) {
			isHidden = c.tree.CheckSubmodules(ctx, stack) != nil
		}
	}
	if isHidden {
		c.tree.Log.Warnf("%s does not count as removed, since it may come from a submodule, which the checkout of a "+
			"git range leaves empty", node.Name())
	}
	return isHidden
}

// warnOfUngenerated names the changed stacks that failed in the older checkout, where a removed unit would be found.
func (c *comparison) warnOfUngenerated(older *checkout) {
	for _, node := range older.nodes {
		cause := older.ungenerated[node.Dir]
		if cause != nil && !node.IsCopied && c.reasons[cmp.Or(node.Successor, node)] != nil {
			c.tree.Log.Warnf("The stack %s cannot be generated at %s, so a unit that has been removed from it may be "+
				"neither reported nor destroyed: %v", node.Name(), older.ref, cause)
		}
	}
}

// warnOfSubmodules names the changed stacks that read from a submodule. Their units may differ without looking so.
func (c *comparison) warnOfSubmodules(ctx context.Context) {
	for _, node := range c.newer.nodes {
		if !node.IsStack || node.IsCopied || c.reasons[node] == nil {
			continue
		}
		if c.tree.CheckSubmodules(ctx, node) != nil {
			c.tree.Log.Warnf("The stack %s has changed, and reads from a submodule, which the checkout of a git range "+
				"leaves empty; its units cannot be compared, so run them without the range", node.Name())
		}
	}
}
