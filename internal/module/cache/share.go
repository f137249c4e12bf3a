package cache

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/util"
)

// firstWithState returns the first of dirs that has local state, or "".
func firstWithState(dirs, statePaths []string) string {
	for _, dir := range dirs {
		if len(statesIn(dir, statePaths)) > 0 {
			return dir
		}
	}
	return ""
}

// shareState lets a run folder without local state use that of its home: the states, the workspaces and the selection
// of one become links. Terraform writes and locks a state through a link, so there is never a second copy.
func (s *syncer) shareState() error {
	if len(s.Homes) == 0 {
		return nil
	}
	run, home := s.Place.Run, firstWithState(s.Homes, s.StatePaths)
	selection := filepath.Join(cmp.Or(s.DataDir, dataDirName), selectionName)
	names := append(stateNames(cmp.Or(home, run), s.StatePaths), selection)
	names = slices.DeleteFunc(names, func(name string) bool { return !filepath.IsLocal(name) })
	for _, name := range names {
		// A link is left over once the home's cache has been deleted.
		file := filepath.Join(run, name)
		if fsread.IsLink(file) && !exists(file) && s.current.Unit[filepath.ToSlash(name)].Link == "" {
			if err := os.Remove(file); err != nil {
				return err
			}
		}
	}
	sharesState := home != "" && !s.hasOwnState(home)
	if !sharesState && (s.SelectsWith == "" || !filepath.IsLocal(selection) || len(statesIn(run, s.StatePaths)) > 0) {
		return nil
	} else if !sharesState {
		home, names = s.SelectsWith, []string{selection}
	}
	for _, name := range names {
		file, shared := filepath.Join(run, name), filepath.Join(home, name)
		isAwaited := name == selection && home == s.SelectsWith && s.MaySelect
		if !exists(shared) && !isAwaited || realPath(file) == realPath(shared) || name == selection && exists(file) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(shared), 0o755); err != nil {
			return err
		}
		if err := link(shared, file); err != nil {
			return fmt.Errorf("using the local state in %s: %w", home, err)
		}
	}
	if !sharesState {
		return nil
	}
	return s.copyBackendRecord(home)
}

// copyBackendRecord tells Terraform that the shared states belong to the home's backend. A first init would take them
// for states from before there was a backend, and ask to migrate them.
func (s *syncer) copyBackendRecord(home string) error {
	name := filepath.Join(cmp.Or(s.DataDir, dataDirName), stateName)
	from, to := filepath.Join(home, name), filepath.Join(s.Place.Run, name)
	if !filepath.IsLocal(name) || !util.IsFile(from) || exists(to) {
		return nil
	}
	record, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return util.WriteFile(to, record, 0o600)
}

// hasOwnState reports whether the run folder has a state that is neither a link nor a copy of the unit's file
// which the home has caught up with.
func (s *syncer) hasOwnState(home string) bool {
	for name, file := range statesIn(s.Place.Run, s.StatePaths) {
		if realPath(file) != filepath.Join(realPath(s.Place.Run), name) {
			continue
		}
		isAhead, _ := isNewerState(file, filepath.Join(home, name)) // The home keeps a state of another lineage too.
		if isAhead || !holds(file, s.current.Unit[filepath.ToSlash(name)].Content.Sum) {
			return true
		}
	}
	return false
}

// link replaces a file or an empty folder by a link to target. It is relative, so that the checkout can move.
func link(target, file string) error {
	dir := filepath.Dir(file)
	if err := cmp.Or(os.MkdirAll(dir, 0o755), fswrite.RemoveIfExists(file)); err != nil {
		return err
	}
	return os.Symlink(filepath.FromSlash(util.Rel(realPath(dir), realPath(target))), file)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
