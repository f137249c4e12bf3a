package load

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/util"
)

// Terraform selects a workspace for one data folder, but a unit has one for each of its sources and paths. The
// functions here keep a unit with a Place from using a selection that the user has since changed in another.

const selectAgain = "say which one it uses here with `terragrunt run -- workspace select NAME`, or set TF_WORKSPACE"

// NoteSelection follows a command that has selected a workspace. It tells the unit's former data folders of that.
func (u *Unit) NoteSelection(dataDir string) error {
	err := fswrite.RemoveIfExists(filepath.Join(dataDir, cache.LaterSelectionName))
	for _, former := range u.Formers() {
		if then := u.FormerDataDir(former, dataDir); !former.IsOthers && then != dataDir {
			note := filepath.Join(then, cache.LaterSelectionName)
			err = errors.Join(err, util.WriteFile(note, []byte(Workspace(nil, dataDir)), 0o644))
		}
	}
	return err
}

// comingWorkspace returns the workspace that a command will use once the run folder is set up. That may bring the
// selection of the configured source, or of a former one.
func (u *Unit) comingWorkspace(command string) string {
	arguments := u.Arguments()
	dataDir := arguments.DataDir(command)
	dirs := []string{dataDir}
	if u.place.Configured != "" {
		dirs = append(dirs, u.FormerDataDir(cache.Former{Run: u.place.Configured, UnitDir: u.Dir}, dataDir))
	}
	for _, former := range u.Formers() {
		if !former.IsOthers && initrecord.Read(dataDir).UnitDir == "" {
			dirs = append(dirs, u.FormerDataDir(former, dataDir))
		}
	}
	hasSelection := func(dir string) bool { return util.IsFile(filepath.Join(dir, SelectionFile)) }
	return Workspace(arguments.Env(command), dirs[max(0, slices.IndexFunc(dirs, hasSelection))])
}

// CheckSelection returns an error if the user may mean another workspace than the one that a command would use: one
// that was selected later under another source, or in another data folder for the same state.
func (u *Unit) CheckSelection(ctx context.Context, command string) error {
	arguments := u.Arguments()
	if arguments.Env(command)["TF_WORKSPACE"] != "" || len(u.WorkspaceHooks()) > 0 {
		return nil
	}
	dataDir := arguments.DataDir(command)
	later, _ := fsread.File(filepath.Join(dataDir, cache.LaterSelectionName)) // Most folders have none.
	if len(later) > 0 && string(later) != Workspace(nil, dataDir) {
		return fmt.Errorf("%s has the workspace %s selected, but %s was selected later, under another source; %s",
			u.Dir, Workspace(nil, dataDir), later, selectAgain)
	}
	for _, other := range u.otherDataDirs(dataDir) {
		selected := Workspace(nil, other)
		// Two links to one folder may have states of their own.
		if selected != "default" && !util.IsFile(filepath.Join(dataDir, SelectionFile)) && !u.isKnownEmpty(ctx, selected) {
			return fmt.Errorf("%s has no workspace selected here, but may have a state in %s, which is selected in %s; %s",
				u.Dir, selected, other, selectAgain)
		}
	}
	return nil
}

// otherDataDirs returns the data folders, besides its own, in which the user may have selected the unit's workspace.
func (u *Unit) otherDataDirs(dataDir string) []string {
	var dirs []string
	for _, alias := range u.aliases() {
		dirs = append(dirs, u.FormerDataDir(alias, dataDir))
	}
	if shared := u.Session.Env["TF_DATA_DIR"]; filepath.IsAbs(shared) {
		dirs = append(dirs, shared)
	}
	return dirs
}

// aliases returns the run folders that the unit's own folder has under other paths, and in its usual cache.
func (u *Unit) aliases() []cache.Former {
	aliases := slices.DeleteFunc(u.FormerPaths(), func(former cache.Former) bool {
		realDir, _ := filepath.EvalSymlinks(former.UnitDir) // A folder that is gone is no alias.
		return !former.IsOthers || realDir != u.realDir()
	})
	for _, home := range u.place.Homes {
		if home != u.place.Configured {
			aliases = append(aliases, cache.Former{Run: home, UnitDir: u.realDir()})
		}
	}
	if usual := u.InCache(); usual.DownloadDir != filepath.Join(u.Dir, cache.DirName) {
		usual.DownloadDir = filepath.Join(u.Dir, cache.DirName)
		aliases = append(aliases, slices.DeleteFunc(usual.Formers(), func(f cache.Former) bool { return f.IsOthers })...)
	}
	return aliases
}
