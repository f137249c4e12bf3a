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

// SuggestInit is RequireInit for a file that has changed, and that no hook has edited.
func SuggestInit(runDir string) error {
	if marker := filepath.Join(runDir, InitRequiredName); !util.IsFile(marker) {
		return util.WriteFile(marker, []byte(forHooks), 0o644)
	}
	return nil
}

// IsInitRequired reports whether a run folder asks for an init. With onlyIfNeeded, SuggestInit does not count: for the
// sake of a file such as a log, that init could undo what hooks have built for a saved plan.
func IsInitRequired(runDir string, onlyIfNeeded bool) bool {
	text, err := fsread.File(filepath.Join(runDir, InitRequiredName))
	return err == nil && (!onlyIfNeeded || string(text) != forHooks)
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
