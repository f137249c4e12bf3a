package estate

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/filter"
	"github.com/terragrunt/terragrunt/internal/gitrepo"
	"github.com/terragrunt/terragrunt/internal/source"
	"github.com/terragrunt/terragrunt/internal/workdir"
)

// world is the estate as filter queries see it.
type world struct {
	*Estate
	ctx        context.Context
	candidates []*Node
	err        error
}

// apply returns the nodes that the queries select, starting from the candidates.
func (e *Estate) apply(ctx context.Context, set filter.Set, candidates []*Node) ([]*Node, error) {
	if len(set) == 0 {
		return byPath(slices.Clone(candidates)), nil
	}
	w := &world{Estate: e, ctx: ctx, candidates: candidates}
	selected, err := set.Select(w)
	if err != nil {
		return nil, err
	}
	nodes := make([]*Node, len(selected))
	for i, one := range selected {
		nodes[i] = w.nodeOf(one.Component)
		if one.Via == nil {
			continue
		}
		via, reason := w.nodeOf(*one.Via), "needed by "
		if slices.Contains(e.Dependencies(ctx, nodes[i]), via) {
			reason = "depends on "
		}
		if reason += via.Name(); !slices.Contains(nodes[i].Why, reason) {
			nodes[i].Why = append(nodes[i].Why, reason)
		}
	}
	return byPath(nodes), w.err
}

func (w *world) nodeOf(component filter.Component) *Node {
	return w.target(component.Base, component.Dir)
}

func components(nodes []*Node) []filter.Component {
	list := make([]filter.Component, len(nodes))
	for i, node := range nodes {
		list[i] = filter.Component{Dir: node.Dir, Stack: node.IsStack, Base: node.Base, External: node.IsExternal()}
	}
	return list
}

func (w *world) Local() []filter.Component { return components(w.candidates) }

func (w *world) Dependencies(component filter.Component) []filter.Component {
	return components(w.Estate.Dependencies(w.ctx, w.nodeOf(component)))
}

func (w *world) Dependents(component filter.Component) []filter.Component {
	root, _ := w.repositories.Do(component.Base, func() (string, error) {
		if top, ok := gitrepo.Root(component.Base); ok {
			return top, nil
		}
		return component.Base, nil
	})
	index, err := w.dependentsIn(w.ctx, root, component.Base)
	if err != nil {
		w.err = err
	}
	return components(index[w.nodeOf(component)])
}

func (w *world) Reads(component filter.Component) []string {
	return w.Reading(w.ctx, w.nodeOf(component))
}

func (w *world) Source(component filter.Component) string {
	return w.Outline(w.ctx, w.nodeOf(component)).Source
}

func (w *world) Changed(span filter.Range) ([]filter.Component, error) {
	nodes, err := w.ranges.Do(span, func() ([]*Node, error) { return w.affected(w.ctx, span) })
	return components(nodes), err
}

// Reading returns the files that count as read by a node for a reading= filter.
func (e *Estate) Reading(ctx context.Context, node *Node) []string {
	outline := e.Outline(ctx, node)
	dir := e.moduleDir(node, outline.Source)
	if dir == "" {
		return outline.Reads
	}
	files, _ := e.modules.Do(dir, func() ([]string, error) { return codeBelow(dir), nil })
	return distinct(slices.Concat(outline.Reads, files))
}

// moduleDir returns the folder of a unit's module if its source is local, or else "".
func (e *Estate) moduleDir(node *Node, address string) string {
	if address == "" {
		return ""
	}
	parsed, err := source.Parse(source.Remap(address, e.session.Settings.Source.Map), node.Dir)
	root, local := parsed.LocalDir()
	if err != nil || !local {
		return ""
	}
	return filepath.Join(root, filepath.FromSlash(parsed.Subdir))
}

func codeBelow(dir string) []string {
	var files []string
	walk(dir, func(path string, _ fs.DirEntry) {
		extension := filepath.Ext(strings.TrimSuffix(path, ".json"))
		if extension == ".tf" || extension == ".tofu" || filepath.Ext(path) == ".hcl" {
			files = append(files, path)
		}
	})
	return files
}

// walk visits all that is no folder below dir, leaving out git's and Terraform's own, caches, and what cannot be read.
func walk(dir string, visit func(path string, entry fs.DirEntry)) {
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case !entry.IsDir():
			visit(path, entry)
		case entry.Name() == ".git" || entry.Name() == ".terraform" || entry.Name() == workdir.CacheDirName:
			return filepath.SkipDir
		}
		return nil
	})
}
