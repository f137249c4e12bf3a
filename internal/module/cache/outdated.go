package cache

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/util"
)

// This file tells whether a generated unit is older than its stack, as after a pull.

// StackFiles has the content of the files that a stack was evaluated from, by absolute path.
type StackFiles struct{ sums map[string]digest }

// ReadStackFiles leaves out what is no readable file.
func ReadStackFiles(files []string) StackFiles {
	sums := map[string]digest{}
	for _, file := range files {
		if sum := sumOf(file); sum != "" {
			sums[file] = sum
		}
	}
	return StackFiles{sums}
}

// With returns these and one more.
func (s StackFiles) With(file string) StackFiles {
	more := ReadStackFiles([]string{file})
	maps.Copy(more.sums, s.sums)
	return more
}

func (s StackFiles) from(dir string) map[string]digest {
	sums := make(map[string]digest, len(s.sums))
	for file, sum := range s.sums {
		sums[util.Rel(dir, file)] = sum
	}
	return sums
}

func sumOf(file string) digest {
	if !util.IsFile(file) {
		return ""
	}
	opened, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer opened.Close()
	sum, _ := copyAndSum(io.Discard, opened) // A file that cannot be read has none.
	return sum
}

// ChangedSinceGenerated returns a file that has changed or gone since a unit, or a stack around it, was generated from
// it, or "". What has left its stack is never generated again, and so has none.
func ChangedSinceGenerated(dir string) string {
	for seen := map[string]bool{}; !seen[dir] && !HadLeftStack(dir); {
		seen[dir] = true
		saved := loadRecord(filepath.Join(dir, mirrorRecordName))
		stack := util.Abs(dir, saved.Stack)
		if !util.IsFile(stack) {
			break
		}
		for _, name := range slices.Sorted(maps.Keys(saved.StackFiles)) {
			if file := util.Abs(dir, name); sumOf(file) != saved.StackFiles[name] {
				return file
			}
		}
		dir = filepath.Dir(stack)
	}
	return ""
}
