package cache

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/inode"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/util"
)

// owner says whose cache a folder is, which its hashed name does not.
type owner struct {
	FormatVersion int    `json:"format_version"`
	UnitDir       string `json:"unit_dir"`
	DownloadDir   string `json:"download_dir"`
	// RealDir is where UnitDir led then.
	RealDir string `json:"real_dir,omitempty"`
	// Inode is that of the unit's folder then, or 0. A folder keeps it when it is renamed, and a copy has another.
	Inode uint64 `json:"inode,omitempty"`
	// RunFolders are the subfolders in which the unit has run, slash-separated.
	RunFolders []string `json:"run_folders"`
}

// loadOwner returns the zero owner if root has no record that this release can read.
func loadOwner(root string) owner {
	var o owner
	data, err := fsread.File(filepath.Join(root, ownerRecordName))
	if err != nil || json.Unmarshal(data, &o) != nil || o.FormatVersion != recordFormat {
		return owner{}
	}
	return o
}

// noteOwner records the unit and its run folder. It comes before the copy, which removes the signs of earlier ones.
func (s *syncer) noteOwner() error {
	o, run := loadOwner(s.Place.Root), util.Rel(s.Place.Root, s.Place.Run)
	if o.UnitDir == s.UnitDir && slices.Contains(o.RunFolders, run) {
		return nil
	}
	folders := append(o.runFolders(s.Place.Root), run)
	slices.Sort(folders)
	data, err := json.Marshal(owner{
		FormatVersion: recordFormat, UnitDir: s.UnitDir, DownloadDir: s.DownloadDir, RealDir: realPath(s.UnitDir),
		Inode: inodeOf(s.UnitDir), RunFolders: slices.Compact(folders),
	})
	if err != nil {
		return err
	}
	return util.WriteFile(filepath.Join(s.Place.Root, ownerRecordName), data, 0o644)
}

// runFolders returns the recorded ones. In a cache without the record it looks for what a run leaves behind, since a
// state that lies anywhere else is an example that came with the source.
func (o owner) runFolders(root string) []string {
	if o.RunFolders != nil {
		return o.RunFolders
	}
	has := func(dir, name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	isCleaned := !has(root, syncRecordName) && !has(root, foreignVersionName)
	var folders []string
	_ = filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // What cannot be read shows nothing.
		}
		if dir != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == workspacesDirName) {
			return filepath.SkipDir
		}
		if has(dir, dataDirName) || has(dir, unitManifestName) && !has(filepath.Dir(dir), unitManifestName) ||
			isCleaned && len(statesIn(dir, nil)) > 0 && !tfcode.HasCode(dir) {
			folders = append(folders, util.Rel(root, dir))
		}
		return nil
	})
	return folders
}

// Unit is a unit and the folder in which it runs now. Its folders are absolute.
type Unit struct {
	Dir, DownloadDir string
	Place            Place
	// OtherDownloadDirs are those in which it may have run besides.
	OtherDownloadDirs []string
	// ConfigName is the name of its configuration file, or "" if that does not matter.
	ConfigName string
	// StatePaths are the local backend's path and workspace_dir as configured.
	StatePaths []string
	// DataDir is TF_DATA_DIR, if set.
	DataDir string
	// ModuleDir is the folder of a local module, or "".
	ModuleDir string
	// ExcludesFiles says that exclude_from_copy may keep a state in the unit's folder out of the cache.
	ExcludesFiles bool
	// OutputsCount says that a state with outputs alone is not to be left behind either.
	OutputsCount bool
}

// dataDirOf returns the data folder inside a folder in which the unit has run.
func (u Unit) dataDirOf(dir string) string {
	if u.DataDir == "" || filepath.IsAbs(u.DataDir) {
		return filepath.Join(dir, dataDirName)
	}
	return filepath.Join(dir, u.DataDir)
}

// statePathsIn returns the StatePaths, and those of the backend that the unit last had in a run folder.
func (u Unit) statePathsIn(dir string) []string {
	if dataDir := u.dataDirOf(dir); dataDir != filepath.Join(dir, dataDirName) {
		return slices.Concat(u.StatePaths, backendRecord(dataDir).localBackendPaths())
	}
	return u.StatePaths // The usual data folder is always looked into.
}

func (u Unit) statesIn(dir string) map[string]string { return statesIn(dir, u.statePathsIn(dir)) }

// HasLocalState reports whether the folder in which the unit runs now has a state, in any workspace.
func (u Unit) HasLocalState() bool { return len(u.statesIn(u.Place.Run)) > 0 }

// HasOwnState is HasLocalState for a state that is more than an untouched copy of one in a former run folder.
func (u Unit) HasOwnState(formers []Former) bool {
	for name, file := range u.statesIn(u.Place.Run) {
		isOrigin := func(former Former) bool { return isSameState(file, filepath.Join(former.Run, name)) }
		if !slices.ContainsFunc(formers, isOrigin) {
			return true
		}
	}
	return false
}

// Former is another folder, in a unit's cache, in which Terraform has run: under another source or subfolder, or
// before the unit folder had its present path.
type Former struct {
	Run string
	// UnitDir is the path that the unit had then, or "" if nothing tells.
	UnitDir string
	// IsOthers says that UnitDir is another folder that still exists, of which the unit is a copy or an alias.
	IsOthers bool
	// SharesState says that the unit is a link to UnitDir, and so would use a local state that lay in the right folder.
	SharesState bool
}

// Formers returns the unit's former run folders. In a download folder that units share, it finds only those from
// the unit's present path. Of those that are Elsewhere, it has the ones with local states: download folders may keep a
// unit's backends apart on purpose.
func (u Unit) Formers() []Former {
	return append(u.inDownloadDir(), slices.DeleteFunc(u.Elsewhere(), func(former Former) bool {
		return len(u.statesIn(former.Run)) == 0
	})...)
}

// Elsewhere returns the unit's run folders in its OtherDownloadDirs.
func (u Unit) Elsewhere() []Former {
	var formers []Former
	for _, u.DownloadDir = range u.OtherDownloadDirs {
		formers = append(formers, u.inDownloadDir()...)
	}
	return formers
}

func (u Unit) inDownloadDir() []Former {
	parents := []string{filepath.Join(u.DownloadDir, hashName(filepath.ToSlash(u.Dir)))}
	if util.Within(u.Dir, u.DownloadDir) {
		parents = hashedFolders(u.DownloadDir)
	}
	var formers []Former
	for _, parent := range parents {
		for _, root := range hashedFolders(parent) {
			o := loadOwner(root)
			unitDir, isOurs := u.pathThen(root, o)
			for _, folder := range o.runFolders(root) {
				if run := filepath.Join(root, folder); isOurs && run != u.Place.Run {
					formers = append(formers, Former{Run: run, UnitDir: unitDir, IsOthers: u.isOthers(unitDir, root, o)})
				}
			}
		}
	}
	return formers
}

// HasOtherPaths reports whether some of the unit's Formers may be from another path. It costs less than they do.
func (u Unit) HasOtherPaths() bool {
	return util.Within(u.Dir, u.DownloadDir) && slices.ContainsFunc(hashedFolders(u.DownloadDir), func(dir string) bool {
		return !slices.Contains(unitNames(u.Dir), filepath.Base(dir))
	})
}

// OwnFolder returns the unit's own folder as a Former, if Terraform has left a backend, a workspace or a state there
// although the unit now runs elsewhere.
func (u Unit) OwnFolder() []Former {
	has := func(name string) bool { return util.IsFile(filepath.Join(u.dataDirOf(u.Dir), name)) }
	isThere := func(path string) bool { return !filepath.IsAbs(path) && exists(filepath.Join(u.Dir, path)) }
	mayBeLeftOut := func() bool {
		isLacking := func(name string) bool { return !exists(filepath.Join(u.Place.Run, name)) }
		return u.ExcludesFiles && len(u.StatePaths) == 0 &&
			slices.ContainsFunc(slices.Collect(maps.Keys(statesIn(u.Dir, nil))), isLacking)
	}
	if u.Place.Run == u.Dir ||
		!has(stateName) && !has(selectionName) && !slices.ContainsFunc(u.StatePaths, isThere) && !mayBeLeftOut() {
		return nil
	}
	return []Former{{Run: u.Dir, UnitDir: u.Dir}}
}

// pathThen returns the path of the unit that a cache folder was made for. It reports false if that unit merely shares
// the download folder.
func (u Unit) pathThen(root string, o owner) (unitDir string, isOurs bool) {
	isNamed := func(dir string) bool { return slices.Contains(unitNames(dir), filepath.Base(filepath.Dir(root))) }
	switch {
	case isNamed(u.Dir):
		return u.Dir, true
	case o.UnitDir != "":
		return o.UnitDir, util.Rel(o.UnitDir, o.DownloadDir) == util.Rel(u.Dir, u.DownloadDir)
	case u.DownloadDir != filepath.Join(u.Dir, DirName):
		return "", false
	}
	// An earlier release made it. Its name confirms a path that its manifests give, or one that is close to the unit's.
	candidates := []string{realPath(u.Dir)}
	for _, manifest := range []string{sourceManifestName, unitManifestName} {
		for _, file := range readManifest(filepath.Join(root, manifest)) {
			dir, _, _ := strings.Cut(file, string(filepath.Separator)+DirName)
			candidates = append(candidates, dir)
		}
	}
	for dir := u.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		neighbours, _ := os.ReadDir(filepath.Dir(dir)) // What cannot be listed gives no candidate.
		for _, neighbour := range neighbours {
			candidates = append(candidates, filepath.Join(filepath.Dir(dir), neighbour.Name(), util.Rel(dir, u.Dir)))
		}
	}
	if i := slices.IndexFunc(candidates, isNamed); i >= 0 {
		return candidates[i], true
	}
	return "", true
}

// isOthers reports whether a cache folder was made for another path, at which the same folder still has it. A new unit
// or a link that has taken that path does not count.
func (u Unit) isOthers(unitDir, root string, o owner) bool {
	if unitDir == u.Dir || unitDir == "" || !util.IsDir(filepath.Join(unitDir, util.Rel(u.Dir, root))) {
		return false
	}
	// git removes a unit, and leaves the cache that it ignores.
	if !exists(filepath.Join(unitDir, u.ConfigName)) {
		return false
	}
	isRenamed := o.Inode != 0 && o.Inode == inodeOf(u.Dir) && o.Inode != inodeOf(unitDir)
	return !isRenamed && (o.RealDir == "" || o.RealDir == realPath(unitDir))
}

// inodeOf returns 0 for a folder that is missing, and on a system without inodes.
func inodeOf(dir string) uint64 {
	info, err := os.Stat(dir)
	if err != nil {
		return 0
	}
	return inode.Of(info).Number
}

// LeftBehind is a local state with resources that lies in a former run folder.
type LeftBehind struct {
	Former
	// File is where it lies, and Target where the unit would find it now.
	File, Target string
	Workspace    string

	hasMoved bool
}

// HasSuccessor reports whether Target has a state. A first init empties that file if the backend is elsewhere.
func (l LeftBehind) HasSuccessor() bool { return hasContent(l.Target) }

// LeftBehind returns the states in the former run folders that the unit has no later version of. Once it has resources,
// only the workspace in use counts, and only while that has none.
func (u Unit) LeftBehind(formers []Former, workspace string) []LeftBehind {
	var left []LeftBehind
	for _, former := range formers {
		states := u.statesIn(former.Run)
		if states[stateName] != "" && former.Run != former.UnitDir && u.hasOnlyCopy(former) {
			delete(states, stateName)
		}
		for _, name := range slices.Sorted(maps.Keys(states)) {
			info, err := os.Lstat(states[name])
			if err != nil || !info.Mode().IsRegular() || !u.lacks(name, states[name], workspace) {
				continue
			}
			state := LeftBehind{Former: former, File: states[name], Target: filepath.Join(u.Place.Run, name)}
			state.Workspace = u.workspaceOf(name)
			state.hasMoved = former.UnitDir != u.Dir && !former.SharesState
			// A new unit may have taken the old path. The state is that one's only if it has it too.
			state.IsOthers = state.IsOthers && !former.SharesState &&
				hasContent(filepath.Join(former.UnitDir, util.Rel(u.Dir, state.File)))
			left = append(left, state)
		}
	}
	return left
}

// hasOnlyCopy reports whether the terraform.tfstate in a former cache is no state of its own. Either the backend has
// that state, as late or later, in the unit's folder, or the file is as we copied it for a backend that did not use it.
func (u Unit) hasOnlyCopy(former Former) bool {
	file, own := filepath.Join(former.Run, stateName), filepath.Join(u.Dir, stateName)
	if slices.Contains(u.StatePaths, own) {
		if isNewer, err := isNewerState(file, own); err == nil && !isNewer {
			return true
		}
	}
	if !backendRecord(u.dataDirOf(former.Run)).keepsStateElsewhere(former.Run) {
		return false
	}
	for root := former.Run; root != filepath.Dir(root); root = filepath.Dir(root) {
		if synced := loadRecord(filepath.Join(root, syncRecordName)); synced.exists() {
			return holds(file, synced.Copies[cacheName(root, file)].Of)
		}
	}
	return false
}

// lacks reports whether a state may hold resources that the unit's present states do not account for.
func (u Unit) lacks(name, file, workspace string) bool {
	former, err := readState(file)
	if err == nil && !u.counts(former) {
		return false
	}
	hasResources := false
	for ownName, own := range u.statesIn(u.Place.Run) {
		state, err := readState(own)
		if err == nil && state.Lineage == former.Lineage {
			return state.Serial < former.Serial
		}
		if u.ModuleDir != "" && !fsread.IsSame(u.ModuleDir, u.Dir) && isSameState(own, filepath.Join(u.ModuleDir, ownName)) {
			// It came with the module, in which somebody has run Terraform.
			continue
		}
		if u.workspaceOf(name) != workspace || u.workspaceOf(ownName) == workspace {
			hasResources = hasResources || err != nil || u.counts(state)
		}
	}
	return !hasResources
}

func (u Unit) counts(state stateFile) bool {
	return state.mayHoldResources() || u.OutputsCount && len(state.Outputs) > 0
}

// workspaceOf returns the workspace of a state that statesIn has found.
func (u Unit) workspaceOf(name string) string {
	isFolder := func(path string) bool { return filepath.Clean(path) == filepath.Dir(filepath.Dir(name)) }
	if slices.ContainsFunc(stateNames(u.Place.Run, u.statePathsIn(u.Place.Run)), isFolder) {
		return filepath.Base(filepath.Dir(name))
	}
	return "default"
}

// String says where the state lies and why.
func (l LeftBehind) String() string {
	switch {
	case l.IsOthers:
		return fmt.Sprintf("the local state %s belongs to the unit at %s", l.File, l.UnitDir)
	case l.UnitDir == "":
		return "its local state from an earlier path, or that of the folder it was copied from, is in " + l.File
	case l.hasMoved:
		return fmt.Sprintf("it has moved from %s, and its local state is still in %s", l.UnitDir, l.File)
	}
	return "its local state from an earlier source or download folder is still in " + l.File
}
