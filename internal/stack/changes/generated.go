package changes

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/util"
)

// This file compares what the stacks of two checkouts have generated, which git knows nothing of.

// addGeneratedReaders adds the units that read a generated file which differs, such as one beside a nested stack's
// file. It follows addDifferences.
func (c *comparison) addGeneratedReaders(ctx context.Context, older *checkout) {
	changes := c.generatedChanges(ctx, older)
	if len(changes) == 0 {
		return
	}
	for i, files := range c.readBy(ctx, c.newer, newIndex(changes)) {
		if node := c.newer.nodes[i]; c.reasons[node] == nil && !node.IsStack {
			for _, file := range files {
				c.reasons[node] = append(c.reasons[node], file+" generated differently")
			}
		}
	}
}

// generatedChanges returns the files that differ in the folders of the members of either checkout's stacks.
func (c *comparison) generatedChanges(ctx context.Context, older *checkout) []gitrepo.Change {
	folders := map[string]bool{}
	for _, in := range []*checkout{older, c.newer} {
		for _, node := range in.nodes {
			if !node.IsStack {
				continue
			}
			outline := c.tree.Outline(ctx, node)
			for _, member := range outline.Members {
				folders[util.Rel(in.dir, member.Dir)] = true
			}
			// A folder that is only copied is no member.
			for dir := range outline.Sources {
				folders[util.Rel(in.dir, dir)] = true
			}
		}
	}
	var changes []gitrepo.Change
	for folder := range folders {
		was, now := older.contents(util.Abs(older.dir, folder)), c.newer.contents(util.Abs(c.newer.dir, folder))
		for _, files := range []digest.Named{was, now} {
			for name := range files {
				if was[name] != now[name] {
					changes = append(changes, gitrepo.Change{Path: path.Join(folder, name), Kind: gitrepo.Edited})
				}
			}
		}
	}
	return changes
}

// contents returns digests of the files of a generated folder by relative path, without our records. Each covers
// whether the file is executable, and not the checkout's path. A folder is read once.
func (c *checkout) contents(dir string) digest.Named {
	if files, isRead := c.generated[dir]; isRead {
		return files
	}
	files := digest.Named{}
	manifest.Walk(dir, func(path string, entry fs.DirEntry) {
		name := util.Rel(dir, path)
		isRecord := strings.HasPrefix(entry.Name(), ".terragrunt-") && name != source.OriginFile
		info, err := entry.Info()
		if err != nil || isRecord || strings.Contains(name, eval.StackDir+"/") {
			return
		}
		content, _ := os.ReadFile(path) // We have just written it.
		content = bytes.ReplaceAll(content, []byte(filepath.ToSlash(c.dir)), nil)
		files[name] = digest.Of(append(content, byte(info.Mode()&0o100)))
	})
	c.generated[dir] = files
	return files
}
