package datadir

import (
	"encoding/json"
	"path/filepath"

	"github.com/terragrunt/terragrunt/util"
)

const copiedFile = ".terragrunt-copied-from.v1"

// Copied says that a unit began as a copy of another, and with that one's backend. The zero value says that it did not.
type Copied struct {
	// Original is that unit's folder, and Location where the backend leads in the default workspace.
	Original string `json:"original"`
	Location string `json:"location"`
	// Own are the workspaces in which the copy has started a state of its own.
	Own []string `json:"own,omitempty"`
}

// ReadCopied returns what a data folder has noted.
func ReadCopied(dir string) (copied Copied) {
	if text := read(dir, copiedFile); text == "" || json.Unmarshal([]byte(text), &copied) != nil {
		return Copied{}
	}
	return copied
}

// Write puts the note into a data folder.
func (c Copied) Write(dir string) error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return util.WriteFile(filepath.Join(dir, copiedFile), text, 0o644)
}

// ForgetCopied removes the note.
func ForgetCopied(dir string) error { return remove(dir, copiedFile) }
