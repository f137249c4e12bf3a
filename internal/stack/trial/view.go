// Package trial evaluates a repository as it would be after a change, such as a moved folder or generated stacks,
// without making that change.
package trial

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/stack/discovery"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// Move is a folder's way from one absolute path to another. The zero value moves nothing.
type Move struct{ From, To string }

// Holds reports whether a path lies in the folder before the move.
func (m Move) Holds(path string) bool { return m.From != "" && util.Within(m.From, path) }

// Apply returns where a path lies after the move.
func (m Move) Apply(path string) string {
	if !m.Holds(path) {
		return path
	}
	return m.To + path[len(m.From):]
}

// Reverse returns the way back.
func (m Move) Reverse() Move { return Move{From: m.To, To: m.From} }

// View is a temporary folder that shows the whole file system through links, so that every path keeps its form: /a/b
// is VIEW/a/b. Only the folders that have been opened are its own. It shows nothing that runs or stacks have made.
type View struct {
	trees   tree.Setup
	purpose load.Purpose
	// root is "" for the file system itself.
	root, volume string
	move         Move
	opened       map[string]bool
}

// Real returns the file system itself as a view, for a comparison. Only its Site is of use.
func Real(trees tree.Setup, purpose load.Purpose) *View {
	return &View{trees: trees, purpose: purpose}
}

// New returns a view of the file system around a folder, in which a move has been made. Close it.
func New(trees tree.Setup, purpose load.Purpose, dir string, move Move) (*View, error) {
	root, err := os.MkdirTemp("", discovery.CheckoutPrefix)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	v := &View{
		trees: trees, purpose: purpose, root: root, volume: filepath.VolumeName(dir), move: move,
		opened: map[string]bool{},
	}
	trees.Copies.StandIn(root, func(file string) string { return move.Reverse().Apply(v.Out(file)) })
	if err = v.open(dir); err == nil && move.To != "" {
		err = errors.Join(v.open(filepath.Dir(move.From)), v.openBelow(move.To))
	}
	if err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

// Close removes the view.
func (v *View) Close() error { return os.RemoveAll(v.root) }

// In returns where the view shows an absolute path.
func (v *View) In(path string) string { return filepath.Join(v.root, path[len(v.volume):]) }

// Out returns a path, or any text, with the view's own folder taken out.
func (v *View) Out(text string) string {
	if v.root == "" {
		return text
	}
	return strings.NewReplacer(v.root, v.volume, filepath.ToSlash(v.root), v.volume).Replace(text)
}

// OutValue is Out for every string in a value. The result has no marks.
func (v *View) OutValue(value cty.Value) cty.Value {
	value, _ = value.UnmarkDeep()
	value, _ = cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.Type() == cty.String && part.IsKnown() && !part.IsNull() {
			return cty.StringVal(v.Out(part.AsString())), nil
		}
		return part, nil
	})
	return value
}

// outError is Out for an error, which may be nil.
func (v *View) outError(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(v.Out(steps.Explain(err)))
}

// Write gives a file another content in the view.
func (v *View) Write(path string, content []byte) error {
	if err := v.open(filepath.Dir(path)); err != nil {
		return err
	}
	return util.WriteFile(v.In(path), content, 0o600)
}

// open makes a folder the view's own, with a link for each of its entries.
func (v *View) open(dir string) error {
	if v.opened[dir] {
		return nil
	}
	v.opened[dir] = true
	if parent := filepath.Dir(dir); parent != dir {
		if err := v.open(parent); err != nil {
			return err
		}
		if err := errors.Join(fswrite.RemoveIfExists(v.In(dir)), os.Mkdir(v.In(dir), 0o700)); err != nil {
			return err
		}
	}
	for _, entry := range v.entries(dir) {
		path := filepath.Join(dir, entry.Name())
		target := v.move.Reverse().Apply(path)
		if text, err := os.Readlink(target); err == nil && target != path {
			// A link that moves keeps its text, and so may lead elsewhere.
			target = text
		}
		if err := os.Symlink(target, v.In(path)); err != nil {
			return err
		}
	}
	return nil
}

// openBelow opens a folder and all the folders in it.
func (v *View) openBelow(dir string) error {
	err := v.open(dir)
	for _, entry := range v.entries(dir) {
		if err == nil && entry.IsDir() && entry.Name() != ".git" {
			err = v.openBelow(filepath.Join(dir, entry.Name()))
		}
	}
	return err
}

// entries returns what the view shows of a folder, apart from the moved folder itself.
func (v *View) entries(dir string) []fs.DirEntry {
	actual := v.move.Reverse().Apply(dir)
	// A folder above the destination may not exist yet, and one above the repository need not be readable.
	entries, _ := os.ReadDir(actual)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		path := filepath.Join(dir, entry.Name())
		// The temporary folder, and so the view itself, may lie in the repository.
		return path == v.move.From || path == v.move.To || strings.HasPrefix(entry.Name(), discovery.CheckoutPrefix) ||
			entry.IsDir() && isMade(filepath.Join(actual, entry.Name()))
	})
}

// isMade reports whether a run or a stack has made a folder.
func isMade(dir string) bool {
	return slices.Contains([]string{cache.DirName, ".terraform", eval.StackDir}, filepath.Base(dir)) || cache.IsMirror(dir)
}

// IsGenerated reports whether a stack has made a folder, or one around it.
func IsGenerated(dir string) bool {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if isMade(dir) {
			return true
		}
	}
	return false
}
