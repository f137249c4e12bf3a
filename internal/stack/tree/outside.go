package tree

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/util"
)

// This file keeps a run that reaches beyond the working folder from taking units as an earlier generation left them.

// stacksOutside returns the outermost stack file of each selected unit that was generated outside the working folder.
// A stack that has generated the working folder itself is left alone, as it is for the units in there.
func (f *Found) stacksOutside(ctx context.Context) []string {
	t := f.Tree
	if !t.Generates || t.Legacy.SelectsByFolders {
		return nil
	}
	queries, _ := f.allQueries() // Select reports its error.
	if !f.selection.Graph && !f.selection.IncludeExternal && !queries.Traverses() {
		return nil
	}
	selected, _ := f.Select(ctx) // Whoever takes the units reports its error.
	around := generate.StacksOf(filepath.Join(t.Dir, eval.StackFile))
	var files []string
	for _, node := range selected {
		if node.Commit != "" || !node.IsExternal() {
			continue
		}
		stacks := generate.StacksOf(node.File)
		if len(stacks) > 0 && !util.Within(t.Dir, stacks[0]) && !slices.Contains(around, stacks[0]) &&
			!slices.Contains(files, stacks[0]) {
			files = append(files, stacks[0])
		}
	}
	return files
}

// generateOne generates a stack and those nested in it, and no other that lies below its folder.
func (t *Tree) generateOne(ctx context.Context, stack string, generation generate.Generation) error {
	generator := t.StacksIn(filepath.Dir(stack))
	generator.Choose = func(files []string) ([]string, error) {
		return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			return file != stack && !slices.Contains(generate.StacksOf(file), stack)
		}), nil
	}
	_, err := generator.Generate(ctx, generation)
	return err
}
