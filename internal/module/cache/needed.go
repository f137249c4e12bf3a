package cache

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/util"
)

// isNewVersion reports whether a fetch brings code that may need an init. A unit without a source is its own, but an
// edit to its configuration makes no new version.
func (s *syncer) isNewVersion() bool {
	return s.Update || s.saved.Version != s.version() || !util.IsDir(s.Place.Run) ||
		s.hasLocalChanges(func(name string) bool { return !s.Sourceless || tfcode.IsCodeFile(name) })
}

// hasLocalChanges reports whether a local source has changed in a file that counts. What Terraform writes never does.
func (s *syncer) hasLocalChanges(counts func(name string) bool) bool {
	if s.localDir == "" {
		return false
	}
	before, now := s.saved.Module, s.current.Module
	if s.Sourceless {
		before, now = s.saved.Unit, s.current.Unit
	}
	isCode := func(name string, n node) bool {
		origin, target := filepath.Join(s.localDir, name), filepath.Join(s.Place.Root, name)
		return !n.Mode.IsDir() && counts(name) && !s.isTerraforms(origin) && !s.isTerraforms(target)
	}
	for name, n := range now {
		if old := before[name]; (old.digest() != n.digest() || old.Mode != n.Mode) && isCode(name, n) {
			return true
		}
	}
	for name, n := range before {
		if _, ok := now[name]; !ok && isCode(name, n) {
			return true
		}
	}
	return false
}

// isTerraforms reports whether a file is of a kind that Terraform writes.
func (s *syncer) isTerraforms(file string) bool {
	return filepath.Base(file) == lockFileName || s.guard.kindOf(file) != ordinary
}

// lostCode returns the code files that we copied into the run folder, if none of them is left.
func (s *syncer) lostCode() []string {
	var lost []string
	for name, c := range s.saved.Copies {
		isRemovedByFetch := c.Content.Sum == "" && slices.Equal(c.By, []Editor{fetchHooks})
		if !tfcode.IsCodeFile(name) || c.Of == "" || isRemovedByFetch || path.Dir(name) != cmp.Or(s.Source.Subdir, ".") {
			continue
		}
		if file := below(s.Place.Root, name); util.IsFile(file) || fsread.IsLink(file) {
			return nil
		}
		if !c.Outdated {
			lost = append(lost, name)
		}
	}
	return lost
}

// hasLeftUnit reports whether a file of code or settings has been taken out of the unit. Hooks may have read it, or it
// may have covered one that they had written or deleted.
func (s *syncer) hasLeftUnit() bool {
	for name := range s.saved.Unit {
		if _, isThere := s.current.Unit[name]; !isThere && (tfcode.IsCodeFile(path.Base(name)) || isSettings(name)) {
			return true
		}
	}
	return false
}

func isSettings(name string) bool {
	return path.Ext(strings.TrimSuffix(name, ".json")) == ".hcl" || tfcode.IsVarFile(name)
}

// concernsInitHooks reports whether those have to run again now that a copy has been replaced. A file of settings
// counts only if it is new, or if an editor had changed it.
func (s *syncer) concernsInitHooks(name string, old copied) bool {
	return (old.By != nil || old.Of == "" || !isSettings(name)) && !s.isTerraforms(below(s.Place.Root, name))
}
