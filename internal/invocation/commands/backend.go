package commands

import (
	"context"
	"errors"
	"fmt"

	"github.com/terragrunt/terragrunt/internal/cloud/transfer"
	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/remote"
	"github.com/terragrunt/terragrunt/util"
)

type backendOptions struct{ force bool }

func backendCommands(s *flags.Shared) []Command {
	o := &backendOptions{}
	force := flags.Switch("force", &o.force, "Go on although the bucket is not versioned.")
	all, failFast, shared := s.Flag("all"), s.Flag("fail-fast"), s.Flag("allow-shared-state")
	// A job that sets its role in a variable must not reach the buckets of another account.
	unit := flags.Group{Title: s.Unit.Title, Flags: append(
		[]flags.Flag{s.Flag("config"), s.Flag("download-dir")}, s.Credentials...,
	)}
	groups := func(own ...flags.Flag) []flags.Group {
		return []flags.Group{flags.Own(own...), unit, s.Feature, s.Backend}
	}
	// These would choose other units.
	refused := []flags.Group{s.Queue, s.Filter}
	return []Command{{
		Name: "backend bootstrap", Summary: "Create the bucket and table for remote state.",
		Groups: groups(all, failFast), run: backendBootstrap, Examples: []string{"backend bootstrap --all"},
		Refused: refused,
	}, {
		Name: "backend delete", Summary: "Delete a unit's remote state.",
		Groups: groups(force, all, failFast, shared), run: o.delete, Refused: refused,
	}, {
		Name: "backend migrate", Summary: "Move state from one unit to another.",
		Operands: Operands{Usage: "FROM_UNIT TO_UNIT", Min: 2, Max: 2}, Groups: groups(force, shared), run: o.migrate,
		Examples: []string{"backend migrate old/db new/db"}, Refused: refused,
	}, orphansCommand(s, unit), moveCommand(s, unit)}
}

// eachBucket calls do for every unit whose state lies in a bucket that we manage.
func (a *app) eachBucket(ctx context.Context, do func(*load.Unit, remote.Backend) error) error {
	return a.eachUnit(ctx, a.purpose(eval.FetchOutputs), func(u *load.Unit) ([]byte, error) {
		store, err := unitstate.Backend(ctx, u)
		switch {
		case errors.Is(err, remote.ErrUnmanaged) || err == nil && store != nil && store.Bucket() == "":
			u.Log.Warnf("Terragrunt does not manage the backend %q, so there is nothing to do", u.Config.RemoteState.Backend)
			return nil, nil
		case err != nil || store == nil:
			return nil, err
		}
		return nil, do(u, store)
	})
}

func backendBootstrap(ctx context.Context, a *app) error {
	return a.eachBucket(ctx, func(_ *load.Unit, store remote.Backend) error { return a.session.Bootstrap(ctx, store) })
}

func (o *backendOptions) delete(ctx context.Context, a *app) error {
	// Only a look at all units shows whether two of them have one state.
	if a.Many() {
		if err := a.claimStates(ctx); err != nil {
			return err
		}
	}
	checkLeftover := a.session.LeftoverCheck(a.purpose(eval.FetchOutputs))
	return a.eachBucket(ctx, func(u *load.Unit, store remote.Backend) error {
		if err := unitstate.CheckIsOwnState(ctx, u); err != nil {
			return err
		}
		if err := checkLeftover(ctx, u.Ref); err != nil {
			return err
		}
		if err := o.checkRecoverable(ctx, store); err != nil {
			return err
		}
		if agreed, err := a.session.Asker.Confirm(ctx, fmt.Sprintf("Delete the state %s?", store)); !agreed {
			return err
		}
		return store.Delete(ctx)
	})
}

// claimStates refuses a command on the buckets of many units if two have one state. Other failures wait for their
// unit's turn.
func (a *app) claimStates(ctx context.Context) error {
	purpose := a.purpose(eval.FetchOutputs)
	queue, err := a.queue(ctx, purpose)
	if err != nil {
		return err
	}
	tree.EachAtMost(a.Request.Parallelism, queue.Units, func(_ int, node *tree.Node) {
		if u, err := a.session.Open(ctx, node.Ref, purpose); err == nil {
			if store, err := unitstate.Backend(ctx, u); err == nil && store != nil && store.Bucket() != "" {
				_ = unitstate.CheckIsOwnState(ctx, u)
			}
		}
	})
	return a.session.CheckStates()
}

// checkRecoverable is transfer.RequireVersions, unless --force is given.
func (o *backendOptions) checkRecoverable(ctx context.Context, store remote.Backend) error {
	if o.force {
		return nil
	}
	return transfer.RequireVersions(ctx, store)
}

func (o *backendOptions) migrate(ctx context.Context, a *app) error {
	var units [2]*load.Unit
	var stores [2]remote.Backend
	for i, dir := range a.Args {
		// An empty operand is an unset shell variable, and must not pass for the working folder.
		if dir != "" {
			dir = util.Abs(a.WorkingDir, dir)
		}
		queue, err := tree.Single(a.ref(dir))
		if err == nil {
			units[i], err = a.session.Open(ctx, queue.Units[0].Ref, a.purpose(eval.FetchOutputs))
		}
		if err == nil {
			stores[i], err = unitstate.Backend(ctx, units[i])
		}
		if err == nil && stores[i] != nil && stores[i].Bucket() != "" {
			err = unitstate.CheckIsOwnState(ctx, units[i])
		}
		if err != nil && !errors.Is(err, remote.ErrUnmanaged) {
			return err
		}
	}
	if err := o.checkRecoverable(ctx, stores[0]); err != nil {
		return err
	}
	if stores[0] != nil && stores[1] != nil {
		if err := stores[0].MoveTo(ctx, stores[1]); !errors.Is(err, remote.ErrUnsupported) {
			return err
		}
	}
	return a.copyState(ctx, units[0], units[1])
}

// copyState has Terraform carry a state from one unit to another. The source stays.
func (a *app) copyState(ctx context.Context, from, to *load.Unit) error {
	_, state, err := a.pullState(ctx, from)
	if err != nil {
		return err
	}
	if state == nil {
		return fmt.Errorf("%s has no state to migrate", from.Dir)
	}
	runner, existing, err := a.pullState(ctx, to)
	if err != nil {
		return err
	}
	parsed, err := tfstate.Parse(existing)
	if existing != nil && (err != nil || !parsed.IsEmpty()) {
		return fmt.Errorf("%s has a state already, and it is not overwritten", to.Dir)
	}
	if source, target := from.Arguments().Workspace("state"), to.Arguments().Workspace("state"); source != target {
		a.log.Warnf("Copying the workspace %s of %s to the workspace %s of %s, as those are in use", source, from.Dir,
			target, to.Dir)
	}
	return runner.PushState(ctx, state)
}

// pullState returns a unit's runner, and its state or nil.
func (a *app) pullState(ctx context.Context, u *load.Unit) (*command.Runner, []byte, error) {
	runner, err := a.session.Start(ctx, u)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", u.Dir, err)
	}
	state, err := runner.PullState(ctx)
	return runner, state, err
}
