package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/glob"
	"github.com/terragrunt/terragrunt/util"
)

// Links follows symbolic links, and searches each folder for them once. The zero value is ready, and it is safe for
// concurrent use.
type Links struct {
	// targets has what the links in each folder lead to, and matched the links that each glob matches.
	targets, matched util.Memo[string, []string]
}

// Follow adds to a manifest what its Files and Globs lead to, and what the links in its Dirs and in some more folders
// lead to, since copying follows them.
func (l *Links) Follow(m Manifest, more ...string) Manifest {
	for _, pattern := range m.Globs {
		links, _ := l.matched.Do(pattern, func() ([]string, error) {
			matches, err := doublestar.FilepathGlob(pattern, doublestar.WithNoFollow()) // A bad one matches nothing.
			return slices.DeleteFunc(matches, func(match string) bool { return !fsread.IsLink(match) }), err
		})
		m.Files = slices.Concat(m.Files, links)
	}
	for _, file := range m.Files {
		if target, err := filepath.EvalSymlinks(file); err == nil && target != file {
			m.Files = append(append(m.Files, target), linksOn(file)...)
		}
	}
	for _, pattern := range m.Globs {
		base, rest := doublestar.SplitPattern(pattern)
		if target, err := filepath.EvalSymlinks(base); err == nil && target != filepath.FromSlash(base) {
			m.Globs, m.Files = append(m.Globs, glob.Join(target, rest)), append(m.Files, linksOn(filepath.FromSlash(base))...)
		}
	}
	searched := slices.Concat(m.Dirs, more)
	for i := 0; i < len(searched); i++ {
		targets, _ := l.targets.Do(searched[i], func() ([]string, error) { return linkTargets(searched[i]), nil })
		for _, target := range targets {
			switch {
			case !util.IsDir(target) || fsread.IsLink(target):
				m.Files = append(m.Files, target)
			case !slices.Contains(searched, target):
				searched, m.Dirs = append(searched, target), append(m.Dirs, target)
			}
		}
	}
	return m
}

// linkTargets returns the folder's real path if that is another, and otherwise what the links in it lead to. The
// links on the way come with them.
func linkTargets(dir string) []string {
	var targets []string
	add := func(path string, entry fs.DirEntry) {
		if entry.Type()&fs.ModeSymlink == 0 {
			return
		}
		if target, err := filepath.EvalSymlinks(path); err == nil {
			targets = append(append(targets, target), linksOn(path)...)
		}
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil && target != dir {
		return append(linksOn(dir), target)
	}
	Walk(dir, add)
	return targets
}

// linksOn returns every link on the way to what an absolute path leads to, which must exist.
func linksOn(path string) []string {
	parent := filepath.Dir(path)
	if parent == path {
		return nil
	}
	links := linksOn(parent)
	realParent, _ := filepath.EvalSymlinks(parent) // It exists.
	path = filepath.Join(realParent, filepath.Base(path))
	target, err := os.Readlink(path)
	if _, loopErr := os.Stat(path); err != nil || loopErr != nil {
		return links
	}
	if next := util.Abs(realParent, target); !util.Within(path, next) {
		links = append(links, linksOn(next)...)
	}
	return append(links, path)
}
