package manifest

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// This file finds the paths in the command lines of hooks and of run_cmd.

// redirection matches a file that a shell is told to write.
var redirection = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`>\s*["']?[^\s;&|"']+`) })

// assignment matches a shell variable's name and its value.
var assignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w+)=["']?([^\s;&|"']+)`) })

// quotedWords matches what a shell takes as one word, such as a path with a space.
var quotedWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|'[^']*'`) })

// NamedByCommands returns the files that the calls of run_cmd name, as a hook would. The result of such a call is
// among a unit's values, so they matter only where that cannot be compared.
func NamedByCommands(reads eval.Reads) []string {
	return slices.DeleteFunc(namedByCommands(reads), util.IsDir)
}

func namedByCommands(reads eval.Reads) []string {
	var paths []string
	for _, command := range reads.Commands {
		paths = append(paths, namedIn([]string{command.Line}, command.Dir, []string{command.Dir})...)
	}
	return paths
}

// NamedFolders returns the folders that a unit's hooks and calls of run_cmd name in its repository, but for those
// around the unit or its module. A program may as well write there, so only their committed files can count.
func NamedFolders(u *load.Unit) []string {
	address, _ := u.Source() // A source that cannot be worked out has no folder.
	dirs := slices.Compact([]string{u.Dir, cmp.Or(ModuleDir(address, u.Dir), u.Dir)})
	top, _ := gitrepo.Root(u.Dir)
	// A folder in which run_cmd names a file is only where that script lies.
	ofCommands := namedByCommands(u.Reads())
	files := slices.DeleteFunc(slices.Clone(ofCommands), util.IsDir)
	ofCommands = slices.DeleteFunc(ofCommands, func(dir string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return util.Within(dir, file) })
	})
	return slices.DeleteFunc(append(namedByHooks(u, dirs), ofCommands...), func(path string) bool {
		isAround := slices.ContainsFunc(dirs, func(dir string) bool { return util.Within(path, dir) })
		return isAround || top == "" || !util.Within(top, path) || !util.IsDir(path)
	})
}

// namedByHooks returns the files and folders that a unit's hooks name.
func namedByHooks(u *load.Unit, dirs []string) []string {
	var paths []string
	for _, hook := range slices.Concat(u.Terraform().BeforeHooks, u.Terraform().AfterHooks) {
		paths = append(paths, namedBy(u, hook.Name, hook.Execute, hook.WorkingDir, dirs)...)
	}
	for _, hook := range u.Terraform().ErrorHooks {
		paths = append(paths, namedBy(u, hook.Name, hook.Execute, hook.WorkingDir, dirs)...)
	}
	return paths
}

// namedBy returns the paths that a hook's command line names. They start at one of dirs unless it has a working folder.
func namedBy(u *load.Unit, label string, execute []string, workingDir *string, dirs []string) []string {
	words := slices.Concat(execute, u.PartlyKnown(label, "execute"))
	if workingDir != nil {
		// It starts at the shell's folder, and the job that runs the unit may have another than this one.
		dirs = slices.Compact([]string{util.Abs(u.Session.Dir, *workingDir), util.Abs(u.Dir, *workingDir)})
		words = append(words, ".")
	}
	if toOrigin := cacheToOrigin(u, slices.Concat(words, dirs)); toOrigin != nil {
		words, dirs = slices.Clone(words), slices.Clone(dirs)
		for _, texts := range [][]string{words, dirs} {
			for i, text := range texts {
				texts[i] = toOrigin.Replace(text)
			}
		}
	}
	return namedIn(words, u.Dir, dirs)
}

// cacheToOrigin returns what turns a path in the unit's cache, as from get_working_dir, into that of its local source.
// It is nil if none of the texts has one, or there is no such source.
func cacheToOrigin(u *load.Unit, texts []string) *strings.Replacer {
	if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, u.DownloadDir()) }) {
		return nil
	}
	address, _ := u.Source() // A source that cannot be worked out has no folder.
	parsed, _ := source.Parse(cmp.Or(address, u.Dir), u.Dir)
	origin, isLocal := parsed.LocalDir()
	if !isLocal {
		return nil
	}
	return strings.NewReplacer(cache.Locate(u.DownloadDir(), u.Dir, parsed).Root, origin)
}

// namedIn returns the paths that exist and that a command line names: by its words and their parts, as in `sh -c`,
// --flag=PATH, file://PATH, @PATH or a glob. They start at one of dirs, or at a folder that it changes to.
func namedIn(execute []string, unitDir string, dirs []string) []string {
	line := redirection().ReplaceAllString(strings.Join(execute, " "), " ")
	top, inRepository := gitrepo.Root(unitDir)
	for _, question := range []string{"$(git rev-parse --show-toplevel)", "`git rev-parse --show-toplevel`"} {
		line = strings.ReplaceAll(line, question, top)
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n=:,;&|<>()\"'`", r) }
	parts := strings.FieldsFunc(line, isSeparator)
	if other := spelledOut(line); other != line {
		parts = append(parts, strings.FieldsFunc(other, isSeparator)...)
	}
	for _, quoted := range quotedWords().FindAllString(line, -1) {
		parts = append(parts, quoted[1:len(quoted)-1])
	}
	var entered []string
	for i := 1; i < len(parts); i++ {
		if !slices.Contains([]string{"cd", "pushd", "-C"}, parts[i-1]) {
			continue
		}
		// A folder that only the shell can work out is most often the top of the repository.
		if inRepository && strings.Contains(parts[i], "$") {
			parts[i] = top
		}
		for _, dir := range dirs {
			if next := util.Abs(dir, parts[i]); util.IsDir(next) && !slices.Contains(dirs, next) {
				dirs, entered = append(slices.Clip(dirs), next), append(entered, next)
			}
		}
	}
	var paths []string
	for _, word := range slices.Concat(execute, parts) {
		for _, prefix := range []string{"file://", "fileb://", "@"} {
			word = strings.TrimPrefix(word, prefix)
		}
		// A flag of one letter may be joined to its path, as in make -f/PATH.
		if len(word) > 2 && word[0] == '-' && strings.ContainsAny(word[2:3], "./") {
			word = word[2:]
		}
		for _, dir := range dirs {
			path := util.Abs(dir, word)
			mayBeGlob := strings.Contains(word, "/") && !strings.HasPrefix(word, "/*") || slices.Contains(entered, dir)
			// A plain word inside a longer text, such as a message, may be a folder's name by chance.
			mayBeFolder := strings.ContainsAny(word, "./") || slices.Contains(execute, word) || slices.Contains(entered, path)
			if util.IsFile(path) || mayBeFolder && util.IsDir(path) {
				paths = append(paths, path)
			} else if strings.ContainsAny(word, "*?") && mayBeGlob {
				paths = append(paths, namedByGlob(path, strings.Contains(word, "/"))...)
			}
		}
	}
	return paths
}

// namedByGlob returns the files that a glob matches. With folders it also returns those, and the one in which a **
// starts, which is not searched.
func namedByGlob(pattern string, folders bool) []string {
	matches, _ := filepath.Glob(pattern) // The word may be no pattern at all.
	if !folders {
		return slices.DeleteFunc(matches, util.IsDir)
	}
	if start, _, isDeep := strings.Cut(pattern, string(filepath.Separator)+"**"); isDeep && util.IsDir(start) {
		return append(slices.DeleteFunc(matches, util.IsDir), start)
	}
	return matches
}

// spelledOut returns another reading of a shell's line: with the variables that it sets filled in, and without a quote
// in the middle of a path, as in "$TOP"/script.
func spelledOut(line string) string {
	line = strings.NewReplacer(`"/`, "/", "'/", "/").Replace(line)
	for _, set := range assignment().FindAllStringSubmatch(line, -1) {
		line = strings.NewReplacer("${"+set[1]+"}", set[2], "$"+set[1]+"/", set[2]+"/").Replace(line)
	}
	return line
}
