package unitstate

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/load"
)

// Terraform selects a workspace for one data folder, but a unit has one for each of its sources and paths. The
// functions here keep a unit with a Place from using a selection that the user has since changed in another.

const selectAgain = "say which one it uses here with `terragrunt run -- workspace select NAME`, or set TF_WORKSPACE"

// comingWorkspace returns the workspace that a command will use once the run folder is set up. That may bring the
// selection of the configured source, or of a former one.
func comingWorkspace(u *load.Unit, command string) string {
	arguments, history := u.Arguments(), u.History()
	env, dataDir := arguments.Env(command), arguments.DataDir(command)
	if configured := u.Located().Configured; configured != "" && !datadir.HasSelection(dataDir) {
		if home := history.DataDir(cache.Former{Run: configured, UnitDir: u.Dir}, dataDir); datadir.HasSelection(home) {
			return datadir.Workspace(env, home)
		}
	}
	formers := history.OwnDataDirs(history.Formers(), dataDir)
	if inherited := datadir.InheritableSelections(dataDir, formers); inherited != nil {
		return cmp.Or(env["TF_WORKSPACE"], inherited[0])
	}
	return datadir.Workspace(env, dataDir)
}

// MayInherit reports whether the first init in a unit's Place may yet bring another workspace, or typed backend
// settings, from a former run folder.
func MayInherit(u *load.Unit, command string) bool {
	arguments := u.Arguments()
	dataDir := arguments.DataDir(command)
	formers := u.History().OwnDataDirs(u.History().Formers(), dataDir)
	isNamed := func(workspace string) bool { return workspace != "default" }
	isTyped := func(dir string) bool { return datadir.TypedState(dir) != "" }
	if slices.ContainsFunc(formers, isTyped) && datadir.IsNew(dataDir) {
		return true
	}
	return arguments.Env(command)["TF_WORKSPACE"] == "" &&
		slices.ContainsFunc(datadir.InheritableSelections(dataDir, formers), isNamed)
}

// CheckSelection returns an error if the user may mean another workspace than the one that a command would use: one
// that was selected later under another source, or in another data folder for the same state.
func CheckSelection(ctx context.Context, u *load.Unit, command string) error {
	arguments := u.Arguments()
	if arguments.Env(command)["TF_WORKSPACE"] != "" || len(u.WorkspaceHooks()) > 0 {
		return nil
	}
	dataDir := arguments.DataDir(command)
	if later := datadir.LaterSelection(dataDir); later != "" && later != datadir.Selected(dataDir) {
		return fmt.Errorf("%s has the workspace %s selected, but %s was selected later, under another source; %s",
			u.Dir, datadir.Selected(dataDir), later, selectAgain)
	}
	for _, other := range otherDataDirs(u, dataDir) {
		selected := datadir.Selected(other)
		// Two links to one folder may have states of their own.
		if selected != "default" && !datadir.HasSelection(dataDir) && !isKnownEmpty(ctx, u, selected) {
			return fmt.Errorf("%s has no workspace selected here, but may have a state in %s, which is selected in %s; %s",
				u.Dir, selected, other, selectAgain)
		}
	}
	return nil
}

// otherDataDirs returns the data folders, besides its own, in which the user may have selected the unit's workspace.
func otherDataDirs(u *load.Unit, dataDir string) []string {
	var dirs []string
	for _, alias := range u.History().Aliases() {
		dirs = append(dirs, u.History().DataDir(alias, dataDir))
	}
	if shared := u.Session.Env["TF_DATA_DIR"]; filepath.IsAbs(shared) {
		dirs = append(dirs, shared)
	}
	// The variable may have been set for the dependent alone.
	if u.Purpose.AsDependency && u.Session.Env["TF_DATA_DIR"] != "" {
		dirs = append(dirs, load.Arguments{RunDir: u.Arguments().RunDir}.DataDir())
	}
	return dirs
}
