package cache

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/util"
)

const (
	// selectionName is the file, in Terraform's data folder, that names the selected workspace.
	selectionName = "environment"
	// TypedStateName is the file there that names the state to which the user's own -backend-config has led.
	TypedStateName = ".terragrunt-typed-state.v1"
	// DismissedName is the file there that lists the former run folders whose states the user has dismissed.
	DismissedName = ".terragrunt-dismissed.v1"
	// LaterSelectionName is the file there that names a workspace which was selected since, under another source.
	LaterSelectionName = ".terragrunt-later-selection.v1"
)

// kind tells the protected files from the ordinary ones.
type kind int

const (
	ordinary kind = iota
	// namedState is known by its name, or by the backend's settings.
	namedState
	// unnamedState is known only by its content, as after -state=FILE.
	unnamedState
	savedPlan
	planRecord
	// pointer says which state is in use: the workspace selection, a typed state, a local backend's record, a lock.
	pointer
)

// guard recognises protected files. The zero value knows the default names.
type guard struct {
	// statePaths are the absolute state files and workspace folders of local backends.
	statePaths []string
	// dataDir is an absolute TF_DATA_DIR.
	dataDir string
}

// newGuard returns the guard for a Terraform that runs in runDir with the absolute dataDir.
func newGuard(runDir, dataDir string, statePaths []string) *guard {
	record := backendRecord(dataDir)
	paths := slices.Concat([]string{stateName, workspacesDirName}, statePaths, record.localBackendPaths())
	g := &guard{statePaths: absolutePaths(runDir, paths), dataDir: dataDir}
	if record.keepsStateElsewhere(runDir) && !slices.Contains(statePaths, stateName) {
		g.releaseDefault(runDir)
	}
	return g
}

// releaseDefault says that the terraform.tfstate in runDir is not the backend's. A copy there then follows its origin,
// where a stale one would be moved into the backend by a later init.
func (g *guard) releaseDefault(runDir string) {
	usual := filepath.Join(runDir, stateName)
	g.statePaths = slices.DeleteFunc(g.statePaths, func(path string) bool { return path == usual })
}

// followsOrigin reports whether a protected file is like any other while it is still the copy that we made. That is so
// for a plan, and for a state that is not the backend's, which the code only reads.
func (g *guard) followsOrigin(path string, k kind) bool {
	isBackends := func(state string) bool { return util.Within(state, strings.TrimSuffix(path, backupSuffix)) }
	return k != pointer && !slices.ContainsFunc(g.statePaths, isBackends) && !isLocked(path)
}

// isLocked reports whether a Terraform has the state at path open.
func isLocked(path string) bool {
	return util.IsFile(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+stateLockSuffix))
}

// mayBeSelection reports whether a file could select a workspace. A sweep does not know every TF_DATA_DIR that is in
// use, so it goes by the name and by the content, which is one word with no newline.
func mayBeSelection(path string) bool {
	if filepath.Base(path) != selectionName {
		return false
	}
	name, err := fsread.File(path)
	return err == nil && len(name) > 0 && !bytes.ContainsAny(name, " \t\n/")
}

// isDataDir also accepts the customary values of TF_DATA_DIR, such as .terraform-prod.
func (g *guard) isDataDir(dir string) bool {
	return strings.HasPrefix(filepath.Base(dir), dataDirName) || dir == g.dataDir
}

// isDownloaded reports whether all of the folder dir can be had again, test fixtures that look like state included.
func (g *guard) isDownloaded(dir string) bool {
	name := filepath.Base(dir)
	isInstalled := name == "modules" || name == "providers" || name == "plugins"
	return name == gitDirName || name == originalsDirName || isInstalled && g.isDataDir(filepath.Dir(dir))
}

// isWorkspace reports whether dir is the folder of a workspace, which stands for it even while it is empty.
func (g *guard) isWorkspace(dir string) bool {
	parent := filepath.Dir(dir)
	return filepath.Base(parent) == workspacesDirName || slices.Contains(g.statePaths, parent)
}

// kindOf classifies the file at path.
func (g *guard) kindOf(path string) kind {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if name == stateName {
		// Terraform's record of the backend, under whatever TF_DATA_DIR.
		if state, err := readState(path); err == nil && state.Backend != nil && !state.mayHoldResources() {
			if len(state.localBackendPaths()) > 0 {
				return pointer
			}
			return ordinary
		}
	}
	switch {
	case name == selectionName && g.isDataDir(dir),
		slices.Contains([]string{TypedStateName, DismissedName, LaterSelectionName}, name):
		return pointer
	case strings.HasPrefix(name, ".") && strings.HasSuffix(name, stateLockSuffix):
		return pointer
	case g.isStatePath(path):
		return namedState
	}
	if plan := plans.PlanOf(path); plan != path && sniff(plan) == savedPlan {
		return planRecord
	}
	return sniff(path)
}

func (g *guard) isStatePath(path string) bool {
	name := filepath.Base(path)
	return strings.HasSuffix(name, ".tfstate") || isBackup(name) && strings.Contains(name, ".tfstate.") ||
		filepath.Base(filepath.Dir(filepath.Dir(path))) == workspacesDirName ||
		slices.Contains(g.statePaths, strings.TrimSuffix(path, backupSuffix))
}

func isBackup(path string) bool { return strings.HasSuffix(path, backupSuffix) }

// sniff recognises plans and states by their content.
func sniff(path string) kind {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ordinary
	}
	file, err := os.Open(path)
	if err != nil {
		return ordinary
	}
	defer file.Close()
	const window = 512
	head := trimBOM(readAt(file, 0, window))
	switch {
	case bytes.HasPrefix(head, []byte("PK")):
		archive, err := zip.NewReader(file, info.Size())
		if err == nil && slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "tfplan" }) {
			return savedPlan
		}
	case !bytes.HasPrefix(head, []byte("{")):
		return ordinary
	case hasKey(head, "serial") && hasKey(head, "lineage") && (hasKey(head, "terraform_version") || hasKey(head, "meta")):
		return unnamedState
	case (hasKey(head, "meta") || hasKey(head, "encrypted_data")) &&
		hasKey(readAt(file, max(0, info.Size()-window), window), "encryption_version"):
		return savedPlan
	}
	return ordinary
}

func hasKey(json []byte, key string) bool { return bytes.Contains(json, []byte(`"`+key+`"`)) }

func readAt(file io.ReaderAt, offset int64, size int) []byte {
	buffer := make([]byte, size)
	n, _ := file.ReadAt(buffer, offset) // A short file gives what it has.
	return buffer[:n]
}

func trimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// readDir lists dir, and learns of the backend initialised in it. A missing folder is empty.
func (g *guard) readDir(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		// Any folder may be the data folder, but those of the workspaces hold states, which are slow to read.
		if entry.IsDir() && !g.isWorkspace(filepath.Join(dir, entry.Name())) {
			recorded := backendRecord(filepath.Join(dir, entry.Name())).localBackendPaths()
			g.statePaths = append(g.statePaths, absolutePaths(dir, recorded)...)
		}
	}
	return entries, ignoreMissing(err)
}

// walk visits every file below dir that is not a download.
func (g *guard) walk(dir string, visit func(path string)) error {
	entries, err := g.readDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Type().IsRegular() {
			visit(path)
		} else if entry.IsDir() && !g.isDownloaded(path) {
			err = errors.Join(err, g.walk(path, visit))
		}
	}
	return err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
