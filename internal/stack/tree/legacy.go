package tree

import (
	"context"
	"fmt"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/glob"
	"github.com/terragrunt/terragrunt/util"
)

// selectByFolders is Select with the meanings that Terragrunt 0.67 gives the flags.
func (f *Found) selectByFolders(ctx context.Context) ([]*Node, error) {
	t, selection := f.Tree, f.selection
	globs, err := f.excludedDirs()
	if err != nil {
		return nil, err
	}
	nodes, err := f.candidates(ctx)
	if err != nil {
		return nil, err
	}
	addsDependencies := !selection.StrictInclude && !selection.Graph
	excluded := f.matcher(globs)
	isExcluded := func(node *Node) bool { return excluded(t.inWorkTree(node, node.Dir)) }
	nodes = slices.DeleteFunc(nodes, isExcluded)
	isOutOfReach := func(*Node) bool { return false }
	if len(selection.IncludeDirs) > 0 || selection.StrictInclude {
		included, matches := f.included(ctx, nodes, addsDependencies), f.matcher(selection.IncludeDirs)
		nodes, isOutOfReach = included, func(node *Node) bool {
			dir := t.inWorkTree(node, node.Dir)
			isIt := func(other *Node) bool { return other.Dir == dir }
			return (node.Commit != "" || selection.StrictInclude) && !matches(dir) && !slices.ContainsFunc(included, isIt)
		}
	}
	nodes, err = t.filter(ctx, f.Queries, slices.Clone(nodes))
	// A range or a traversal takes units that it was not given.
	nodes = slices.DeleteFunc(nodes, func(node *Node) bool { return isExcluded(node) || isOutOfReach(node) })
	if err == nil && addsDependencies {
		nodes, err = f.withExternal(ctx, nodes, isExcluded)
	}
	if err == nil && addsDependencies {
		nodes, err = t.filter(ctx, f.Queries.Exclusions(), nodes)
	}
	if err != nil || len(selection.Reading) == 0 {
		return nodes, err
	}
	t.Prefetch(ctx, nodes)
	return slices.DeleteFunc(nodes, func(node *Node) bool {
		node.isConsulted.Store(true)
		var includes []string
		for _, file := range node.outline.Includes {
			includes = append(includes, file, t.inWorkTree(node, file))
		}
		isIncluded := func(file string) bool { return slices.Contains(includes, util.Abs(t.Dir, file)) }
		return !slices.ContainsFunc(selection.Reading, isIncluded)
	}), nil
}

// included returns those of the nodes that --terragrunt-include-dir takes. Terragrunt 0.67 adds dependencies in one
// pass by path, so it misses those of a dependency that sorts before its dependent. To take more would apply or destroy
// units that a script has never touched.
func (f *Found) included(ctx context.Context, nodes []*Node, addsDependencies bool) []*Node {
	matches, needed := f.matcher(f.selection.IncludeDirs), map[*Node]bool{}
	isTaken := func(node *Node) bool { return needed[node] || matches(node.Dir) }
	if addsDependencies {
		f.Tree.Prefetch(ctx, slices.DeleteFunc(slices.Clone(nodes), func(node *Node) bool { return !isTaken(node) }))
		for _, node := range ByPath(slices.Clone(nodes)) {
			if isTaken(node) {
				for _, dependency := range f.Tree.Dependencies(ctx, node) {
					needed[dependency] = true
				}
			}
		}
	}
	return slices.DeleteFunc(nodes, func(node *Node) bool { return !isTaken(node) })
}

// matcher returns whether a folder matches one of the globs of the older flags.
func (s *Selector) matcher(globs []string) func(dir string) bool {
	var matchers []func(string) bool
	for _, pattern := range globs {
		matchers = append(matchers, glob.Legacy(pattern, s.Tree.Dir))
	}
	return func(dir string) bool {
		return slices.ContainsFunc(matchers, func(matches func(string) bool) bool { return matches(dir) })
	}
}

// withExternal adds the dependencies outside the working folder that the flags, or the user, ask for.
func (f *Found) withExternal(ctx context.Context, nodes []*Node, isExcluded func(*Node) bool) ([]*Node, error) {
	t, all := f.Tree, f.selection.IncludeExternal
	asks := t.Asker.Interactive() && t.purpose.Command != "destroy"
	if f.selection.ExcludeExternal || !all && !asks {
		return nodes, nil
	}
	t.Prefetch(ctx, nodes)
	for i := 0; i < len(nodes); i++ {
		for _, other := range t.Dependencies(ctx, nodes[i]) {
			if !other.IsExternal() || other.Missing || other.IsStack || isExcluded(other) || slices.Contains(nodes, other) {
				continue
			}
			wanted, err := f.wanted.Do(other, func() (bool, error) {
				if all {
					return true, nil
				}
				const question = "%s depends on %s, which lies outside the working folder. Run that too?"
				return t.Asker.Confirm(ctx, fmt.Sprintf(question, nodes[i].Dir, other.Dir))
			})
			if err != nil {
				return nil, err
			}
			if wanted {
				nodes = append(nodes, other)
			}
		}
	}
	return ByPath(nodes), nil
}
