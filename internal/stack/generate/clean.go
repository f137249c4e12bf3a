package generate

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/util"
)

// Clean deletes every folder of generated units at or below dir, and returns them. Unless forced, it deletes nothing
// if one holds a local state with resources, and leaves the protected files of one in which the user has chosen a
// state. It returns the notes of those choices as kept.
func Clean(dir string, force bool) (deleted, kept []string, err error) {
	var folders, states []string
	err = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return err
		case entry.Name() == ".git" || entry.Name() == cache.DirName || isPlanFolder(dir, path):
			return filepath.SkipDir
		case entry.Name() != eval.StackDir:
			return nil
		}
		held, err := cache.StatesWithResources(path)
		folders, states = append(folders, path), append(states, held...)
		if err != nil {
			return err
		}
		return filepath.SkipDir
	})
	if err != nil {
		return nil, nil, err
	}
	if len(states) > 0 && !force {
		return nil, nil, fmt.Errorf("nothing was deleted, as these local states still hold resources:\n  %s\ndestroy them "+
			"first, or give --force",
			strings.Join(states, "\n  "))
	}
	for _, folder := range folders {
		choices, err := cache.StateChoices(folder)
		switch {
		case force || err == nil && len(choices) == 0:
			deleted, err = append(deleted, folder), os.RemoveAll(folder)
		case err == nil:
			kept = append(kept, choices...)
			_, _, err = cache.Clean(folder)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return deleted, kept, nil
}

// isPlanFolder reports whether a folder below dir is that of an --out-dir, whose places have the units' paths.
func isPlanFolder(dir, folder string) bool {
	return filepath.Clean(folder) != dir && util.IsFile(filepath.Join(folder, plans.ChangeSetName)) &&
		!util.IsFile(filepath.Join(folder, eval.StackFile))
}
