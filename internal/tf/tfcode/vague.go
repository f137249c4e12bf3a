package tfcode

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/base/glob"
	"github.com/terragrunt/terragrunt/util"
)

// This file says what a path may lead to that cannot be worked out before Terraform runs.

// readsAbove returns what the computed end of a path may reach outside the folder at which it starts: by any path with
// ".." that a variable or a local holds, here or in a caller, or that a file of data which is read mentions.
func (in *instance) readsAbove(reads []FileRead) []FileRead {
	if in.openEnded == nil {
		return nil
	}
	var words []string
	for from := in; from != nil; from = from.caller {
		words = append(words, slices.DeleteFunc(from.allStrings(), func(text string) bool { return !leadsUp(text) })...)
	}
	for _, read := range reads {
		files := []string{read.Path}
		if read.Pattern != "" && read.Pattern != "**" {
			files, _ = doublestar.FilepathGlob(glob.Join(read.Path, read.Pattern)) // Terraform reports a bad pattern.
		}
		for _, file := range slices.DeleteFunc(files, IsCodeFile) {
			words = append(words, upwardWords(smallFile(file))...)
		}
	}
	var above []FileRead
	for _, start := range slices.Compact(slices.Sorted(slices.Values(in.openEnded))) {
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
			above = append(above, in.existing(filepath.Join(start, word), true)...)
		}
	}
	return above
}

// mentionedBy returns what lies at the paths with ".." anywhere in the code, if some path cannot be worked out. They
// may start at their module, at the root module, or where such a path does.
func mentionedBy(instances []*instance) []FileRead {
	var starts []string
	for _, in := range instances {
		starts = append(starts, in.openEnded...)
		if in.vague {
			starts = append(starts, in.root)
		}
	}
	starts = slices.Compact(slices.Sorted(slices.Values(starts)))
	var reads []FileRead
	seen := map[string]bool{}
	for _, in := range instances {
		if starts == nil || seen[in.dir] {
			continue
		}
		seen[in.dir] = true
		for _, file := range in.files {
			for _, word := range file.upwardWords {
				if slices.ContainsFunc(in.Calls, func(call Call) bool { return call.Source == word }) {
					continue
				}
				for _, start := range append(slices.Clip(starts), in.dir) {
					reads = append(reads, in.existing(filepath.Join(start, word), true)...)
				}
			}
		}
	}
	return reads
}

func leadsUp(text string) bool { return strings.Contains(text, "../") }

// existing returns a read of the file at a path, or with orFolder of all in the folder there. A folder around the
// module stands for a place, and not for what is in it.
func (in *instance) existing(path string, orFolder bool) []FileRead {
	if util.IsFile(path) {
		return []FileRead{{Path: path}}
	}
	if top, _ := gitrepo.Root(path); orFolder && top != "" && util.IsDir(path) && !util.Within(path, in.root) {
		return []FileRead{{path, "**"}}
	}
	return nil
}
