package move

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/stack/trial"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/util"
)

// edit is a file whose paths differ with the folder's place.
type edit struct {
	// path is where the file lies after the move.
	path string
	mode fs.FileMode
	// present is what it holds now. That is before, after, or in part each of them.
	present, before, after []byte
	// changes lead from present to after.
	changes []change
}

type change struct {
	line     int
	from, to string
}

// editor finds the edits in a view of the repository as it is.
type editor struct {
	*Plan
	view *trial.View
}

// findEdits fills in p.edits.
func (p *Plan) findEdits(ctx context.Context, view *trial.View, repository trial.Repository) error {
	bases := basesOf(ctx, view, repository)
	for _, file := range p.files.code {
		bases[file] = filepath.Dir(file)
	}
	for _, file := range slices.Sorted(maps.Keys(bases)) {
		if repository.IsTemplate(file) || trial.IsGenerated(filepath.Dir(file)) {
			continue
		}
		if err := (editor{p, view}).add(file, bases[file]); err != nil {
			return err
		}
	}
	return nil
}

// basesOf returns the configurations whose paths have one meaning, each with the folder that those start from: a stack
// file, and a file that only one unit uses.
func basesOf(ctx context.Context, view *trial.View, repository trial.Repository) map[string]string {
	bases, users := map[string]string{}, map[string][]string{}
	for _, node := range slices.Concat(repository.Units, repository.Stacks) {
		ref := view.OutRef(node.Ref)
		users[ref.File] = append(users[ref.File], ref.Dir)
		for _, file := range repository.Tree.Outline(ctx, node).Includes {
			users[view.Out(file)] = append(users[view.Out(file)], ref.Dir)
		}
	}
	for file, dirs := range users {
		if len(slices.Compact(dirs)) == 1 && !trial.IsGenerated(dirs[0]) {
			bases[file] = dirs[0]
		}
	}
	return bases
}

// add notes the edit of one file, if it needs one. Both paths are the present ones.
func (e editor) add(path, base string) error {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		// It is generated, or a link to a file that others may use.
		return nil
	}
	present, err := hclfile.Source(path)
	if err != nil {
		return err
	}
	file, err := hclfile.Parse(path, present)
	if err != nil {
		if e.Reverse().Holds(e.Apply(path)) || bytes.Contains(present, []byte(filepath.Base(e.From))) {
			e.note("%s cannot be parsed, so no path in it is rewritten", e.name(path))
		}
		return nil
	}
	found := &edit{path: e.Apply(path), mode: info.Mode().Perm(), present: present}
	// Positions start after a byte order mark.
	mark, done := present[:len(present)-len(file.Bytes)], 0
	found.before, found.after = slices.Clone(mark), slices.Clone(mark)
	for _, l := range literalsIn(file) {
		// Only a unit's own configuration takes the path of a file from the unit's folder.
		if l.kind == toFile && (filepath.Dir(path) != base || tfcode.IsCodeFile(path)) {
			continue
		}
		before, after := e.spellings(l, base, found)
		spell := func(text string) []byte {
			if text == l.text {
				return file.Bytes[done:l.at.End.Byte]
			}
			return slices.Concat(file.Bytes[done:l.at.Start.Byte], quote(path, text))
		}
		found.before, found.after = append(found.before, spell(before)...), append(found.after, spell(after)...)
		done = l.at.End.Byte
		if after != l.text {
			found.changes = append(found.changes, change{l.at.Start.Line, l.text, after})
		}
	}
	found.before, found.after = append(found.before, file.Bytes[done:]...), append(found.after, file.Bytes[done:]...)
	if !bytes.Equal(found.before, found.after) {
		e.edits = append(e.edits, found)
	}
	return nil
}

// spellings returns how a path has to read before the move and after it. One that leads nowhere stays.
func (e editor) spellings(l literal, base string, in *edit) (before, after string) {
	oldBase := e.Reverse().Apply(base)
	asBefore := l.target(oldBase)
	if e.hasMoved {
		asBefore = e.Apply(asBefore)
	}
	fitsBefore := e.exists(l.kind, asBefore)
	fitsAfter := e.hasMoved && !e.Holds(l.target(base)) && e.exists(l.kind, l.target(base))
	switch isPending, isListed := e.journal.isPending(in); {
	case fitsBefore && (!fitsAfter || isPending):
		return l.text, l.repointed(oldBase, e.Move)
	case !fitsAfter || isPending:
		return l.text, l.text
	case fitsBefore && asBefore != l.target(base) && !isListed:
		e.note("%s:%d: %q now leads to %s, and from the old place it led to %s; it stays, so check it",
			e.name(in.path), l.at.Start.Line, l.text, e.name(l.target(base)), e.name(asBefore))
	}
	return l.repointed(base, e.Reverse()), l.text
}

func (e editor) exists(kind kind, path string) bool {
	if kind == toUnit {
		_, exists := e.tree.Evaluator.Target(e.view.In(path))
		return exists
	}
	_, err := os.Stat(e.view.In(path))
	return err == nil
}

// write gives the file its new paths, unless somebody has changed it since it was read.
func (e *edit) write() error {
	if e.changes == nil {
		return nil
	}
	present, err := os.ReadFile(e.path)
	if err != nil {
		return err
	}
	if !bytes.Equal(present, e.present) {
		return fmt.Errorf("%s has been changed meanwhile", e.path)
	}
	return util.WriteFile(e.path, e.after, e.mode)
}
