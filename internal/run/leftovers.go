package run

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/stack/trial"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// This file keeps a unit that has left its stack from taking a state down that another unit has now, as after a block
// has got a new path. The two are seldom in one run, and the user has been advised to destroy the first.

// checkLeftovers refuses a run that would destroy such a unit.
func (c stateChecks) checkLeftovers(ctx context.Context, units *schedule.Schedule) error {
	if c.jobs.typed.Name != "apply" && c.jobs.typed.Name != "destroy" || c.allowsShared {
		return nil
	}
	for _, t := range units.Tasks {
		// A run over many that applies destroy plans is one that destroys.
		mayDestroy := c.jobs.destroying || !c.queue.Many
		if !units.Runs(t.Dir) || t.Removed || !mayDestroy || c.members.Check(ctx, t.File) == nil ||
			!c.jobs.destroying && !c.finder.appliesDestroyPlan(ctx, t) {
			continue
		}
		if err := c.checkHasNoHeir(ctx, t.Node); err != nil {
			return fmt.Errorf("nothing was destroyed: %w", err)
		}
	}
	return nil
}

// LeftoverCheck returns what refuses such a unit for a command that deletes its state. That is safe for concurrent use,
// and searches the repository once for all units.
func (s *Session) LeftoverCheck(purpose load.Purpose) func(context.Context, load.Ref) error {
	c := stateChecks{
		tree: s.Tree(purpose), outputs: s.Outputs, members: generate.NewMembers(s, s.Log, purpose), purpose: purpose,
		jobs: &jobs{typed: tfargs.Parse([]string{"apply"})}, generated: &util.Memo[string, map[string][]string]{},
	}
	var searching sync.Mutex
	return func(ctx context.Context, ref load.Ref) error {
		if s.Settings.State.AllowShared || c.members.Check(ctx, ref.File) == nil {
			return nil
		}
		searching.Lock()
		defer searching.Unlock()
		return c.checkHasNoHeir(ctx, &tree.Node{Ref: ref})
	}
}

// checkHasNoHeir returns an error if another unit has the state of one that has left its stack.
func (c stateChecks) checkHasNoHeir(ctx context.Context, left *tree.Node) error {
	location, top := c.locationOf(ctx, left), generate.Surroundings(left.File)
	if location == "" {
		return nil
	}
	others := c.tree.UnitsBelow(top)
	isHeir := make([]bool, len(others))
	tree.Each(others, func(i int, other *tree.Node) {
		// A migration through Terraform leaves a copy of the state behind.
		hasState := c.locationOf(ctx, other) == location ||
			slices.Contains(cache.Earlier(other.File), left.File) && c.haveOneState(ctx, left, other)
		isHeir[i] = other.Dir != left.Dir && hasState && c.members.Check(ctx, other.File) == nil
	})
	var heir string
	var err error
	if i := slices.Index(isHeir, true); i >= 0 {
		heir = others[i].Dir
	} else if heir, err = c.userOnceGenerated(ctx, top, location, left.Dir); heir == "" {
		return err
	}
	return fmt.Errorf("%s is no longer in its stack file, and %s now has its state, %s; delete the first folder without "+
		"destroying it", left.Dir, heir, location)
}

// userOnceGenerated returns the folder of a unit, other than one, that the stack files below top give a state, or "".
// After a pull, or in a fresh checkout, that folder does not exist yet.
func (c stateChecks) userOnceGenerated(ctx context.Context, top, location, except string) (string, error) {
	if location == "" {
		return "", nil
	}
	users, err := c.generated.Do(top, func() (map[string][]string, error) {
		return trial.GeneratedUsers(ctx, c.tree, c.purpose, top)
	})
	if i := slices.IndexFunc(users[location], func(dir string) bool { return dir != except }); i >= 0 {
		return users[location][i], nil
	}
	if err != nil {
		return "", fmt.Errorf("looking for another unit with the state %s: %w", location, err)
	}
	return "", nil
}
