package unitstate

import (
	"fmt"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
)

// unsavedName is the file to which Terraform writes a state that its backend has not taken.
const unsavedName = "errored.tfstate"

// Unsaved is such a file. As an error, it says what to do about it.
type Unsaved struct {
	path, text string
	exists     bool
}

// ReadUnsaved returns that of a run folder. Two readings are equal unless Terraform has written it in between.
func ReadUnsaved(runDir string) Unsaved {
	path := filepath.Join(runDir, unsavedName)
	text, err := fsread.File(path)
	return Unsaved{path: path, text: string(text), exists: err == nil}
}

// IsAheadOf reports whether the file exists, and the stored state has not moved on from it. The file outlasts a push.
func (u Unsaved) IsAheadOf(stored tfstate.State) bool {
	if !u.exists {
		return false
	}
	unsaved, _ := tfstate.Parse([]byte(u.text)) // One that is encrypted has no version.
	return unsaved.Version.Lineage == "" || stored.Version.Serial <= unsaved.Version.Serial
}

func (u Unsaved) Error() string {
	return fmt.Sprintf("an apply could not store its state, and has left it in %s; store it with "+
		"`terragrunt state push %s` in that unit, or delete the file", u.path, unsavedName)
}
