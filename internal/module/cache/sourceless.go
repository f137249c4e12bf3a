package cache

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/util"
)

// SourcelessRequest describes a unit without a source.
type SourcelessRequest struct {
	UnitDir string
	Place   Place
	// StatePaths are the local backend's path and workspace_dir as configured.
	StatePaths []string
	// NamedPaths returns those that a local backend has in remote_state or in any code, written or generated. It is
	// called only if the unit's folder has a state, and may be nil.
	NamedPaths func() []string
	// AlwaysReconfigures says that every init gets -reconfigure, and so disregards the backend that the last one had.
	AlwaysReconfigures bool
	// DataDir is TF_DATA_DIR, if set.
	DataDir string
	// SetsWorkspace says that TF_WORKSPACE is set.
	SetsWorkspace bool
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
	if inCache, err = req.choose(); err != nil || inCache != req.Legacy || req.SetsWorkspace {
		return inCache, err
	}
	// Terragrunt would run in the other place, where the user may have selected the workspace that is meant.
	own := filepath.Join(req.dataDirOf(req.UnitDir), selectionName)
	cached := filepath.Join(req.dataDirOf(req.Place.Run), selectionName)
	one, ownErr := fsread.File(own)
	other, cachedErr := fsread.File(cached)
	if cmp.Or(ownErr, cachedErr) == nil && !bytes.Equal(one, other) {
		return false, fmt.Errorf("%s selects the workspace %s, and %s selects %s; delete the one that is not in use, "+
			"or set TF_WORKSPACE", own, one, cached, other)
	}
	return inCache, nil
}

func (req SourcelessRequest) choose() (inCache bool, err error) {
	inUnit, cached := req.statesIn(req.UnitDir), req.statesIn(req.Place.Run)
	var named []string
	if len(inUnit) > 0 && req.NamedPaths != nil {
		named = req.NamedPaths()
	}
	hasOtherStates := false
	for name := range inUnit {
		if req.isNoReasonToMove(name, named) {
			delete(inUnit, name)
			delete(cached, name)
			hasOtherStates = true
		}
	}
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
	// A first init in the unit's folder would take those for states to migrate, and empty them.
	if util.IsDir(req.Place.Root) || hasOtherStates && req.recordIn(req.UnitDir).Backend == nil {
		return true, nil
	}
	return !req.Legacy && !util.IsDir(filepath.Join(req.UnitDir, dataDirName)), nil
}

// isNoReasonToMove reports whether a state in the unit's folder says nothing of where the unit runs. That is so if the
// backend names it by an absolute path, or if only the cache has a backend, and that has no use for the file, as for
// one from `state pull`. named are the NamedPaths.
func (req SourcelessRequest) isNoReasonToMove(name string, named []string) bool {
	file := filepath.Join(req.UnitDir, name)
	namesIt := func(path string) bool {
		return filepath.IsAbs(path) && (fsread.IsSame(path, file) ||
			name != stateName && fsread.IsSame(path, filepath.Dir(filepath.Dir(file))))
	}
	if slices.ContainsFunc(named, namesIt) {
		return true
	}
	record := req.recordIn(req.Place.Run)
	if path, _ := record.localBackend(); slices.Contains(named, name) && (namesIt(path) || req.AlwaysReconfigures) {
		// The backend has gone over to this file, and there is nothing to migrate.
		return false
	}
	return name == stateName && record.keepsStateElsewhere(req.Place.Run) && req.recordIn(req.UnitDir).Backend == nil
}

// statesIn is the function of that name, with the backend that the unit's own data folder records.
func (req SourcelessRequest) statesIn(dir string) map[string]string {
	return statesIn(dir, slices.Concat(req.StatePaths, req.recordIn(dir).localBackendPaths()))
}

// recordIn returns the record of the backend that a Terraform which ran in dir has set up.
func (req SourcelessRequest) recordIn(dir string) stateFile {
	return backendRecord(req.dataDirOf(dir))
}

func (req SourcelessRequest) dataDirOf(dir string) string {
	return util.Abs(dir, cmp.Or(req.DataDir, dataDirName))
}

// hasWorkspace reports whether a Terraform that ran in dir has selected a workspace, or made a local one.
func (req SourcelessRequest) hasWorkspace(dir string) bool {
	workspaces, _ := os.ReadDir(filepath.Join(dir, workspacesDirName)) // Most units have none.
	return len(workspaces) > 0 || util.IsFile(filepath.Join(req.dataDirOf(dir), selectionName))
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
	recorded := backendRecord(filepath.Join(dir, dataDirName)).localBackendPaths()
	return slices.Concat([]string{stateName, workspacesDirName}, statePaths, recorded)
}

// statesIn finds the states of all workspaces that depend on Terraform running in dir, by their relative paths.
func statesIn(dir string, statePaths []string) map[string]string {
	return statesAt(dir, stateNames(dir, statePaths))
}

// UsualStates returns the files of the states that lie at Terraform's default paths in dir.
func UsualStates(dir string) []string {
	return slices.Sorted(maps.Values(statesAt(dir, []string{stateName, workspacesDirName})))
}

// statesAt is statesIn for just these paths.
func statesAt(dir string, paths []string) map[string]string {
	states := map[string]string{}
	add := func(name string) {
		if file := filepath.Join(dir, name); hasContent(file) {
			states[filepath.Clean(name)] = file
		}
	}
	for _, path := range paths {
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
