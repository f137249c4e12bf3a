package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/cloud/transfer"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/stack/trial"
	"github.com/terragrunt/terragrunt/remote"
	"github.com/terragrunt/terragrunt/util"
)

// stateMove is the way of one workspace's state.
type stateMove struct {
	transfer.Move
	// from and to are the workspaces.
	from, to string
}

// checkStates finds the states that have to move, and refuses if any of them cannot.
func (p *Plan) checkStates(ctx context.Context, after side) error {
	for _, u := range p.units {
		err := u.check(ctx)
		if err == nil {
			u.states, err = u.findStates(ctx)
		}
		switch isMissing := errors.Is(err, remote.ErrNoBucket); {
		case isMissing && (p.Force || u.isTemplate) && !errors.Is(err, errNoDestination):
		case isMissing && !errors.Is(err, errNoDestination):
			return fmt.Errorf("%s: %w; check your credentials, or give --force if the unit has never been applied",
				p.name(u.before.Dir), err)
		case err != nil:
			return err
		}
	}
	return p.checkUnshared(ctx, after)
}

var errNoDestination = errors.New("create it first, with `terragrunt backend bootstrap` in a unit that uses it")

// checkUnshared refuses to move a state from, or to, a location that another unit uses.
func (p *Plan) checkUnshared(ctx context.Context, after side) error {
	if !slices.ContainsFunc(p.units, func(u *unit) bool { return u.states != nil }) {
		return nil
	}
	locations := make([]string, len(after.Units))
	tree.Each(after.Units, func(i int, node *tree.Node) { locations[i] = after.Location(ctx, node.Ref) })
	users := map[string][]string{}
	for i, node := range after.Units {
		users[locations[i]] = append(users[locations[i]], after.Out(node.Dir))
	}
	for _, u := range p.units {
		location := u.before.Location(u.before.Variable(workspaceVariable))
		users[location] = append(users[location], u.after.Dir)
	}
	delete(users, "")
	for _, u := range p.units {
		for _, state := range u.states {
			for _, location := range []string{u.before.Location(state.from), u.after.Location(state.to)} {
				if i := slices.IndexFunc(users[location], func(dir string) bool { return dir != u.after.Dir }); i >= 0 {
					return fmt.Errorf("%s uses the state %s too, so that of %s is not moved; give each unit its own",
						p.name(users[location][i]), p.name(location), p.name(u.before.Dir))
				}
			}
		}
	}
	return nil
}

// findStates returns the unit's states that are not where they belong afterwards, as the files lie now.
func (u *unit) findStates(ctx context.Context) ([]stateMove, error) {
	if u.isLocal() {
		return u.findLocal(ctx)
	}
	if !u.changesBackend() && u.before.Variable(workspaceVariable) == u.after.Variable(workspaceVariable) {
		return nil, nil
	}
	if u.before.Backend.Type == "local" || u.after.Backend.Type == "local" {
		return nil, fmt.Errorf("%s changes between a local state and another with its path; %s",
			u.plan.name(u.before.Dir), byHand)
	}
	from, err := u.plan.statesOf(ctx, u.before)
	if err != nil {
		return nil, err
	}
	to, err := u.plan.statesOf(ctx, u.after)
	if err != nil {
		return nil, err
	}
	moves, err := u.findBetween(ctx, from, to)
	if bucket, isDeleted := from.(remote.Backend); err == nil && moves != nil && isDeleted && !u.plan.Force {
		err = transfer.RequireVersions(ctx, bucket)
	}
	return moves, err
}

func (u *unit) isLocal() bool {
	return u.before.Backend.Type == "local" && u.after.Backend.Type == "local"
}

// statesOf reaches a remote backend directly where that is sure to find what Terraform does, and else through that.
func (p *Plan) statesOf(ctx context.Context, s *trial.Site) (transfer.States, error) {
	// A state is moved as it is stored, so its encryption is no obstacle.
	stored := backend.Config{Type: s.Backend.Type, Values: s.Backend.Values}
	env := maps.Clone(s.Unit.Arguments().Env("init"))
	maps.DeleteFunc(env, func(name, _ string) bool { return strings.HasPrefix(name, "TF_ENCRYPTION") })
	if backend.DirectReadObstacle(stored, env) != "" {
		return p.throughTerraform(ctx, s)
	}
	store, err := s.Store(ctx)
	if err != nil {
		return nil, err
	}
	return store.(transfer.States), nil
}

// findLocal is findStates for a local backend. A state in the folder may have come along with that, or have stayed.
func (u *unit) findLocal(ctx context.Context) ([]stateMove, error) {
	var all []stateMove
	from, to := u.before.RunFolders(), u.after.RunFolders()
	for i := range min(len(from), len(to)) {
		for _, made := range []trial.Move{{}, u.plan.Move} {
			source, sourceErr := localStates(u.before, from[i], made)
			destination, destinationErr := localStates(u.after, to[i], trial.Move{})
			if err := cmp.Or(sourceErr, destinationErr); err != nil {
				return nil, err
			}
			moves, err := u.findBetween(ctx, source, destination)
			if err != nil {
				return nil, err
			}
			for _, move := range moves {
				if !slices.ContainsFunc(all, func(known stateMove) bool { return known.From.String() == move.From.String() }) {
					all = append(all, move)
				}
			}
		}
	}
	return all, nil
}

// localStates returns the states that a Terraform in run has, where a move has taken them.
func localStates(s *trial.Site, run string, made trial.Move) (transfer.States, error) {
	values := map[string]cty.Value{}
	for _, key := range []string{"path", "workspace_dir"} {
		usual := backend.KindOf("local").Default(key)
		values[key] = cty.StringVal(made.Apply(util.Abs(run, cmp.Or(schema.Text(s.Backend.Values[key]), usual))))
	}
	store, err := s.Open(backend.Config{Type: "local", Values: values})
	if err != nil {
		return nil, err
	}
	return store.(transfer.States), nil
}

// findBetween returns the moves of all workspaces that have a state, each checked.
func (u *unit) findBetween(ctx context.Context, from, to transfer.States) ([]stateMove, error) {
	old, err := from.Workspaces(ctx)
	if err != nil {
		return nil, err
	}
	existing, err := to.Workspaces(ctx)
	if errors.Is(err, remote.ErrNoBucket) {
		return nil, fmt.Errorf("%s: %w; %w", u.plan.name(u.after.Dir), err, errNoDestination)
	} else if err != nil {
		return nil, err
	}
	var candidates []stateMove
	for _, workspace := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(old, existing)))) {
		candidates = append(candidates, stateMove{from: workspace, to: workspace})
	}
	if was, is := u.before.Variable(workspaceVariable), u.after.Variable(workspaceVariable); was != is {
		// The workspace follows the path, so the others are other units'.
		candidates = []stateMove{{from: cmp.Or(was, backend.DefaultWorkspace), to: cmp.Or(is, backend.DefaultWorkspace)}}
	}
	var moves []stateMove
	holder := transfer.NewHolder("mv " + u.before.Dir + " " + u.after.Dir)
	for _, move := range candidates {
		move.From, move.To = from.State(move.from, holder), to.State(move.to, holder)
		if u.isOnePlace(move) {
			continue
		}
		found, err := move.Check(ctx)
		if err != nil {
			return nil, err
		}
		// Once the folder has moved, what lies at the destination may be the unit's own.
		if found.IsTaken && !u.plan.hasMoved {
			return nil, move.TakenError()
		}
		// Check has found no lock of another's, so any that a stranger sees is left from a stopped attempt.
		anonymous := transfer.Move{From: from.State(move.from, ""), To: to.State(move.to, "")}
		if found.Exists && !found.IsTaken || u.plan.hasMoved && anonymous.RequireUnlocked(ctx) != nil {
			moves = append(moves, move)
		}
	}
	return moves, nil
}

func (u *unit) isOnePlace(move stateMove) bool {
	if u.isLocal() {
		return move.From.String() == move.To.String() || fsread.IsSame(move.From.String(), move.To.String())
	}
	location := u.before.Location(move.from)
	return location != "" && location == u.after.Location(move.to)
}

// moveStates moves the unit's states once the folder has moved.
func (u *unit) moveStates(ctx context.Context) (err error) {
	if u.isLocal() {
		if u.states, err = u.findLocal(ctx); err != nil {
			return err
		}
	}
	log := u.plan.tree.Log
	for _, state := range u.states {
		switch err := state.Run(ctx); {
		case errors.Is(err, transfer.ErrStays):
			log.Warnf("%s has been copied and stays where it was; delete it by hand, and do not destroy it", state.From)
		case err != nil:
			return err
		default:
			log.Infof("Moved the state to %s", u.plan.name(state.To.String()))
		}
	}
	return nil
}
