package tree

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terragrunt/terragrunt/internal/base/glob"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/util"
)

// Manifest evaluates the whole of a node, with dependencies' outputs unknown, to learn what it is made from. It also
// returns each of a unit's files by itself, or nil if the unit cannot be opened. It is safe for concurrent use.
func (t *Tree) Manifest(ctx context.Context, node *Node) (m manifest.Manifest, files []eval.Layer) {
	warn := func(err error) {
		if err == nil || node.IsCopied {
			return
		}
		// A file that only serves the units below it seldom evaluates by itself.
		if node.IsStack || len(m.Dirs) > 0 || tfcode.HasCode(node.Dir) || len(t.UnitsBelow(node.Dir)) <= 1 {
			t.Log.WarnOnce("manifest of "+node.Name(),
				"%s cannot be evaluated in full, so it may read more than is known: %v", node.Name(), err)
		}
	}
	if node.IsStack {
		stack, err := t.Evaluator.Stack(ctx, node.Ref, t.purpose)
		m = manifest.OfReads(node.File, stack.Reads)
		m.Files = append(m.Files, manifest.NamedByCommands(stack.Reads)...)
		m.Dirs = slices.Sorted(maps.Values(t.Outline(ctx, node).Sources))
		warn(err)
		return t.links.Follow(m), nil
	}
	m.Files = []string{node.File}
	u, err := t.Evaluator.Open(ctx, node.Ref, t.purpose.Offline())
	if err == nil {
		err = u.Evaluate(eval.All)
		u.NoteUnevaluatedReads()
		m, files = manifest.ForSelection(u), u.Files()
		m.Files = append(m.Files, manifest.NamedByCommands(u.Reads())...)
		m.Files = append(m.Files, manifest.GivenFiles(u)...)
		if binary := u.Config.TerraformBinary; strings.ContainsAny(binary, `/\`) {
			m.Files = append(m.Files, util.Abs(u.Dir, binary))
		}
		for _, dir := range manifest.NamedFolders(u) {
			m.Globs = append(m.Globs, glob.Join(dir, "**"))
		}
	}
	warn(err)
	return t.links.Follow(m, node.Dir), files
}

// Reading returns the files that count as read by a node for a reading= filter.
func (t *Tree) Reading(ctx context.Context, node *Node) []string {
	outline := t.Outline(ctx, node)
	dir := manifest.ModuleDir(source.Remap(outline.Source, t.SourceMap, node.Dir), node.Dir)
	if dir == "" {
		return outline.Reads
	}
	return distinct(slices.Concat(outline.Reads, t.codeBelow(dir)))
}

func (t *Tree) codeBelow(dir string) []string {
	files, _ := t.modules.Do(dir, func() ([]string, error) { return manifest.CodeBelow(dir), nil })
	return files
}

// readWhenRun returns the files that a unit reads only once it runs.
func (t *Tree) readWhenRun(ctx context.Context, node *Node) []string {
	if node.IsStack || node.Missing {
		return nil
	}
	u, err := t.Evaluator.Open(ctx, node.Ref, t.purpose.Offline())
	if err != nil {
		return nil
	}
	_ = u.Evaluate(eval.Dependencies | eval.Terraform | eval.Generate | eval.RemoteState) // The outline reports errors.
	u.NoteExposedReads()
	m := manifest.ReadWhenRun(u)
	m.Files = append(m.Files, u.Reads().Marked...)
	for _, dir := range manifest.OfCode(u).Dirs {
		m.Files = append(m.Files, t.codeBelow(dir)...)
	}
	for _, pattern := range m.Globs {
		matches, _ := doublestar.FilepathGlob(pattern) // A bad pattern is Terraform's to report.
		m.Files = append(m.Files, matches...)
	}
	return m.Files
}

// Origins returns the stacks that generate a node, the innermost first, each with the local folder that it copies for
// it or "".
func (t *Tree) Origins(ctx context.Context, node *Node) (stacks []*Node, sources []string) {
	for dir := filepath.Dir(node.Dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if file := filepath.Join(dir, eval.StackFile); util.IsFile(file) {
			stack := t.node(node.Base, file, true)
			if outline := t.Outline(ctx, stack); slices.Contains(outline.Members, node) {
				stacks, sources, node = append(stacks, stack), append(sources, outline.Sources[node.Dir]), stack
			}
		}
	}
	return stacks, sources
}
