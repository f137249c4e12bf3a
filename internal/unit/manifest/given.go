package manifest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// This file collects what a unit gives its module's variables, since the paths that the code reads may rest on them.

// givenBy returns what a unit adds to its module's code. Its inputs are evaluated, and the variable files in dirs
// read, only if they are asked for.
func givenBy(u *load.Unit, dirs []string) tfcode.Given {
	given := tfcode.Given{Generated: map[string][]string{}, Inputs: sync.OnceValue(func() map[string]cty.Value {
		cfg, _ := u.Evaluation.Config(eval.Inputs) // What could be evaluated is enough here.
		values := map[string]cty.Value{}
		maps.Copy(values, cfg.Inputs)
		for _, file := range varFilesIn(u, dirs) {
			set, _ := tfcode.ReadSettings(file) // An optional one may be missing.
			maps.Copy(values, set)
		}
		maps.Copy(values, generatedVariables(u))
		return values
	})}
	given.Named = func() []string {
		given.Inputs()
		named := u.PartlyKnown("", "inputs")
		for _, text := range slices.Clone(named) {
			if filepath.IsAbs(text) && strings.Contains(filepath.Base(text), eval.UnknownWord) {
				named = append(named, namedByGlob(strings.ReplaceAll(text, eval.UnknownWord, "*"), false)...)
			}
		}
		for _, assignment := range u.Arguments().Assignments() {
			_, value := tfargs.Assignment(assignment)
			named = append(named, value)
		}
		return named
	}
	for _, block := range u.Config.Generate {
		if !block.Disable && tfcode.IsCodeFile(filepath.Base(block.Path)) {
			given.Generated[block.Path] = u.GeneratedTexts(block)
		}
	}
	return given
}

// generatedVariables returns what a unit's generate blocks write into files that Terraform loads by itself.
func generatedVariables(u *load.Unit) map[string]cty.Value {
	values := map[string]cty.Value{}
	for _, block := range u.Config.Generate {
		if !tfcode.IsAutomaticVarFile(block.Path) {
			continue
		}
		for _, text := range u.GeneratedTexts(block) {
			set, _ := tfcode.ParseSettings(block.Path, []byte(text)) // Terraform reports one that is broken.
			maps.Copy(values, set)
		}
	}
	return values
}

// varFilesIn returns the files of variables that a unit may have in some folders. A later one wins.
func varFilesIn(u *load.Unit, dirs []string) []string {
	var files []string
	for _, dir := range slices.Backward(dirs) {
		files = append(files, tfcode.AutomaticVarFiles(dir)...)
	}
	for _, dir := range slices.Backward(dirs) {
		files = append(files, u.Arguments().VarFiles(dir)...)
	}
	return files
}

// GivenFiles returns the files of variables and backend settings that the command line and TF_CLI_ARGS give a unit's
// init, plan or apply.
func GivenFiles(u *load.Unit) []string {
	var files []string
	for _, file := range slices.Concat(tfargs.Parse(u.Purpose.Args).Values("var-file"),
		tfargs.FromEnv(u.BaseEnv, "plan").Values("var-file"), tfargs.FromEnv(u.BaseEnv, "apply").Values("var-file"),
		tfargs.FromEnv(u.BaseEnv, "init").Values("backend-config")) {
		files = append(files, util.Abs(u.Dir, file))
	}
	return files
}

// overruled returns the variables that something may set besides an input or a single file.
func overruled(u *load.Unit, dirs []string) []string {
	typed := tfargs.Parse(u.Purpose.Args).WithEnv(u.BaseEnv)
	names := slices.Collect(maps.Keys(generatedVariables(u)))
	for _, assignment := range append(u.Arguments().Assignments(), typed.Values("var")...) {
		name, _ := tfargs.Assignment(assignment)
		names = append(names, name)
	}
	for name := range u.BaseEnv {
		if variable, ok := strings.CutPrefix(name, envPrefix); ok {
			names = append(names, variable)
		}
	}
	cfg, _ := u.Evaluation.Config(eval.Inputs) // What could be evaluated is enough here.
	seen := slices.Collect(maps.Keys(cfg.Inputs))
	for _, file := range slices.Compact(slices.Sorted(slices.Values(varFilesIn(u, dirs)))) {
		set, _ := tfcode.ReadSettings(file) // An optional one may be missing.
		for name := range set {
			if slices.Contains(seen, name) {
				names = append(names, name)
			}
			seen = append(seen, name)
		}
	}
	// Some commands go without the files of these blocks.
	partial := u.Arguments()
	partial.Blocks = slices.DeleteFunc(slices.Clone(partial.Blocks), func(block config.ExtraArguments) bool {
		return slices.Contains(block.Commands, "plan") && slices.Contains(block.Commands, "apply")
	})
	files := typed.Values("var-file")
	for _, dir := range dirs {
		files = append(files, partial.VarFiles(dir)...)
	}
	for _, file := range files {
		set, _ := tfcode.ReadSettings(util.Abs(u.Dir, file)) // Terraform reports one that is missing.
		names = slices.AppendSeq(names, maps.Keys(set))
	}
	return names
}

// addOwnCode adds the code in a unit's folder, which runs in the folder of its module.
func addOwnCode(u *load.Unit, given tfcode.Given) {
	entries, _ := os.ReadDir(u.Dir) // The folder has just been read.
	for _, entry := range entries {
		if name := entry.Name(); tfcode.IsCodeFile(name) {
			text, _ := hclfile.Source(filepath.Join(u.Dir, name)) // Terraform reports one that cannot be read.
			given.Generated[name] = append(given.Generated[name], string(text))
		}
	}
}
