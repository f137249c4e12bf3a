package tree

import (
	"context"
	"fmt"
	"maps"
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
	if len(selection.IncludeDirs) > 0 || selection.StrictInclude {
		included := f.matcher(selection.IncludeDirs)
		nodes = slices.DeleteFunc(nodes, func(node *Node) bool { return !included(node.Dir) })
		if addsDependencies {
			nodes = slices.DeleteFunc(t.withDependencies(ctx, nodes), (*Node).IsExternal)
		}
	}
	excluded := f.matcher(globs)
	nodes, err = t.filter(ctx, f.Queries, slices.DeleteFunc(nodes, func(node *Node) bool { return excluded(node.Dir) }))
	if err == nil && addsDependencies {
		nodes, err = f.withExternal(ctx, nodes, excluded)
	}
	if err != nil || len(selection.Reading) == 0 {
		return nodes, err
	}
	t.Prefetch(ctx, nodes)
	return slices.DeleteFunc(nodes, func(node *Node) bool {
		node.isConsulted.Store(true)
		includes := slices.Collect(maps.Values(node.outline.Includes))
		isIncluded := func(file string) bool { return slices.Contains(includes, util.Abs(t.Dir, file)) }
		return !slices.ContainsFunc(selection.Reading, isIncluded)
	}), nil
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
func (f *Found) withExternal(ctx context.Context, nodes []*Node, excluded func(dir string) bool) ([]*Node, error) {
	t, all := f.Tree, f.selection.IncludeExternal
	asks := t.Asker.Interactive() && t.purpose.Command != "destroy"
	if f.selection.ExcludeExternal || !all && !asks {
		return nodes, nil
	}
	t.Prefetch(ctx, nodes)
	for i := 0; i < len(nodes); i++ {
		for _, other := range t.Dependencies(ctx, nodes[i]) {
			if !other.IsExternal() || other.Missing || other.IsStack || excluded(other.Dir) || slices.Contains(nodes, other) {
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
