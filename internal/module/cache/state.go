package cache

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/util"
)

const (
	stateName         = "terraform.tfstate"
	workspacesDirName = "terraform.tfstate.d"
	stateLockSuffix   = ".lock.info"
	backupSuffix      = ".backup"
)

// stateFile is what we read of a state, or of the record of a backend that Terraform keeps under the same name.
type stateFile struct {
	// Serial and Lineage place a state in its history. OpenTofu leaves them readable in an encrypted state.
	Serial    uint64              `json:"serial"`
	Lineage   string              `json:"lineage"`
	Outputs   map[string]struct{} `json:"outputs"`
	Resources []struct {
		Mode      string     `json:"mode"`
		Instances []struct{} `json:"instances"`
	} `json:"resources"`
	// Modules holds the resources in the format of Terraform 0.11.
	Modules []struct {
		Resources map[string]struct{} `json:"resources"`
	} `json:"modules"`
	EncryptionVersion string `json:"encryption_version"`
	Backend           *struct {
		Type   string          `json:"type"`
		Config json.RawMessage `json:"config"`
	} `json:"backend"`
}

func readState(path string) (stateFile, error) {
	var state stateFile
	data, err := fsread.File(path)
	if err == nil {
		err = json.Unmarshal(trimBOM(data), &state)
	}
	if err != nil {
		return stateFile{}, fmt.Errorf("reading the state %s: %w", path, err)
	}
	return state, nil
}

// mayHoldResources is false only if the state is known to manage nothing.
func (s stateFile) mayHoldResources() bool {
	for _, resource := range s.Resources {
		if resource.Mode != "data" && len(resource.Instances) > 0 {
			return true
		}
	}
	for _, module := range s.Modules {
		if len(module.Resources) > 0 {
			return true
		}
	}
	return s.EncryptionVersion != ""
}

// localBackend returns the path and workspace_dir that the record of a local backend sets.
func (s stateFile) localBackend() (path, workspaceDir string) {
	var config struct {
		Path         string `json:"path"`
		WorkspaceDir string `json:"workspace_dir"`
	}
	if s.Backend == nil || s.Backend.Type != "local" || json.Unmarshal(s.Backend.Config, &config) != nil {
		return "", ""
	}
	return config.Path, config.WorkspaceDir
}

// keepsStateElsewhere reports whether the record is of a backend that has no use for a terraform.tfstate in the run
// folder.
func (s stateFile) keepsStateElsewhere(runDir string) bool {
	path, _ := s.localBackend()
	isThatFile := filepath.Base(path) == stateName && fsread.IsSame(filepath.Dir(path), runDir)
	return s.Backend != nil && (s.Backend.Type != "local" || filepath.IsAbs(path) && !isThatFile)
}

// localBackendPaths returns those of the two that are set.
func (s stateFile) localBackendPaths() []string {
	path, workspaceDir := s.localBackend()
	return slices.DeleteFunc([]string{path, workspaceDir}, func(path string) bool { return path == "" })
}

// backendRecord returns the record of the backend that was initialised in dataDir.
func backendRecord(dataDir string) stateFile {
	record, _ := readState(filepath.Join(dataDir, stateName)) // One that cannot be read has no backend.
	return record
}

func absolutePaths(base string, paths []string) []string {
	var absolute []string
	for _, path := range paths {
		if path != "" {
			absolute = append(absolute, util.Abs(base, path))
		}
	}
	return absolute
}

var errOtherLineage = errors.New("are different states: their lineages differ")

// isNewerState reports whether the state at path continues the one at other.
func isNewerState(path, other string) (bool, error) {
	state, err := readState(path)
	otherState, otherErr := readState(other)
	if err := cmp.Or(err, otherErr); err != nil {
		return false, err
	}
	if state.Lineage != otherState.Lineage {
		return false, fmt.Errorf("%s and %s %w", path, other, errOtherLineage)
	}
	return state.Serial > otherState.Serial, nil
}

// isSameState reports whether two files are known to hold one version of one state.
func isSameState(path, other string) bool {
	state, err := readState(path)
	otherState, otherErr := readState(other)
	return cmp.Or(err, otherErr) == nil && state.Lineage == otherState.Lineage && state.Serial == otherState.Serial
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && info.Size() > 0
}

// CopiedState returns a state with resources in dir that has the lineage of its namesake in original, or "".
func CopiedState(dir, original string, statePaths []string) string {
	for name, file := range statesIn(dir, statePaths) {
		own, err := readState(file)
		other, otherErr := readState(filepath.Join(original, name))
		if cmp.Or(err, otherErr) == nil && own.Lineage == other.Lineage && own.mayHoldResources() &&
			realPath(file) != realPath(filepath.Join(original, name)) {
			return file
		}
	}
	return ""
}

// IsTruncated reports whether a local state is missing or an empty file, although its backup has resources.
func IsTruncated(file string) bool {
	if !filepath.IsAbs(file) || hasContent(file) || isLocked(file) {
		return false
	}
	backup, err := readState(file + backupSuffix)
	return err == nil && backup.mayHoldResources()
}

// LocalStates returns the local state files below dir, sorted, without backups and empty files.
// Links are not followed, and a missing dir has none.
func LocalStates(dir string) ([]string, error) {
	var states []string
	g := new(guard)
	err := g.walk(dir, func(path string) {
		if k := g.kindOf(path); (k == namedState || k == unnamedState) && !isBackup(path) && hasContent(path) {
			states = append(states, path)
		}
	})
	slices.Sort(states)
	return states, err
}

// StatesWithResources returns those of LocalStates that hold a managed resource, or cannot be read.
func StatesWithResources(dir string) ([]string, error) {
	states, err := LocalStates(dir)
	return slices.DeleteFunc(states, func(path string) bool {
		state, err := readState(path)
		return err == nil && !state.mayHoldResources()
	}), err
}

// StateChoices returns the notes below dir that lead a unit to another state than its configuration names: those of a
// selected workspace, and of a typed -backend-config.
func StateChoices(dir string) ([]string, error) {
	var notes []string
	err := new(guard).walk(dir, func(path string) {
		if filepath.Base(path) != TypedStateName && !mayBeSelection(path) {
			return
		}
		if choice, err := fsread.File(path); err != nil || len(choice) > 0 && string(choice) != "default" {
			notes = append(notes, path)
		}
	})
	return notes, err
}
