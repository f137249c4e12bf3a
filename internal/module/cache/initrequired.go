package cache

import (
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/util"
)

// This file has the notes by which a run folder asks for an init.

// RequireInit asks for an init before the next command in a run folder.
func RequireInit(runDir string) error {
	return util.WriteFile(filepath.Join(runDir, InitRequiredName), nil, 0o644)
}

// forHooks is the text of that file if it is there only because init hooks may read a file that has changed.
const forHooks = "for hooks\n"

// suggestInit is RequireInit for that case.
func suggestInit(runDir string) error {
	if marker := filepath.Join(runDir, InitRequiredName); !util.IsFile(marker) {
		return util.WriteFile(marker, []byte(forHooks), 0o644)
	}
	return nil
}

// IsInitRequired reports whether a run folder asks for an init. The apply of a plan that was made there does not need
// one for a file that no hook has touched, such as a log, and would lose what hooks have built since.
func IsInitRequired(runDir string, appliesOwnPlan bool) bool {
	text, err := fsread.File(filepath.Join(runDir, InitRequiredName))
	return err == nil && (!appliesOwnPlan || string(text) != forHooks)
}

// NoteInitHooks records the data folder for which init hooks are about to run in a run folder.
func NoteInitHooks(runDir, dataDir string) error {
	return util.WriteFile(filepath.Join(runDir, hooksRanForName), []byte(util.Rel(runDir, dataDir)), 0o644)
}

// InitHooksRanForOther reports whether they have last run for another data folder, whose files they may have left.
func InitHooksRanForOther(runDir, dataDir string) bool {
	text, err := fsread.File(filepath.Join(runDir, hooksRanForName))
	return err == nil && string(text) != util.Rel(runDir, dataDir)
}
