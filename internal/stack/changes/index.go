package changes

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
)

// index looks up changed files by their paths from the top of the repository.
type index struct {
	kinds map[string]gitrepo.Kind
	// below has, for every folder, the changed files at any depth in it.
	below map[string][]string
}

func newIndex(changes []gitrepo.Change) index {
	x := index{kinds: map[string]gitrepo.Kind{}, below: map[string][]string{}}
	for _, change := range changes {
		x.kinds[change.Path] = change.Kind
		for dir := change.Path; dir != "."; {
			dir = path.Dir(dir)
			x.below[dir] = append(x.below[dir], change.Path)
		}
	}
	return x
}

// touching returns the changed files that a manifest has. name gives an absolute path's name in the repository.
func (x index) touching(m manifest.Manifest, name func(string) string) []string {
	var files []string
	for _, input := range m.Paths() {
		// A folder that git itself reports as changed is a link or a submodule.
		for file := name(input); file != "." && file != "/"; file = path.Dir(file) {
			if x.kinds[file] != "" {
				files = append(files, file)
			}
		}
	}
	for _, dir := range m.Dirs {
		files = append(files, x.below[name(dir)]...)
	}
	for _, glob := range m.Globs {
		base, pattern := doublestar.SplitPattern(glob)
		dir := name(filepath.FromSlash(base))
		for _, file := range x.below[dir] {
			if doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(file, dir+"/")) {
				files = append(files, file)
			}
		}
	}
	return files
}
