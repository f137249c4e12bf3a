// Package manifest says what a unit is made from. Git ranges, the reading= filter, Atlantis's patterns, reviewed plans,
// work done ahead and receipts all take their lists from here.
package manifest

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terragrunt/terragrunt/internal/base/glob"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// Manifest is what a unit or a stack is made from besides its own folder, by absolute path. The paths need not exist.
type Manifest struct {
	// Files start with the configuration. Every file below one of Dirs counts. Globs have forward slashes.
	Files, Dirs, Globs []string
}

// Paths returns the files and the folders, and the folders in which the globs start.
func (m Manifest) Paths() []string {
	paths := slices.Concat(m.Files, m.Dirs)
	for _, pattern := range m.Globs {
		base, _ := doublestar.SplitPattern(pattern)
		paths = append(paths, filepath.FromSlash(base))
	}
	return paths
}

// OfReads returns the manifest of a configuration file and what its evaluation has read.
func OfReads(file string, reads eval.Reads) Manifest {
	read := slices.Compact(slices.Sorted(slices.Values(slices.Concat(reads.Marked, reads.Other))))
	return Manifest{Files: append([]string{file}, read...), Globs: reads.Globs}
}

// ofConfig returns the manifest of a unit's configuration, with the variable files that it names.
func ofConfig(u *load.Unit) Manifest {
	m := OfReads(u.File, u.Reads())
	m.Files = append(m.Files, u.Arguments().VarFiles(u.Dir)...)
	for _, name := range []string{eval.ValuesFile, eval.AutoincludeFile} {
		if file := filepath.Join(u.Dir, name); !slices.Contains(m.Files, file) && util.IsFile(file) {
			m.Files = append(m.Files, file)
		}
	}
	for _, block := range u.Terraform().ExtraArguments {
		// A list that waits for an output may have words that do not.
		for _, name := range []string{"arguments", "required_var_files", "optional_var_files"} {
			for _, word := range u.PartlyKnown(block.Name, name) {
				pattern := strings.ReplaceAll(word, eval.UnknownWord, "*")
				m.Files = append(m.Files, slices.DeleteFunc(namedIn([]string{pattern}, u.Dir, []string{u.Dir}), util.IsDir)...)
			}
		}
	}
	return m
}

// Of returns the manifest of an evaluated unit: its configuration, and the local code that it runs. It fetches nothing.
// It is the same whatever variables a command is given.
func Of(u *load.Unit) Manifest { return of(u, ReadWhenRun(u)) }

// ForSelection is Of with just the paths that the unit's variables can lead to in this command.
func ForSelection(u *load.Unit) Manifest { return of(u, readWhenRun(u, true)) }

func of(u *load.Unit, run Manifest) Manifest {
	m, code := ofConfig(u), OfCode(u)
	m.Files, m.Dirs, m.Globs = slices.Concat(m.Files, code.Files, run.Files), code.Dirs, slices.Concat(m.Globs, run.Globs)
	return m
}

// OfCode returns the local modules that a unit runs, at any depth, and the files that it names beside them.
func OfCode(u *load.Unit) Manifest {
	var m Manifest
	// The unit's own code and its generated code run in the module's folder, if there is one, so their paths start there.
	base := u.Dir
	address, _ := u.Source() // A source that cannot be worked out has no folder.
	if module := ModuleDir(address, u.Dir); module != "" {
		base, m.Dirs, m.Files = module, []string{module}, u.Arguments().VarFiles(module)
	}
	for _, relative := range append(u.GeneratedPaths(), calledFromUnit(u, base)...) {
		if path := filepath.Join(base, relative); tfcode.HasCode(path) {
			m.Dirs = append(m.Dirs, path)
		} else {
			m.Files = append(m.Files, path)
		}
	}
	m.Dirs = append(m.Dirs, calledByAbsolutePath(u)...)
	for _, dir := range append([]string{u.Dir}, m.Dirs...) {
		if needs, err := u.Code().Requirements(dir); err == nil {
			m.Dirs = append(m.Dirs, needs.LocalDirs[1:]...)
		}
	}
	return m
}

// calledFromUnit returns the local modules that the code in a unit's folder calls, by their paths from the run folder.
// That code is laid over the module in base, with any child modules of the unit's own.
func calledFromUnit(u *load.Unit, base string) []string {
	callers := []string{"."}
	if module, err := u.Code().Read(base); err == nil && base != u.Dir {
		callers = append(callers, localCalls(module, ".")...)
	}
	var called []string
	for i := 0; i < len(callers); i++ {
		if !filepath.IsLocal(callers[i]) {
			continue
		}
		own, err := u.Code().Read(filepath.Join(u.Dir, callers[i]))
		if err != nil {
			continue
		}
		for _, path := range localCalls(own, callers[i]) {
			if called = append(called, path); !slices.Contains(callers, path) && len(callers) < maxCallers {
				callers = append(callers, path)
			}
		}
	}
	return called
}

// maxCallers ends a loop of calls through links.
const maxCallers = 1000

func localCalls(module *tfcode.Module, dir string) []string {
	var paths []string
	for _, call := range module.Calls {
		if call.IsLocal() {
			paths = append(paths, filepath.Join(dir, call.Source))
		}
	}
	return paths
}

// calledByAbsolutePath returns the folders of the modules that generated code calls so, as from get_repo_root().
func calledByAbsolutePath(u *load.Unit) []string {
	var dirs []string
	for _, block := range u.Config.Generate {
		if !tfcode.IsCodeFile(filepath.Base(block.Path)) {
			continue
		}
		for _, text := range u.GeneratedTexts(block) {
			if !strings.Contains(text, "module") {
				continue
			}
			for _, call := range u.Code().ReadText(block.Path, text).Calls {
				if filepath.IsAbs(call.Source) && tfcode.HasCode(call.Source) {
					dirs = append(dirs, filepath.Clean(call.Source))
				}
			}
		}
	}
	return dirs
}

// ReadWhenRun returns a unit's source if that is a local file, the files that its hooks name, and those that its
// local and generated code reads with file() and its kin.
func ReadWhenRun(u *load.Unit) Manifest { return readWhenRun(u, false) }

func readWhenRun(u *load.Unit, inThisCommand bool) Manifest {
	var m Manifest
	address, _ := u.Source()                                 // A source that cannot be worked out has no folder.
	parsed, _ := source.Parse(cmp.Or(address, u.Dir), u.Dir) // Likewise.
	if file, ok := parsed.LocalFile(); ok {
		m.Files = append(m.Files, file)
	}
	var varFiles []tfcode.FileRead
	for _, file := range u.Arguments().VarFiles(u.Dir) {
		varFiles = append(varFiles, tfcode.FileRead{Path: file})
	}
	for _, read := range seenFromCache(u, parsed, u.Dir, varFiles) {
		m.Files = append(m.Files, read.Path)
	}
	dirs := slices.Compact([]string{u.Dir, cmp.Or(ModuleDir(address, u.Dir), u.Dir)})
	m.Files = append(m.Files, slices.DeleteFunc(namedByHooks(u, dirs), util.IsDir)...)
	given := givenBy(u, dirs)
	if inThisCommand {
		given.Overruled = func() []string { return overruled(u, dirs) }
	}
	for _, dir := range dirs {
		if dir != u.Dir {
			addOwnCode(u, given)
		}
		reads, _ := u.Code().FilesRead(dir, given) // A module that is missing fails the run.
		for _, read := range append(reads, seenFromCache(u, parsed, dir, reads)...) {
			if read.Pattern == "" {
				m.Files = append(m.Files, read.Path)
			} else {
				m.Globs = append(m.Globs, glob.Join(read.Path, read.Pattern))
			}
		}
	}
	return m
}

// seenFromCache returns what paths that start at dir lead to from the unit's run folder, if they climb out of the
// cache and there is something there.
func seenFromCache(u *load.Unit, module source.Source, dir string, reads []tfcode.FileRead) []tfcode.FileRead {
	var outside []tfcode.FileRead
	for _, read := range reads {
		if util.Within(dir, read.Path) {
			continue
		}
		place := cache.Locate(u.DownloadDir(), u.Dir, module)
		read.Path = util.Abs(place.Run, util.Rel(dir, read.Path))
		if _, err := os.Stat(read.Path); err == nil && !util.Within(place.Root, read.Path) &&
			!util.Within(read.Path, place.Root) {
			outside = append(outside, read)
		}
	}
	return outside
}

// ModuleDir returns the folder of the module that a unit's source names, or "" if that is not local or there is none.
func ModuleDir(address, unitDir string) string {
	parsed, err := source.Parse(address, unitDir)
	if address == "" || err != nil {
		return ""
	}
	return parsed.LocalModuleDir()
}

// CodeBelow returns the files of Terraform code and of HCL at any depth in a module's folder.
func CodeBelow(dir string) []string {
	var files []string
	Walk(dir, func(path string, entry fs.DirEntry) {
		if tfcode.IsCodeFile(entry.Name()) || filepath.Ext(path) == ".hcl" {
			files = append(files, path)
		}
	})
	return files
}

// Walk visits all that is no folder below dir. It leaves out git's and Terraform's own folders, caches, and what cannot
// be read.
func Walk(dir string, visit func(path string, entry fs.DirEntry)) {
	_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case !entry.IsDir():
			visit(path, entry)
		case entry.Name() == ".git" || entry.Name() == ".terraform" || entry.Name() == cache.DirName:
			return filepath.SkipDir
		}
		return nil
	})
}
