package explain

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/spelling"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/stack/trial"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// Users says who uses an output.
type Users struct {
	Address string `json:"address"`
	Users   []user `json:"users"`
}

type user struct {
	Unit string `json:"unit"`
	// Input is "" for a use that is not in one input, as in a generate block.
	Input string `json:"input"`
}

// UsersOf searches the repository of an opened unit for the users of one of its outputs.
func UsersOf(ctx context.Context, units *tree.Tree, u *load.Unit, address Address) (*Users, error) {
	name, answer := address.keys[1], &Users{Address: address.Text, Users: []user{}}
	node := &tree.Node{Ref: u.Ref, Base: units.Dir}
	top := trial.Top(ctx, units, u.Dir, units.Dir)
	found, _ := units.Walker.Walk(top) // What can be read is enough here.
	WarnUngenerated(ctx, units, u.Purpose, found.Stacks)
	for _, use := range units.UsesOf(ctx, map[*tree.Node][]string{node: {name}}, nil) {
		other := u.Others().Glance(ctx, use.User.Ref, u.Purpose, eval.Edges|eval.Inputs)
		if other == nil {
			continue
		}
		for _, input := range inputsUsing(other, use.Dependency, use.Keys) {
			answer.Users = append(answer.Users, user{util.Rel(units.Dir, other.Dir), input})
		}
	}
	if answer.Users = slices.Compact(answer.Users); len(answer.Users) > 0 {
		return answer, nil
	}
	if err := u.Evaluate(eval.Early | load.PlaceParts); err != nil {
		return nil, err
	}
	if c, err := codeOf(ctx, u); err == nil && !c.isPartial && !slices.Contains(c.outputs, name) {
		return nil, fmt.Errorf("the module of %s has no output %s.%s", u.File, name, spelling.Hint(name, c.outputs))
	}
	return answer, nil
}

// inputsUsing returns the inputs that use what these keys lead to in the outputs of a dependency, or else "" if another
// part of the configuration does.
func inputsUsing(u *load.Unit, dependency string, keys []string) []string {
	leadsThere := func(used []string) bool {
		n := min(len(used), len(keys))
		return slices.Equal(used[:n], keys[:n])
	}
	uses := func(address ...string) bool {
		return slices.ContainsFunc(u.Trace(address...).Outputs, func(use eval.OutputPath) bool {
			return use.IsOf(dependency) && leadsThere(use.Keys)
		})
	}
	inputs := slices.DeleteFunc(slices.Sorted(maps.Keys(u.Config.Inputs)), func(name string) bool {
		return !uses("inputs", name)
	})
	isNamed := slices.ContainsFunc(u.OutputUses(dependency), func(use eval.OutputUse) bool { return leadsThere(use.Keys) })
	isRead := slices.ContainsFunc(u.ReadDependencies(), func(read eval.ReadDependency) bool {
		return read.Name == dependency && read.UsesOutput(keys)
	})
	if len(inputs) == 0 && (isNamed || isRead || uses("inputs")) {
		return []string{""}
	}
	return inputs
}

// String returns the answer for people.
func (u *Users) String() string {
	if len(u.Users) == 0 {
		return "no unit uses " + u.Address + "\n"
	}
	var text strings.Builder
	text.WriteString(u.Address + " is used by\n")
	width := 0
	for _, one := range u.Users {
		width = max(width, len(one.Unit))
	}
	for _, one := range u.Users {
		where := "inputs." + one.Input
		if one.Input == "" {
			where = "its configuration"
		}
		fmt.Fprintf(&text, "  %-*s   %s\n", width, one.Unit, where)
	}
	return text.String()
}

// WarnUngenerated names those of some stack files whose units are not all there, and so cannot have been looked at.
func WarnUngenerated(ctx context.Context, units *tree.Tree, purpose load.Purpose, stacks []string) {
	var names []string
	for _, file := range stacks {
		// A stack that cannot be evaluated has no known members.
		stack, _ := units.Evaluator.Stack(ctx, load.RefOf(file), purpose.Offline())
		if slices.ContainsFunc(stack.Members, func(member *eval.Member) bool { return !util.IsDir(member.Dir) }) {
			names = append(names, util.Rel(units.Dir, filepath.Dir(file)))
		}
	}
	if names != nil {
		units.Log.Warnf("The units of these stacks are left out until you run `terragrunt stack generate`: %s",
			strings.Join(names, ", "))
	}
}
