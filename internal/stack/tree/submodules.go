package tree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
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
		madeFrom, _ := t.Manifest(ctx, reader)
		if reader.IsStack {
			// A template that is missing fails the generation of its own block.
			madeFrom.Dirs = nil
		}
		globs := t.listedGlobs(ctx, reader)
		for _, dir := range submodules {
			entries, _ := os.ReadDir(dir) // A hook may have checked it out.
			isInside := func(path string) bool { return util.Within(dir, path) }
			isEntered := func(pattern string) bool { return enters(pattern, dir) }
			if len(entries) == 0 && (slices.ContainsFunc(madeFrom.Paths(), isInside) || slices.ContainsFunc(globs, isEntered)) {
				return fmt.Errorf("%s reads from the submodule %s, which the checkout of a git range leaves empty; run "+
					"the units that `terragrunt find` gives for the range by their paths",
					reader.Name(), util.Rel(node.Base, dir))
			}
		}
	}
	return nil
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

// enters reports whether an absolute pattern may match files in a folder below its start.
func enters(pattern, dir string) bool {
	steps, names := strings.Split(pattern, "/"), strings.Split(filepath.ToSlash(dir), "/")
	for i, name := range names {
		if i < len(steps) && steps[i] == "**" {
			return true
		}
		if i >= len(steps)-1 || !doublestar.MatchUnvalidated(steps[i], name) {
			return false
		}
	}
	return true
}
