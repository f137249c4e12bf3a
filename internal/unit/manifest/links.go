package manifest

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terragrunt/terragrunt/internal/base/glob"
	"github.com/terragrunt/terragrunt/util"
)

// Links follows symbolic links, and searches each folder for them once. The zero value is ready, and it is safe for
// concurrent use.
type Links struct{ targets util.Memo[string, []string] }

// Follow adds to a manifest what its Files and Globs lead to, and what the links in its Dirs and in some more folders
// lead to, since copying follows them.
func (l *Links) Follow(m Manifest, more ...string) Manifest {
	for _, file := range m.Files {
		if target, err := filepath.EvalSymlinks(file); err == nil && target != file {
			m.Files = append(m.Files, target)
		}
	}
	for _, pattern := range m.Globs {
		base, rest := doublestar.SplitPattern(pattern)
		if target, err := filepath.EvalSymlinks(base); err == nil && target != filepath.FromSlash(base) {
			// The link itself counts too.
			m.Globs, m.Files = append(m.Globs, glob.Join(target, rest)), append(m.Files, filepath.FromSlash(base))
		}
	}
	searched := slices.Concat(m.Dirs, more)
	for i := 0; i < len(searched); i++ {
		targets, _ := l.targets.Do(searched[i], func() ([]string, error) { return linkTargets(searched[i]), nil })
		for _, target := range targets {
			switch {
			case !util.IsDir(target):
				m.Files = append(m.Files, target)
			case !slices.Contains(searched, target):
				searched, m.Dirs = append(searched, target), append(m.Dirs, target)
			}
		}
	}
	return m
}

// linkTargets returns the folder's real path if that is another, and otherwise what the links in it lead to.
func linkTargets(dir string) []string {
	var targets []string
	add := func(path string, entry fs.DirEntry) {
		if entry.Type()&fs.ModeSymlink == 0 {
			return
		}
		if target, err := filepath.EvalSymlinks(path); err == nil {
			targets = append(targets, target)
		}
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil && target != dir {
		return []string{target}
	}
	Walk(dir, add)
	return targets
}
