package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/guard"
	"github.com/terragrunt/terragrunt/internal/base/priority"
	"github.com/terragrunt/terragrunt/internal/cloud/auth"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/internal/unit/receipt"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// ahead has units fetch, initialise and plan before their turn. A unit's turn goes just as it would without that, but
// finds its cache ready, and may find the answer to its call of Terraform. Nil does nothing.
type ahead struct {
	session *unit.Session
	jobs    *jobs
	skipper skipper
	// ctx is the run's. What a unit shares with others, such as a role's session, is obtained under it.
	ctx    context.Context
	units  *schedule.Schedule
	action action
	// starts has an entry for each unit that is to run, by folder.
	starts  map[string]*start
	surveys util.Memo[string, surveyed]
	// over has the folders of the units that have ended, as keys.
	over sync.Map
}

// start is the work that one unit does ahead.
type start struct {
	// mu is held by that work for as long as it lasts.
	mu      sync.Mutex
	early   command.Early
	release func()

	// command guards the rest.
	command sync.Mutex
	inTurn  bool
	// madeFrom is the manifest that the command is run with, and stop interrupts that.
	madeFrom manifest.Entries
	stop     context.CancelFunc
}

// surveyed is what others need to know of a unit before they work ahead of it.
type surveyed struct {
	// mayHaveHooks is also set if that cannot be told.
	mayHaveHooks bool
	// state is its location, or "".
	state string
}

func newAhead(ctx context.Context, r *run, units *schedule.Schedule, action action) *ahead {
	// An auth provider may ask for a code, and would run twice.
	if r.NoWorkAhead || r.IgnoreOrder || len(units.Order) < 2 || r.session.Settings.Auth.Command != "" {
		return nil
	}
	a := &ahead{
		session: r.session.Session, jobs: r.jobs, skipper: r.skipper,
		ctx: auth.Tentative(ctx), units: units, action: action, starts: map[string]*start{},
	}
	for dir := range units.Order {
		a.starts[dir] = &start{}
	}
	return a
}

func (a *ahead) ended(t *schedule.Task) {
	if a != nil {
		a.over.Store(t.Dir, true)
	}
}

func (a *ahead) survey(t *schedule.Task) surveyed {
	found, _ := a.surveys.Do(t.Dir, func() (surveyed, error) {
		j := a.jobs.of(t)
		u := a.session.Survey(a.ctx, j.Ref, j.purpose)
		if u == nil {
			return surveyed{mayHaveHooks: true}, nil
		}
		return surveyed{u.HasHooksBefore(j.command.Name), unitstate.Location(u, j.command, u.CodeAtHand())}, nil
	})
	return found
}

// blocker returns a unit that has to end before a task may work ahead, or nil: one that shares its state, or one that
// it waits for at any depth and whose hook may change what it works with.
func (a *ahead) blocker(t *schedule.Task) *schedule.Task {
	own, before := a.survey(t), a.units.Order.Reach(t.Dir)
	for _, other := range a.units.Tasks {
		if _, over := a.over.Load(other.Dir); over || other == t || !a.units.Runs(other.Dir) {
			continue
		}
		if found := a.survey(other); before[other.Dir] && found.mayHaveHooks || own.state != "" && found.state == own.state {
			return other
		}
	}
	return nil
}

// work is the scheduler's Ahead. Whatever fails is left for the unit's turn.
func (a *ahead) work(ctx context.Context, t *schedule.Task) (after *schedule.Task) {
	s := a.starts[t.Dir]
	s.mu.Lock()
	defer s.mu.Unlock()
	held, release := a.session.Log.For(t.Dir).Held()
	err := guard.Run(func() error {
		if t.Protected || t.Decided || t.Removed || s.isInTurn() || a.survey(t).mayHaveHooks {
			return nil
		}
		if after = a.blocker(t); after != nil {
			return nil
		}
		s.release = release
		return a.workIn(priority.Low(auth.Tentative(ctx)), a.jobs.of(t), s, held)
	})
	if err != nil {
		held.Debugf("Not all could be done ahead: %v", err)
	}
	return after
}

func (a *ahead) workIn(ctx context.Context, j job, s *start, held *log.Logger) error {
	u, err := a.session.BeginAhead(a.ctx, j.Ref, j.purpose.Offline(), held)
	if err != nil {
		return err
	}
	if a.mayBeSkipped(j, u.Unit) {
		return nil
	}
	// The init goes on if the turn finds that the command will not do, since the turn would only start it again.
	commandCtx, stop := context.WithCancel(ctx)
	defer stop()
	options, runsCommand := a.action.early()
	if runsCommand {
		loaded, err := a.session.BeginAhead(a.ctx, j.Ref, j.purpose, held)
		var entries manifest.Entries
		if err == nil {
			entries, err = a.madeFrom(j, loaded.Unit)
		}
		if runsCommand = err == nil && s.announce(entries, stop); runsCommand {
			u = loaded
		} else if err != nil {
			held.Debugf("The %s waits for its turn: %v", j.command.Name, err)
		}
	}
	if s.isInTurn() && !runsCommand {
		return nil
	}
	if err := u.AssumeRole(a.ctx); err != nil {
		return err
	}
	runner, err := a.session.PrepareAhead(ctx, u, &s.early)
	if err == nil {
		err = runner.InitAhead(ctx, j.command)
	}
	if err != nil || !runsCommand {
		return err
	}
	return runner.ExecuteAhead(commandCtx, j.command, options)
}

// mayBeSkipped reports whether a unit is unchanged but for its inputs, which only its turn can tell.
func (a *ahead) mayBeSkipped(j job, u *load.Unit) bool {
	if j.purpose.PlanFile != "" && j.command.Name == "apply" {
		record, _ := plans.ReadRecord(j.purpose.PlanFile) // The turn reports one that cannot be read.
		return record != nil && record.Receipt != ""
	}
	if !a.skipper.maySkip(j, u) {
		return false
	}
	verdict := receipt.Find(a.ctx, u, j.command).Compare(a.ctx, u, j.command, a.skipper.Settings)
	return verdict.Standing == receipt.Applied ||
		verdict.Standing == receipt.Changed && len(slices.DeleteFunc(verdict.Differing, manifest.IsInput)) == 0
}

// madeFrom returns a loaded unit's manifest, with what else has to stay the same for a command to hold.
func (a *ahead) madeFrom(j job, u *load.Unit) (manifest.Entries, error) {
	entries, err := manifest.Take(a.ctx, u, j.command)
	if err != nil {
		return nil, err
	}
	place, _ := u.Place() // The entries have been taken by it.
	generated, err := rundir.GeneratedFiles(u)
	for _, file := range generated {
		entries["generated "+file.Path] = file.Contents
	}
	lock, _ := fsread.File(filepath.Join(u.Dir, tfcode.LockFile)) // There may be none.
	entries["run"] = fmt.Sprintf("%q %q %q %t", place.Run, place.Source.Query, lock, u.HasHooksBefore(j.command.Name))
	if state := u.Config.RemoteState; state != nil {
		entries["backend"] = state.Backend + plans.Digest(cty.ObjectVal(state.Config))
	}
	return entries, err
}

func (s *start) isInTurn() bool {
	s.command.Lock()
	defer s.command.Unlock()
	return s.inTurn
}

// announce says what the command is about to be run with, and reports false if the turn has come.
func (s *start) announce(madeFrom manifest.Entries, stop context.CancelFunc) bool {
	s.command.Lock()
	defer s.command.Unlock()
	if !s.inTurn {
		s.madeFrom, s.stop = madeFrom, stop
	}
	return !s.inTurn
}

// end waits for the work, and keeps any more from starting. The command is dropped unless its manifest holds.
func (s *start) end(holds func(madeFrom manifest.Entries) bool) {
	s.command.Lock()
	s.inTurn = true
	s.command.Unlock()
	kept := s.madeFrom == nil || holds(s.madeFrom)
	if !kept {
		s.stop()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !kept {
		s.early.DropCommand()
	}
	s.madeFrom = nil
}

// takeOver returns what a unit that has been loaded in its turn can use of its work ahead, or nil.
func (a *ahead) takeOver(j job, u *load.Unit) *command.Early {
	if a == nil {
		return nil
	}
	s := a.starts[j.Dir]
	s.end(func(madeFrom manifest.Entries) bool {
		now, err := a.madeFrom(j, u)
		if differing := now.Differing(madeFrom); err == nil && len(differing) > 0 {
			u.Log.Debugf("Dropping the %s that was made ahead, for %s", j.command.Name, manifest.Shown(differing))
		}
		return err == nil && maps.Equal(now, madeFrom)
	})
	if s.release != nil {
		s.release()
	}
	return &s.early
}

// drop ends a unit's work ahead, and removes what is left of it.
func (a *ahead) drop(t *schedule.Task) error {
	if a == nil {
		return nil
	}
	s := a.starts[t.Dir]
	s.end(func(manifest.Entries) bool { return false })
	return s.early.Close()
}

// close drops the work of the units whose turn never came.
func (a *ahead) close() (err error) {
	if a == nil {
		return nil
	}
	for dir := range a.starts {
		err = errors.Join(err, a.drop(a.units.Task(dir)))
	}
	return err
}
