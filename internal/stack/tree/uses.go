package tree

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// Use says that one unit uses an output of another.
type Use struct {
	// User has the Base of the unit that it uses, and is no node of the tree.
	User, Of *Node
	Output   string
	// Dependency is the user's block, and Keys lead from its outputs to this one.
	Dependency string
	Keys       []string
}

// UsesOf returns who uses these outputs of some units, by user. It searches their repository, passes over the units
// whose InRepository is in except, and starts no program.
func (t *Tree) UsesOf(ctx context.Context, outputs map[*Node][]string, except map[string]bool) []Use {
	byRoot := map[string][]*Node{}
	for _, node := range ByPath(slices.Collect(maps.Keys(outputs))) {
		root, _ := gitrepo.Root(node.Dir)
		if root == "" {
			root = t.Dir
			if u := t.Evaluator.Glance(ctx, node.Ref, t.purpose, 0); u != nil {
				root = u.Top(root)
			}
		}
		byRoot[root] = append(byRoot[root], node)
	}
	var uses []Use
	for root, used := range byRoot {
		found, _ := t.Walker.Walk(root) // What can be read is enough here.
		users := make([]*Node, len(found.Units))
		for i, file := range found.Units {
			users[i] = &Node{Ref: load.RefOf(file), Base: used[0].Base, Commit: used[0].Commit}
		}
		each := make([][]Use, len(users))
		Each(users, func(i int, user *Node) {
			if !except[t.InRepository(user, user.Dir)] {
				each[i] = t.usesBy(ctx, user, used, outputs)
			}
		})
		uses = slices.Concat(uses, slices.Concat(each...))
	}
	slices.SortStableFunc(uses, func(a, b Use) int { return cmp.Compare(a.User.Dir, b.User.Dir) })
	return uses
}

func (t *Tree) usesBy(ctx context.Context, user *Node, used []*Node, outputs map[*Node][]string) []Use {
	u := t.Evaluator.Glance(ctx, user.Ref, t.purpose, eval.Edges)
	if u == nil {
		return nil
	}
	var uses []Use
	add := func(name, path string, usesOutput func(keys []string) bool) {
		file, _ := t.Evaluator.Target(path)
		for _, node := range used {
			labels, leadsThere := t.labelsTo(ctx, file, node)
			for _, output := range outputs[node] {
				if keys := append(slices.Clip(labels), output); leadsThere && usesOutput(keys) {
					uses = append(uses, Use{user, node, output, name, keys})
				}
			}
		}
	}
	for _, edge := range u.Edges(u.Config) {
		if edge.Name != "" {
			add(edge.Name, edge.Path, func(keys []string) bool { return u.UsesOutput(edge.Name, keys) })
		}
	}
	for _, read := range u.ReadDependencies() {
		if read.IsEnabled() {
			add(read.Name, util.Abs(read.Dir, read.ConfigPath), read.UsesOutput)
		}
	}
	return uses
}

// labelsTo reports whether a configuration is a unit's or that of a stack which has it, and returns the labels and keys
// that lead there.
func (t *Tree) labelsTo(ctx context.Context, file string, node *Node) ([]string, bool) {
	if filepath.Base(file) != eval.StackFile || !util.Within(filepath.Dir(file), node.Dir) {
		return nil, file == node.File
	}
	stack, _ := t.Evaluator.Stack(ctx, load.RefOf(file), t.purpose.Offline()) // A broken stack has no known members.
	for _, member := range stack.Members {
		if member.File() == file {
			continue
		}
		if labels, found := t.labelsTo(ctx, member.File(), node); found {
			return append(eval.LabelPath(member.Label), labels...), true
		}
	}
	return nil, false
}
