package tree

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/base/glob"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/util"
)

// The checkout of a git range leaves submodules empty, which fileset() and an optional variable file would take for an
// answer. The functions here are safe for concurrent use.

// Submodules returns the folders of the submodules of the checkout at base.
func (t *Tree) Submodules(ctx context.Context, base string) ([]string, error) {
	return t.submodules.Do(base, func() ([]string, error) { return gitrepo.Repo{Dir: base, Env: t.Env}.Submodules(ctx) })
}

// CheckSubmodules refuses a node of a checkout that reads from a submodule, or whose stack does.
func (t *Tree) CheckSubmodules(ctx context.Context, node *Node) error {
	submodules, err := t.Submodules(ctx, node.Base)
	if submodules == nil {
		return err
	}
	stacks, _ := t.Origins(ctx, node)
	for _, reader := range append(stacks, node) {
		read, _ := t.submodulesRead.Do(reader, func() ([]string, error) { return t.readAmong(ctx, reader, submodules), nil })
		for _, dir := range read {
			// A hook may have checked it out.
			if entries, _ := os.ReadDir(dir); len(entries) == 0 {
				return fmt.Errorf("%s reads from the submodule %s, which the checkout of a git range leaves empty; run "+
					"the units that `terragrunt find` gives for the range by their paths",
					reader.Name(), util.Rel(node.Base, dir))
			}
		}
	}
	return nil
}

// readAmong returns the submodules that a node reads from. A wildcard counts where it has a match in the work tree.
func (t *Tree) readAmong(ctx context.Context, node *Node, submodules []string) []string {
	madeFrom, _ := t.Manifest(ctx, node)
	if node.IsStack {
		// A template that is missing fails the generation of its own block.
		madeFrom.Dirs = nil
	}
	paths, top := madeFrom.Paths(), t.Copies.InWorkTree(node.Base)
	for _, pattern := range t.listedGlobs(ctx, node) {
		if rest, isInCheckout := strings.CutPrefix(pattern, glob.Join(node.Base, "")+"/"); isInCheckout {
			matches, _ := t.workTreeMatches.Do(rest, func() ([]string, error) {
				return doublestar.Glob(os.DirFS(top), rest, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
			})
			for _, match := range matches {
				paths = append(paths, util.Abs(node.Base, match))
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(submodules), func(dir string) bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return util.Within(dir, path) })
	})
}

// listedGlobs returns the patterns whose matches a configuration has asked for. A manifest also has those that stand
// for a path which is not known, and which may cover the whole repository.
func (t *Tree) listedGlobs(ctx context.Context, node *Node) []string {
	if node.IsStack {
		stack, _ := t.Evaluator.Stack(ctx, node.Ref, t.purpose) // Its generation reports the errors.
		return stack.Reads.Globs
	}
	if u := t.Evaluator.Glance(ctx, node.Ref, t.purpose, eval.All); u != nil {
		return u.Reads().Globs
	}
	return nil
}
