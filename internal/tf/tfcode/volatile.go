package tfcode

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terragrunt/terragrunt/util"
)

// CheckSteady returns why the initialised code in dir may act differently although it, its variables and the files that
// it reads are the same. Otherwise it returns those files, with the code of the child modules.
func (r *Reader) CheckSteady(dir, dataDir string, given Given) ([]FileRead, error) {
	usage, err := r.Usage(dir, dataDir)
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(usage.Types, func(used Type) bool { return used.Name == "terraform_remote_state" }):
		return nil, errors.New("its code uses terraform_remote_state")
	case len(usage.volatile) > 0:
		return nil, fmt.Errorf("its code uses %s()", usage.volatile[0])
	}
	reads, vague, err := r.filesRead(dir, given)
	local, _ := r.tree(dir) // It has just been read.
	for _, module := range usage.dirs {
		reads = append(reads, FileRead{Path: module, Pattern: "*.{tf,tofu,tf.json,tofu.json}"})
		if !slices.ContainsFunc(local, func(placed placedModule) bool { return placed.dir == module }) {
			more, alsoVague, moduleErr := r.filesRead(module, Given{})
			reads, vague, err = append(reads, more...), vague || alsoVague, errors.Join(err, moduleErr)
		}
	}
	if vague {
		return nil, errors.New("its code reads a file whose path is not known beforehand")
	}
	return reads, err
}

// CheckTemplate returns an error if a file that code reads is a template which reads files itself, or is volatile.
func CheckTemplate(path string) error {
	if IsCodeFile(path) {
		return nil
	}
	for _, call := range templateCalls(path) {
		if name := functionName(call); readsFiles(name) || isVolatile(name) {
			return fmt.Errorf("its template %s uses %s()", filepath.Base(path), name)
		}
	}
	return nil
}

// isVolatile also counts templatestring, whose template may call any function.
func isVolatile(function string) bool {
	return slices.Contains([]string{"timestamp", "plantimestamp", "uuid", "bcrypt", "templatestring"}, function)
}

// volatileCalls returns the functions in a file that give another value each time.
func volatileCalls(file *hcl.File) []string {
	var names []string
	for _, marker := range []string{"timestamp", "uuid", "bcrypt", "templatestring"} {
		for _, call := range nodesOf[*hclsyntax.FunctionCallExpr](file, marker) {
			if name := functionName(call); isVolatile(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

var upwardWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\.\.(?:/[^\s"'$;)*,\]{}]*[$*{]?|")`)
})

// upwardWords returns all that looks like a path with "..", also within a command or a row of data. One whose
// end is computed is cut to its folder.
func upwardWords(src []byte) []string {
	if !bytes.Contains(src, []byte("..")) {
		return nil
	}
	var words []string
	for _, match := range upwardWord().FindAllIndex(src, -1) {
		word := strings.TrimSuffix(string(src[match[0]:match[1]]), `"`)
		if strings.ContainsAny(word, "$*{") {
			word = path.Dir(word)
		}
		// The end of "and so on..." or of a sentence is none.
		if match[0] == 0 || strings.ContainsRune("/\"' =,;[\t\n", rune(src[match[0]-1])) {
			words = append(words, word)
		}
	}
	return words
}

// Mentioned returns the folders of the code in dir and of its local child modules, and whatever exists at a path with
// ".." that they mention, as for a script or an archive.
func (r *Reader) Mentioned(dir string) []string {
	tree, _ := r.tree(dir) // A folder that cannot be read mentions nothing.
	var paths []string
	for _, module := range tree {
		paths = append(paths, module.dir)
		for _, file := range module.files {
			for _, word := range file.upwardWords {
				paths = append(paths, util.Abs(module.dir, word))
				if !slices.ContainsFunc(module.Calls, func(call Call) bool { return call.Source == word }) {
					paths = append(paths, filepath.Join(dir, word))
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}
