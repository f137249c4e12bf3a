package cache

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/util"
)

// SourcelessRequest describes a unit without a source.
type SourcelessRequest struct {
	UnitDir string
	Place   Place
	// StatePaths are the local backend's path and workspace_dir as configured.
	StatePaths []string
	// DataDir is TF_DATA_DIR, if set.
	DataDir string
	// Homes is as in SyncRequest.
	Homes []string
	// LeavesFolder reports whether the unit's code or arguments reach outside its folder, or have done so. It is called
	// only if no state or workspace decides, and may be nil.
	LeavesFolder func() bool
	// Legacy is set for an invocation in the style of Terragrunt 0.67, which runs such a unit in its own folder.
	Legacy bool
}

// ChooseSourceless decides whether a unit without a source runs in the cache or in its own folder.
// Above all it follows the local state, and then the workspaces.
func ChooseSourceless(req SourcelessRequest) (inCache bool, err error) {
	inUnit, cached := statesIn(req.UnitDir, req.StatePaths), statesIn(req.Place.Run, req.StatePaths)
	if len(inUnit)+len(cached) > 0 {
		return cacheIsAhead(inUnit, cached)
	}
	if firstWithState(req.Homes, req.StatePaths) != "" {
		return true, nil
	}
	if inCache := req.hasWorkspace(req.Place.Run); inCache != req.hasWorkspace(req.UnitDir) {
		return inCache, nil
	}
	if req.LeavesFolder != nil && req.LeavesFolder() {
		return false, nil
	}
	if util.IsDir(req.Place.Root) {
		return true, nil
	}
	return !req.Legacy && !util.IsDir(filepath.Join(req.UnitDir, dataDirName)), nil
}

// hasWorkspace reports whether a Terraform that ran in dir has selected a workspace, or made a local one.
func (req SourcelessRequest) hasWorkspace(dir string) bool {
	workspaces, _ := os.ReadDir(filepath.Join(dir, workspacesDirName)) // Most units have none.
	return len(workspaces) > 0 || util.IsFile(filepath.Join(util.Abs(dir, cmp.Or(req.DataDir, dataDirName)),
		selectionName))
}

// cacheIsAhead reports whether the cache has any state that the unit folder lacks. If each side has one, the cache
// is still right, because Sync brings the unit's newer states there.
func cacheIsAhead(inUnit, cached map[string]string) (bool, error) {
	isAhead := false
	for _, name := range slices.Sorted(maps.Keys(cached)) {
		own, inBoth := inUnit[name]
		if !inBoth {
			isAhead = true
			continue
		}
		isNewer, err := isNewerState(cached[name], own)
		if errors.Is(err, errOtherLineage) {
			err = fmt.Errorf("%w; move away the one that is not in use", err)
		}
		if err != nil {
			return false, err
		}
		isAhead = isAhead || isNewer
	}
	return isAhead, nil
}

// stateNames returns the paths, of states and of folders of workspaces, that a Terraform which runs in dir may use.
func stateNames(dir string, statePaths []string) []string {
	recorded := recordedStatePaths(filepath.Join(dir, dataDirName))
	return slices.Concat([]string{stateName, workspacesDirName}, statePaths, recorded)
}

// statesIn finds the states of all workspaces that depend on Terraform running in dir, by their relative paths.
func statesIn(dir string, statePaths []string) map[string]string {
	states := map[string]string{}
	add := func(name string) {
		if file := filepath.Join(dir, name); hasContent(file) {
			states[filepath.Clean(name)] = file
		}
	}
	for _, path := range stateNames(dir, statePaths) {
		if path == "" || filepath.IsAbs(path) {
			continue
		}
		add(path)
		workspaces, _ := os.ReadDir(filepath.Join(dir, path)) // Most paths are files, or missing.
		for _, workspace := range workspaces {
			add(filepath.Join(path, workspace.Name(), stateName))
		}
	}
	return states
}
