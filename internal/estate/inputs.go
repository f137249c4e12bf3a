package estate

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/eval"
	"github.com/terragrunt/terragrunt/internal/stacks"
	"github.com/terragrunt/terragrunt/internal/tfcode"
	"github.com/terragrunt/terragrunt/util"
)

// Inputs are all that a node is made from outside its own folder, by absolute path. The paths need not exist.
type Inputs struct {
	// Files start with the node's configuration. Every file below one of Dirs counts. Globs have forward slashes.
	Files, Dirs, Globs []string
	// Locals are a unit's own.
	Locals map[string]cty.Value
}

// Inputs evaluates the whole of a node, with dependencies' outputs unknown, to learn what it reads.
// It is safe for concurrent use.
func (e *Estate) Inputs(ctx context.Context, node *Node) Inputs {
	inputs := Inputs{Files: []string{node.File}}
	var err error
	if node.IsStack {
		err = e.addStackInputs(ctx, node, &inputs)
	} else {
		err = e.addUnitInputs(ctx, node, &inputs)
	}
	// A file that only serves others seldom evaluates by itself.
	if err != nil && (node.IsStack || len(inputs.Dirs) > 0 || tfcode.HasCode(node.Dir)) {
		e.session.Log.WarnOnce("inputs of "+node.Name(), "%s cannot be evaluated in full, so it may read more than is known: %v", node.Name(), err)
	}
	for _, file := range inputs.Files {
		if target, err := filepath.EvalSymlinks(file); err == nil && target != file {
			inputs.Files = append(inputs.Files, target)
		}
	}
	e.followLinks(node, &inputs)
	return inputs
}

func (i *Inputs) add(reads eval.Reads) {
	i.Files, i.Globs = slices.Concat(i.Files, distinct(slices.Concat(reads.Marked, reads.Other))), reads.Globs
}

func (e *Estate) addUnitInputs(ctx context.Context, node *Node, inputs *Inputs) error {
	u, err := e.session.Open(ctx, node.Ref, e.purpose.Offline())
	if err != nil {
		return err
	}
	err = u.Evaluate(eval.All)
	u.NoteLatentReads()
	inputs.add(u.Reads())
	inputs.Locals = u.Config.Locals

	code := []string{node.Dir}
	if module := e.moduleDir(node, u.Config.Source()); module != "" {
		code, inputs.Dirs = append(code, module), []string{module}
	}
	inputs.Files = append(inputs.Files, u.VarFiles(code...)...)
	for _, dir := range code {
		if needs, err := e.session.Code.Requirements(dir); err == nil {
			inputs.Dirs = append(inputs.Dirs, needs.LocalDirs[1:]...)
		}
	}
	return err
}

func (e *Estate) addStackInputs(ctx context.Context, node *Node, inputs *Inputs) error {
	members, reads, err := e.session.Stack(ctx, node.Ref, e.purpose)
	inputs.add(reads)
	for _, member := range members {
		if address, err := stacks.SourceOf(member, node.Dir, e.session.Settings.Source.Map); err == nil {
			if root, local := address.LocalDir(); local {
				inputs.Dirs = append(inputs.Dirs, filepath.Join(root, filepath.FromSlash(address.Subdir)))
			}
		}
	}
	return err
}

// followLinks adds what the symbolic links in a node's folder and in its Dirs lead to, since copying follows them.
func (e *Estate) followLinks(node *Node, inputs *Inputs) {
	searched := slices.Clone(inputs.Dirs)
	if !node.IsStack {
		searched = append(searched, node.Dir)
	}
	for i := 0; i < len(searched); i++ {
		targets, _ := e.links.Do(searched[i], func() ([]string, error) { return linkTargets(searched[i]), nil })
		for _, target := range targets {
			switch {
			case !util.IsDir(target):
				inputs.Files = append(inputs.Files, target)
			case !slices.Contains(searched, target):
				searched, inputs.Dirs = append(searched, target), append(inputs.Dirs, target)
			}
		}
	}
}

func linkTargets(dir string) []string {
	var targets []string
	add := func(path string) {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			targets = append(targets, target)
		}
	}
	if info, err := os.Lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		add(dir)
	}
	walk(dir, func(path string, entry fs.DirEntry) {
		if entry.Type()&fs.ModeSymlink != 0 {
			add(path)
		}
	})
	return targets
}
