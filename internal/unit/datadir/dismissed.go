package datadir

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/util"
)

// migratedMark is a line in the list of dismissed folders. It says that the unit has taken its state from them.
const migratedMark = "#migrated"

// Dismiss records in a data folder that the states of the unit's former run folders no longer count.
func Dismiss(dir string, formers []cache.Former, hasMigrated bool) error {
	var lines []string
	for _, former := range formers {
		lines = append(lines, util.Rel(dir, former.Run))
	}
	if hasMigrated {
		lines = append(lines, migratedMark)
	}
	return util.WriteFile(filepath.Join(dir, cache.DismissedName), []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

// ForgetDismissed undoes Dismiss.
func ForgetDismissed(dir string) error { return remove(dir, cache.DismissedName) }

func dismissed(dir string) []string { return strings.Split(read(dir, cache.DismissedName), "\n") }

// Undismissed returns those of a unit's former run folders that the user has not dismissed for a data folder.
func Undismissed(dir string, formers []cache.Former) (rest []cache.Former) {
	list := dismissed(dir)
	for _, former := range formers {
		if !slices.Contains(list, util.Rel(dir, former.Run)) {
			rest = append(rest, former)
		}
	}
	return rest
}

// HasMigrated reports whether the state of a run folder has since been migrated to that of a data folder.
func HasMigrated(runDir, dir string) bool {
	list := dismissed(dir)
	return slices.Contains(list, migratedMark) && slices.Contains(list, util.Rel(dir, runDir))
}
