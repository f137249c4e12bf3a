package gitrepo

import (
	"path"
	"path/filepath"

	"github.com/terragrunt/terragrunt/util"
)

// Place is where a folder lies in a work tree, whatever links have led to it.
type Place struct {
	// Top is the top of the work tree, spelled as in the folder's own path if it is on that.
	Top string
	// Inside is the folder's path from Top, with forward slashes.
	Inside string
	dir    string
}

// PlaceOf finds an absolute folder's work tree as git does, after resolving links, or else as Root does. A folder that
// is in none is its own Top.
func PlaceOf(dir string) (place Place, found bool) {
	written, found := Root(dir)
	if realDir, err := filepath.EvalSymlinks(dir); err == nil && realDir != dir {
		if top, ok := Root(realDir); ok {
			place = Place{top, util.Rel(top, realDir), dir}
			if resolved, _ := filepath.EvalSymlinks(written); found && resolved == top {
				place.Top = written
			}
			return place, true
		}
	}
	if !found {
		written = dir
	}
	return Place{written, util.Rel(written, dir), dir}, found
}

// Name returns the path from Top of an absolute path in or near the folder.
func (p Place) Name(absolute string) string {
	if !util.Within(p.dir, absolute) && util.Within(p.Top, absolute) {
		return util.Rel(p.Top, absolute)
	}
	return path.Join(p.Inside, util.Rel(p.dir, absolute))
}

// Holds reports whether a path from Top lies at or below the folder.
func (p Place) Holds(name string) bool {
	return util.Within(filepath.Join(p.Top, p.Inside), filepath.Join(p.Top, name))
}

// Around returns the innermost folder that holds dir and all these paths. Outside git it stands for a work tree's top.
func Around(dir string, paths ...string) string {
	for _, path := range paths {
		for !util.Within(dir, path) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
	return dir
}
