package manifest

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/glob"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// addFiles adds every file that is copied or read, and these files of variables.
func (t *taker) addFiles(ctx context.Context, varFiles []string) error {
	u, generated := t.unit, rundir.GeneratedPaths(t.unit, t.place.Run)
	leavesOut := func(path string) bool {
		name := filepath.Base(path)
		return name == command.DebugFile || name == steps.SignalsFile || slices.Contains(generated, path) ||
			t.place.InCache && util.Within(t.place.Root, path)
	}
	named := Of(u)
	globs := slices.DeleteFunc(named.Globs, func(pattern string) bool {
		// What the configuration has made of its own patterns is in its values.
		return slices.Contains(u.Reads().Globs, pattern)
	})
	files := slices.Concat(named.Files, varFiles, matching(globs), t.readInInnerUnits(named.Files, globs))
	t.addGivenByFiles(varFiles)
	for _, path := range t.paths(named.Dirs) {
		if !util.IsDir(path) {
			files = append(files, path)
			continue
		}
		request := cache.SumsRequest{Dir: path, DownloadDir: u.DownloadDir(), LeavesOut: func(below string) bool {
			// Another unit's folder is copied along, but has no say.
			return leavesOut(below) || util.IsFile(eval.ConfigIn(below))
		}}
		switch {
		case path == u.Dir && t.place.InCache:
			request.Include, request.Exclude = u.Terraform().IncludeInCopy, u.Terraform().ExcludeFromCopy
		case path == u.Dir:
			files = append(files, tfcode.AutomaticVarFiles(path)...)
		case len(u.Terraform().IncludeInCopy) > 0 || !tfcode.HasCodeBelow(path):
			// A folder of data, as for an archive, is read where it lies, with its hidden files.
			request.Include = []string{"*", ".*"}
		}
		sums, err := u.Session.Sums.Of(ctx, request)
		if err != nil {
			return err
		}
		for file, sum := range sums {
			if tfcode.IsVarFile(file) || filepath.Ext(file) == ".hcl" {
				files = append(files, file)
			} else if !cache.IsWrittenByRuns(file) {
				t.entries[t.nameOf(file)] = sum
			}
		}
	}
	readAsText := sync.OnceValue(func() []string {
		run := ReadWhenRun(u)
		return slices.Concat(run.Files, matching(run.Globs))
	})
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		if _, has := t.entries[t.nameOf(file)]; has || leavesOut(file) || !util.IsFile(file) || cache.IsWrittenByRuns(file) {
			continue
		}
		hasVariables := slices.Contains(varFiles, file) || tfcode.IsAutomaticVarFile(filepath.Base(file)) ||
			tfcode.IsVarFile(file) && (slices.Contains(ofConfig(u).Files, file) || !slices.Contains(readAsText(), file))
		if err := t.addFile(file, hasVariables); err != nil {
			return err
		}
	}
	return nil
}

// readInInnerUnits returns the files of units below this one that its module reads. They are laid over the module with
// the rest of the unit's folder, but otherwise have no say.
func (t *taker) readInInnerUnits(files, globs []string) []string {
	module, dir := t.place.Source.LocalModuleDir(), t.unit.Dir
	if module == "" || module == dir {
		return nil
	}
	var laidOver, patterns []string
	for _, file := range files {
		if util.Within(module, file) {
			laidOver = append(laidOver, filepath.Join(dir, util.Rel(module, file)))
		}
	}
	for _, pattern := range globs {
		if rest, ok := strings.CutPrefix(pattern, strings.TrimSuffix(glob.Join(module, "*"), "*")); ok {
			patterns = append(patterns, glob.Join(dir, rest))
		}
	}
	return slices.DeleteFunc(append(laidOver, matching(patterns)...), func(file string) bool {
		for above := filepath.Dir(file); above != dir && util.Within(dir, above); above = filepath.Dir(above) {
			if util.IsFile(eval.ConfigIn(above)) {
				return false
			}
		}
		return true
	})
}

// addGivenByFiles notes the values in these files of variables, in those that Terraform loads by itself, and in the
// generated ones.
func (t *taker) addGivenByFiles(varFiles []string) {
	files := slices.Concat(varFiles, tfcode.AutomaticVarFiles(t.unit.Dir))
	if module := t.place.Source.LocalModuleDir(); module != "" {
		files = append(files, tfcode.AutomaticVarFiles(module)...)
	}
	for _, file := range files {
		values, _ := tfcode.ReadSettings(file) // Terraform reports one that is broken.
		t.given = slices.AppendSeq(t.given, maps.Values(values))
	}
	for _, block := range t.unit.Config.Generate {
		if !block.Disable && tfcode.IsVarFile(block.Path) {
			values, _ := tfcode.ParseSettings(block.Path, []byte(block.Contents)) // As above.
			t.given = slices.AppendSeq(t.given, maps.Values(values))
		}
	}
}

func (t *taker) addFile(file string, hasVariables bool) error {
	if fsread.IsPipe(file) {
		return fmt.Errorf("%s is a pipe, which can be read only once; write it to a file", file)
	}
	if hasVariables {
		if values, err := tfcode.ReadSettings(file); err == nil {
			t.addText(t.nameOf(file), "variables")
			for name, value := range values {
				t.addValue(t.nameOf(file)+variableMark+name, value)
			}
			return nil
		}
	}
	content, err := os.ReadFile(file)
	t.addText(t.nameOf(file), string(content))
	return err
}

func (t *taker) nameOf(file string) string {
	switch {
	case util.Within(t.unit.Dir, file):
		return ownPrefix + util.Rel(t.unit.Dir, file)
	case util.Within(t.top, file):
		return filePrefix + util.Rel(t.top, file)
	}
	return filePrefix + filepath.ToSlash(file)
}

// pathOf undoes nameOf. It returns "" for an entry that is no file's.
func (t *taker) pathOf(name string) string {
	name, _, _ = strings.Cut(name, variableMark)
	if path, ok := strings.CutPrefix(name, ownPrefix); ok {
		return util.Abs(t.unit.Dir, path)
	} else if path, ok := strings.CutPrefix(name, filePrefix); ok {
		return util.Abs(t.top, filepath.FromSlash(path))
	}
	return ""
}

// paths returns the folders of the unit and of its local code, and what that code or a variable names in the checkout.
func (t *taker) paths(dirs []string) []string {
	u := t.unit
	bases := slices.Compact([]string{u.Dir, cmp.Or(t.place.Source.LocalModuleDir(), u.Dir)})
	paths, words := slices.Concat(bases, dirs), u.GeneratedPaths()
	for _, dir := range slices.Clone(paths) {
		paths = append(paths, u.Code().Mentioned(dir)...)
	}
	for _, value := range cty.DeepValues(cty.TupleVal(append(slices.Clip(t.given), cty.ObjectVal(u.Config.Inputs)))) {
		if text := schema.Text(value); filepath.IsAbs(text) || strings.HasPrefix(text, "../") {
			words = append(words, text)
		}
	}
	for _, word := range words {
		for _, base := range bases {
			// A folder around the unit stands for a place, and not for all that is in it.
			if path := util.Abs(base, word); util.Within(t.top, path) && !util.Within(path, u.Dir) {
				paths = append(paths, path)
			}
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool {
		return t.place.InCache && util.Within(t.place.Root, path)
	})
}

// matching returns the files that some globs match.
func matching(globs []string) []string {
	var files []string
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(globs))) {
		base, _ := doublestar.SplitPattern(pattern)
		Walk(filepath.FromSlash(base), func(path string, _ fs.DirEntry) {
			if path = filepath.Clean(path); doublestar.MatchUnvalidated(pattern, filepath.ToSlash(path)) {
				files = append(files, path)
			}
		})
	}
	return files
}
