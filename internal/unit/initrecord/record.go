// Package initrecord keeps the record of what a folder's last init was for.
package initrecord

import (
	"encoding/json"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/util"
)

const (
	// FileName is the record's name in the data folder.
	FileName = ".terragrunt-init.json"
	version  = 1
)

// Record is a file in the data folder that says what the last init was for. One that is missing, damaged or of
// another version only costs an init.
type Record struct {
	FormatVersion int `json:"format_version"`
	// Complete is false from the start of an init until it has succeeded, hooks included.
	Complete bool `json:"complete"`
	// Needs, Backend and Lock are digests of the code's requirements, its backend block and the lock file.
	Needs   string `json:"needs"`
	Backend string `json:"backend"`
	Lock    string `json:"lock"`
	// Passed is the remote_state of the last init that set up the backend.
	Passed *backend.Passed `json:"passed,omitempty"`
	// UnitDir is the unit's path at that init.
	UnitDir string `json:"unit_dir,omitempty"`
	// Overrides is a digest of the user's own -backend-config in that init, or "" if there was none.
	Overrides string `json:"overrides,omitempty"`
	// Configured is the part of that which every init gets. It is nil in the records of the first release.
	Configured *Configured `json:"configured,omitempty"`
	// Inherited says that the backend's settings came from another of the unit's data folders, and were not typed here.
	Inherited bool `json:"inherited,omitempty"`
	// LaterState is the state that an init in one of those has chosen since, or "".
	LaterState string `json:"later_state,omitempty"`
	// Providers has the programs that the init installed, from the data folder. They may be links into a shared cache.
	Providers []string `json:"providers,omitempty"`
	// Computed is a digest of a backend block with variables, and of the values that init was given. It may be "".
	Computed string `json:"computed,omitempty"`
	// Hooks is nil in the records of the first release.
	Hooks *Hooks `json:"hooks,omitempty"`
	// Ahead is set from the start of an init ahead of the unit's turn until a command has taken it over or undone it.
	Ahead *Ahead `json:"ahead,omitempty"`
}

// Ahead says what an init ahead of the unit's turn found missing, and so is to be removed if that init is undone.
type Ahead struct {
	NewBackend bool `json:"new_backend,omitempty"`
	NewLock    bool `json:"new_lock,omitempty"`
}

// Hooks says which init hooks ran. It is empty for none.
type Hooks struct {
	// Programs is a digest of their command lines, and ForAnyCommand one without the name of the user's command.
	Programs      string `json:"programs,omitempty"`
	ForAnyCommand string `json:"for_any_command,omitempty"`
	// Mocks has the dependencies whose mock outputs they were given, and may have written somewhere.
	Mocks digest.Named `json:"mocks,omitempty"`
	// LackedInputs says that some inputs were missing from their environment.
	LackedInputs bool `json:"lacked_inputs,omitempty"`
	// VarFiles are the files of variables that existed after them, by their paths from the unit's folder.
	VarFiles []string `json:"var_files,omitempty"`
}

// Configured has digests of the -backend-config in extra_arguments and in TF_CLI_ARGS, each "" for none.
type Configured struct {
	Arguments   string `json:"arguments,omitempty"`
	Environment string `json:"environment,omitempty"`
	// EnvVarsOf is the command that the init was for, if Environment came from the env_vars of extra_arguments and not
	// from the user's shell.
	EnvVarsOf string `json:"env_vars_of,omitempty"`
}

// Read returns the record in a data folder, which is empty if there is none.
func Read(dataDir string) Record {
	var record Record
	text, err := fsread.File(filepath.Join(dataDir, FileName))
	if err != nil || json.Unmarshal(text, &record) != nil || record.FormatVersion != version {
		return Record{}
	}
	return record
}

// Write stores the record in a data folder.
func (r Record) Write(dataDir string) error {
	r.FormatVersion = version
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return util.WriteFile(filepath.Join(dataDir, FileName), text, 0o600)
}

// OfBackend returns the part of the record that is about the backend. It counts as that of an unfinished init.
func (r Record) OfBackend() Record {
	return Record{
		Backend: r.Backend, Passed: r.Passed, Overrides: r.Overrides, Configured: r.Configured, UnitDir: r.UnitDir,
	}
}
