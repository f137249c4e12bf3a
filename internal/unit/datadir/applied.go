package datadir

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/util"
)

// AppliedNote returns the file that has a digest of the location of each state that the unit was applied in from a
// data folder, and has not been destroyed in since.
func AppliedNote(dir string) string { return filepath.Join(dir, appliedFile) }

const appliedFile = ".terragrunt-applied.v1"

// WasApplied reports whether that note has a location.
func WasApplied(dir, location string) bool {
	return slices.Contains(strings.Fields(read(dir, appliedFile)), digest.Of([]byte(location)))
}

// NoteApplied sets what WasApplied returns.
func NoteApplied(dir, location string, isApplied bool) error {
	if WasApplied(dir, location) == isApplied {
		return nil
	}
	own := digest.Of([]byte(location))
	lines := slices.DeleteFunc(strings.Fields(read(dir, appliedFile)), func(line string) bool { return line == own })
	if isApplied {
		lines = append(lines, own)
	}
	return util.WriteFile(AppliedNote(dir), []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

// HasAppliedBesides reports whether that note has another location than this.
func HasAppliedBesides(dir, location string) bool {
	isOther := func(line string) bool { return line != digest.Of([]byte(location)) }
	return slices.ContainsFunc(strings.Fields(read(dir, appliedFile)), isOther)
}
