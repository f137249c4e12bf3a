// Package discovery finds the units and stacks below a folder. It evaluates nothing.
package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/fswalk"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/util"
)

// CheckoutPrefix starts the name of a temporary checkout, which is not searched even if it lies in the tree.
const CheckoutPrefix = ".terragrunt-checkout-"

// Walker says what to look for, and where not to.
type Walker struct {
	// ConfigName, if not empty, is a name of units' files that goes before the usual ones.
	ConfigName string
	// DataDir is TF_DATA_DIR and DownloadDir the absolute download folder. Either may be empty.
	DataDir, DownloadDir string
	// FollowLinks searches links to folders too. What lies behind one is found under the link's path.
	FollowLinks bool
}

// Found holds absolute paths, each list sorted by folder.
type Found struct {
	// Units and Stacks are configuration files.
	Units, Stacks []string
	// Obsolete are the files that hold a configuration in the format before Terragrunt 0.19.
	Obsolete []string
}

// Walk searches root and all below it, but not Terraform's and git's own folders or caches. A folder that
// cannot be read is an error, since it may hold units.
func (w Walker) Walk(root string) (Found, error) {
	if !util.IsDir(root) {
		return Found{}, fmt.Errorf("there is no folder %s", root)
	}
	var found Found
	if err := w.visit(&fswalk.Search{FollowLinks: w.FollowLinks}, root, root, &found); err != nil {
		return Found{}, err
	}
	for _, files := range [][]string{found.Units, found.Stacks, found.Obsolete} {
		slices.SortFunc(files, func(a, b string) int {
			return cmp.Compare(a[:len(a)-len(filepath.Base(a))-1], b[:len(b)-len(filepath.Base(b))-1])
		})
	}
	return found, nil
}

func (w Walker) visit(search *fswalk.Search, root, dir string, found *Found) error {
	entries, err := search.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("cannot look for units: %w; make it readable, or move it out of the working folder", err)
	} else if err != nil {
		return err
	}
	// A configuration's download_dir may put one anywhere.
	if dir != root && cache.IsRoot(dir, entries) {
		return nil
	}
	file := func(name string) string {
		if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name && !entry.IsDir() }) {
			return ""
		}
		return filepath.Join(dir, name)
	}
	unit, stack := cmp.Or(file(w.ConfigName), file(eval.JSONUnitFile), file(eval.UnitFile)), file(eval.StackFile)
	switch {
	case unit != "" && stack != "":
		return fmt.Errorf("%s has both %s and %s; a folder is a unit or a stack, so move one of them",
			dir, filepath.Base(unit), eval.StackFile)
	case unit != "":
		found.Units = append(found.Units, unit)
	case stack != "":
		found.Stacks = append(found.Stacks, stack)
	case file(obsoleteFile) != "" && IsObsolete(dir):
		found.Obsolete = append(found.Obsolete, file(obsoleteFile))
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if below := filepath.Join(dir, entry.Name()); !w.skips(below) {
			if err := w.visit(search, root, below, found); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w Walker) skips(dir string) bool {
	name, dataDir := filepath.Base(dir), filepath.Clean(w.DataDir)
	return slices.Contains([]string{".git", ".terraform", cache.DirName, cache.SetAsideDirName, dataDir}, name) ||
		dir == w.DownloadDir || dir == dataDir || strings.HasPrefix(name, CheckoutPrefix)
}

const obsoleteFile = "terraform.tfvars"

// The old format need not parse as today's HCL.
var obsoleteBlock = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\x{feff}?\s*"?terragrunt"?\s*(=\s*)?\{`)
})

// IsObsolete reports whether a folder has a configuration in the format before Terragrunt 0.19.
func IsObsolete(dir string) bool {
	path := filepath.Join(dir, obsoleteFile)
	if !util.IsFile(path) {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && obsoleteBlock().Match(text)
}

// ObsoleteError says what to do about such a folder.
func ObsoleteError(dir string) error {
	return fmt.Errorf("%s holds a configuration in the format before Terragrunt 0.19; "+
		"move the content of its terragrunt block to %s, and its variables into inputs",
		filepath.Join(dir, obsoleteFile), eval.UnitFile)
}
