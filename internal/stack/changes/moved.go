package changes

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/util"
)

// addMoves pairs each removed unit with the new one that git finds its files renamed to, or those of its stack, if the
// two have one module.
func (c *comparison) addMoves(ctx context.Context, older *checkout, renames []gitrepo.Rename) {
	isPair := func(old, moved *tree.Node) bool {
		return old != nil && old.Removed && old.MovedTo == nil && moved != nil && !moved.Missing &&
			moved.MovedFrom == nil && old.IsStack == moved.IsStack &&
			!util.IsFile(util.Abs(older.dir, util.Rel(moved.Base, moved.File)))
	}
	haveOneModule := func(old, moved *tree.Node) bool {
		was, now := c.moduleOf(ctx, old), c.moduleOf(ctx, moved)
		return was == now || was != "" && renamedShare(older, was, now, renames) > 0.5
	}
	// Git may pair equal files at random, so a rename that keeps the folder's name counts first.
	for _, needsSameName := range []bool{true, false} {
		for _, rename := range renames {
			from, to := path.Dir(rename.From), path.Dir(rename.To)
			old, moved := c.tree.Known(util.Abs(older.dir, from)), c.tree.Known(util.Abs(c.newer.dir, to))
			switch {
			case !isPair(old, moved) || needsSameName && path.Base(from) != path.Base(to):
			case old.IsStack && path.Base(rename.From) == eval.StackFile:
				old.MovedTo, moved.MovedFrom = moved, old
				for _, member := range older.nodes {
					successor := c.tree.Known(util.Abs(moved.Dir, util.Rel(old.Dir, member.Dir)))
					if !member.IsStack && slices.Contains(generate.StacksOf(member.File), old.File) &&
						isPair(member, successor) && haveOneModule(member, successor) {
						member.MovedTo, member.MovedWith, successor.MovedFrom = successor, old, member
					}
				}
			case !old.IsStack && haveOneModule(old, moved) &&
				(c.moduleOf(ctx, old) != "" || renamedShare(older, from, to, renames) > 0):
				old.MovedTo, moved.MovedFrom = moved, old
			}
		}
	}
}

// renamedShare returns how much of a folder's code git finds renamed to another, from 0 to 1. Only the files with
// resources or calls count, if there are any, since those of versions and the like are the same in unrelated modules.
func renamedShare(older *checkout, from, to string, renames []gitrepo.Rename) float64 {
	entries, _ := os.ReadDir(util.Abs(older.dir, from)) // A module that is not local has none.
	var code, making []string
	for _, entry := range entries {
		if file := path.Join(from, entry.Name()); tfcode.IsCodeFile(file) {
			code = append(code, file)
			if tfcode.MakesResources(util.Abs(older.dir, file)) {
				making = append(making, file)
			}
		}
	}
	if making != nil {
		code = making
	}
	renamed := 0
	for _, rename := range renames {
		if path.Dir(rename.To) == to && slices.Contains(code, rename.From) {
			renamed++
		}
	}
	return float64(renamed) / float64(max(1, len(code)))
}

// moduleOf names a unit's module in a way that holds in any checkout and version. It is "" without a source.
func (c *comparison) moduleOf(ctx context.Context, node *tree.Node) string {
	address := c.tree.Outline(ctx, node).Source
	parsed, err := source.Parse(address, node.Dir)
	switch dir := parsed.LocalModuleDir(); {
	case address == "" || err != nil:
		return address
	case dir == node.Dir:
		return ""
	case dir != "":
		return c.tree.InRepository(node, dir)
	}
	return strings.TrimSuffix(parsed.Root, ".git") + "//" + parsed.Subdir
}
