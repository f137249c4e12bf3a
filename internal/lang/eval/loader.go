// Package eval turns configuration files into config.Config values.
//
// A file is parsed once. An Evaluation works out only the Parts that it is asked for, so ordering a thousand units
// never touches their inputs. Whatever lies outside the files (programs, secrets, identities, outputs) comes from a
// Host.
package eval

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/util"
)

// The names of the files that evaluation looks for.
const (
	UnitFile             = "terragrunt.hcl"
	JSONUnitFile         = "terragrunt.hcl.json"
	StackFile            = "terragrunt.stack.hcl"
	ValuesFile           = "terragrunt.values.hcl"
	AutoincludeFile      = "terragrunt.autoinclude.hcl"
	StackAutoincludeFile = "terragrunt.autoinclude.stack.hcl"
)

// keptUnitBytes bounds the source text of the units' own files whose syntax trees are kept. A tree is about
// fifty times the size of its text, and unlike a shared file's it is used only a few times.
const keptUnitBytes = 512 << 10

// Settings are the same for every evaluation of a Loader.
type Settings struct {
	// StartDir is where the process started, for abspath.
	StartDir string
	// Features override the defaults of feature blocks.
	Features map[string]string
	// ConfigName, if not empty, is a name of units' files that goes before the usual ones.
	ConfigName string
	// SourceFlag is the value of --source.
	SourceFlag string
	// UnitCredentials says that each unit has credentials of its own, so that what a program prints for one is not shared.
	UnitCredentials bool
	// FollowLinks lets mark_glob_as_read search links to folders.
	FollowLinks bool
	// Deprecated is told of each use of something that a strict control names, and returns an error to refuse it.
	Deprecated func(control, advice string) error
	// Conceal hides secrets in the text of an error, which may quote a value. It may be nil.
	Conceal func(text string) string
	// Secret is told of each value that was marked with sensitive, or was a secret in a stack file. It may be nil.
	Secret func(cty.Value)
	// Warn reports something that does not stop the evaluation.
	Warn func(format string, args ...any)
}

// Loader holds what evaluations share. It is safe for concurrent use.
type Loader struct {
	settings Settings
	view     atomic.Pointer[view]

	trees [documentKinds]fsread.Memo[*document]
	// unitTrees maps a file's name and text to a function that parses it once.
	unitTrees sync.Map
	unitBytes atomic.Int64

	drawn util.Memo[volatileCall, cty.Value]
}

// view is what has been read from the disk since the last Refresh.
type view struct {
	documents util.Memo[documentKey, *document]
	nearest   util.Memo[[2]string, string]
	// reads maps a path to the *sharedRead of it.
	reads sync.Map
}

type documentKey struct {
	path string
	kind documentKind
}

// NewLoader returns a Loader that has read nothing yet.
func NewLoader(settings Settings) *Loader {
	loader := &Loader{settings: settings}
	loader.Refresh()
	return loader
}

// Refresh says that files may have changed, as they may whenever a program has run. Unchanged ones are not parsed
// again.
func (l *Loader) Refresh() { l.view.Store(&view{}) }

// sharedDocument returns a file that many units are likely to use.
func (l *Loader) sharedDocument(path string, kind documentKind) (*document, error) {
	return l.view.Load().documents.Do(documentKey{path, kind}, func() (*document, error) {
		return l.trees[kind].Do(path, func() (*document, error) { return readDocument(path, kind) })
	})
}

// unitDocument returns a unit's own configuration. Units often have the same text, as in each environment of a
// repository, and share its syntax tree. So the tree's ranges hold only the file's name: see Evaluation.located.
func (l *Loader) unitDocument(path string) (*document, error) {
	text, err := hclfile.Source(path)
	if err != nil {
		return nil, err
	}
	key := [2]string{filepath.Base(path), string(text)}
	found, isKnown := l.unitTrees.Load(key)
	if !isKnown {
		found = sync.OnceValues(func() (*document, error) { return parseDocument(key[0], text, unitDocument) })
		if l.unitBytes.Add(int64(len(text))) <= keptUnitBytes {
			found, _ = l.unitTrees.LoadOrStore(key, found)
		}
	}
	parsed, err := found.(func() (*document, error))()
	if err != nil || parsed.diags != nil {
		return parseDocument(path, text, unitDocument)
	}
	return parsed.at(path), nil
}

// Nearest returns, for each of the names that dir or a folder above it has, the closest path.
func (l *Loader) Nearest(dir string, names ...string) []string {
	var paths []string
	for _, name := range names {
		if path := l.view.Load().nearestTo(dir, name); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// nearestTo returns the path of name in dir or in the closest folder above it that has one, or "".
// The name "" stands for a unit's configuration.
func (v *view) nearestTo(dir, name string) string {
	found, _ := v.nearest.Do([2]string{dir, name}, func() (string, error) {
		path := filepath.Join(dir, name)
		if name == "" {
			path = ConfigIn(dir)
		}
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
		if parent := filepath.Dir(dir); parent != dir {
			return v.nearestTo(parent, name), nil
		}
		return "", nil
	})
	return found
}

// ConfigIn returns the path of the configuration that a unit in dir has, or would have.
func ConfigIn(dir string) string {
	if path := filepath.Join(dir, JSONUnitFile); util.IsFile(path) {
		return path
	}
	return filepath.Join(dir, UnitFile)
}

// Target returns the configuration file that a dependency's path stands for: the file itself, or the unit's or stack's
// file in that folder. It reports whether there is one.
func (l *Loader) Target(path string) (string, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return path, err == nil
	}
	for _, name := range []string{l.settings.ConfigName, JSONUnitFile, UnitFile, StackFile} {
		if file := filepath.Join(path, name); name != "" && util.IsFile(file) {
			return file, true
		}
	}
	return path, false
}
