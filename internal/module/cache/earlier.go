package cache

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/util"
)

// NoteEarlier records, in the folder of a generated unit, the configuration files that its block has left behind under
// earlier paths.
func NoteEarlier(dir string, files []string) error {
	var lines strings.Builder
	for _, file := range files {
		lines.WriteString(util.Rel(dir, file) + "\n")
	}
	return util.WriteFile(filepath.Join(dir, earlierPathsName), []byte(lines.String()), 0o644)
}

// Earlier returns those files of NoteEarlier that are still there, and were made for the same block as the unit's file.
func Earlier(file string) []string {
	dir := filepath.Dir(file)
	text, _ := fsread.File(filepath.Join(dir, earlierPathsName)) // Most units have none.
	var files []string
	for line := range strings.Lines(string(text)) {
		files = append(files, util.Abs(dir, strings.TrimSpace(line)))
	}
	return slices.DeleteFunc(files, func(old string) bool {
		return !util.IsFile(old) || blockOf(old) != blockOf(file)
	})
}

func blockOf(file string) string {
	if copies := new(Mirrors).Of(file); len(copies) > 0 {
		return copies[0].Name
	}
	return ""
}

// NoteLeftStack records whether a generation has found that the unit or stack in a folder has left its stack file.
func NoteLeftStack(dir string, hasLeft bool) error {
	switch note := filepath.Join(dir, leftStackName); {
	case HadLeftStack(dir) == hasLeft:
		return nil
	case hasLeft:
		return util.WriteFile(note, nil, 0o644)
	default:
		return fswrite.RemoveIfExists(note)
	}
}

// HadLeftStack returns what NoteLeftStack has recorded.
func HadLeftStack(dir string) bool { return util.IsFile(filepath.Join(dir, leftStackName)) }
