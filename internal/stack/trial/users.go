package trial

import (
	"context"
	"errors"

	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/unit/load"
)

// GeneratedUsers returns, by the location of a state, the real folders of the units that would use it once the stacks
// below top were generated. It warns of a stack that cannot be.
func GeneratedUsers(
	ctx context.Context, t *tree.Tree, purpose load.Purpose, top string,
) (users map[string][]string, err error) {
	if found, err := t.Walker.Walk(top); err != nil || len(found.Stacks) == 0 {
		return nil, err
	}
	view, err := New(t.Setup, purpose, top, Move{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, view.Close()) }()
	repository, err := view.Repository(ctx, top)
	for dir, cause := range repository.Ungenerated {
		t.Log.WarnOnce("states of "+dir, "The stack %s cannot be generated, so its states are unknown: %v", dir, cause)
	}
	locations := make([]string, len(repository.Units))
	tree.Each(repository.Units, func(i int, node *tree.Node) {
		if IsGenerated(node.Dir) {
			locations[i] = view.Location(ctx, node.Ref)
		}
	})
	users = map[string][]string{}
	for i, location := range locations {
		if location != "" {
			users[location] = append(users[location], view.Out(repository.Units[i].Dir))
		}
	}
	return users, err
}
