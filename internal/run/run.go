package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// action is what a run does that depends on its command. Each keeps its own state.
type action interface {
	// begin is called once the user has agreed, before any unit starts.
	begin(context.Context, *schedule.Schedule) error
	// early returns how the command is run ahead of a unit's turn, and reports false if it has to wait.
	early() (command.Options, bool)
	// work is called for each unit in its turn, and for many at once.
	work(context.Context, job) (command.Result, error)
	// ended is called for each unit that has worked, before those that wait for it start.
	ended(*schedule.Task)
	// finish is called when all have ended.
	finish(context.Context, *Outcome) error
}

// run is one request for one queue. Nothing in it changes once units have started.
type run struct {
	Request
	session *Session
	queue   *tree.Queue
	command tfargs.Command
	members *generate.Members
	folder  *planFolder
	jobs    *jobs
	finder  planFinder
	skipper skipper
	starter *starter
}

func newRun(s *Session, queue *tree.Queue, request Request) *run {
	typed, purpose := tfargs.Parse(request.Args), load.PurposeOf(request.Args...)
	if queue.Many && request.Plans.OutDir == "" {
		// With a folder of plans it stays an apply, which does no more than those show.
		typed = load.AsDestroy(typed)
	}
	purpose.Many, request.Plans.Propagate = queue.Many, request.Plans.Propagate && typed.Name == "plan"
	if queue.Many {
		purpose.Added = unattendedFlags(typed, request.NoAutoApprove)
	}
	r := &run{Request: request, session: s, queue: queue, command: typed, members: generate.NewMembers(s, s.Log, purpose)}
	r.folder = &planFolder{dir: r.Plans.OutDir, jsonDir: r.Plans.JSONOutDir, queue: queue}
	_, r.folder.elsewhere = typed.Value("out")
	r.jobs = &jobs{
		purpose: purpose, typed: typed, folder: r.folder,
		destroying: typed.Destroys(s.Env), propagate: r.Plans.Propagate,
	}
	r.finder = planFinder{units: s, queue: queue, jobs: r.jobs, env: s.Env, noOutputs: s.Settings.NoDependencyOutputs}
	r.skipper = skipper{Settings: r.Receipts, savesJSON: r.Plans.JSONOutDir != ""}
	r.starter = &starter{
		units: s.Session, queue: queue, folder: r.folder, draftsReceipts: r.Receipts.On, denies: len(r.Plans.Deny) > 0,
	}
	return r
}

// Run runs a command in the units of a queue. The outcome is valid with an error too.
func (s *Session) Run(ctx context.Context, queue *tree.Queue, request Request) (_ Outcome, err error) {
	started := time.Now()
	r := newRun(s, queue, request)
	if queue.Many {
		var span *telemetry.Span
		ctx, span = s.startSpan(ctx, "run_all_on_stack", tfargs.Parse(request.Args).Name)
		defer span.End(&err)
		if err := datadir.CheckForMany(s.Env); err != nil {
			return Outcome{}, err
		}
	} else if err := datadir.CheckForOne(s.Env, queue.Units[0].Dir); err != nil && r.command.Name != "workspace" {
		return Outcome{}, err
	}
	// What this run reads may be good enough only for its command.
	defer s.Outputs.Forget()
	tasks := newTasks(queue, r.command, r.AllowDestroy, s.Log)
	action, err := r.newAction(ctx, tasks)
	if err != nil {
		return Outcome{}, err
	}
	units, err := r.schedule(ctx, tasks)
	if err != nil {
		return Outcome{}, err
	}
	questions := questions{
		log: s.Log, asker: s.Asker, jobs: r.jobs, finder: r.finder,
		confirmDestroy: r.ConfirmDestroy, listsUnits: !r.Unattended && !r.agreed,
	}
	if agreed, err := questions.ask(ctx, units); err != nil || !agreed {
		return Outcome{}, err
	}
	if err := action.begin(ctx, units); err != nil {
		return Outcome{}, err
	}
	r.starter.ahead = newAhead(ctx, r, units, action)
	r.walk(ctx, units, action)

	outcome, failure := Outcome{Schedule: units, Elapsed: time.Since(started)}, &Error{}
	err = errors.Join(r.starter.ahead.close(), action.finish(ctx, &outcome))
	for _, t := range tasks {
		if t.Err != nil {
			failure.Failed, failure.Code = append(failure.Failed, t.Row.Name), worse(failure.Code, steps.ExitCode(t.Err))
		}
		outcome.Code = worse(outcome.Code, t.Code)
	}
	switch {
	case failure.Failed == nil:
		return outcome, errors.Join(context.Cause(ctx), err)
	case !queue.Many:
		return outcome, errors.Join(tasks[0].Err, err)
	}
	return outcome, errors.Join(failure, err)
}

// schedule orders the tasks that are to run, and refuses a run that would harm a state.
func (r *run) schedule(ctx context.Context, tasks []*schedule.Task) (*schedule.Schedule, error) {
	s, purpose := r.session, r.jobs.purpose
	purpose.Many = true
	states := stateChecks{
		tree: s.Tree(purpose), queue: r.queue, outputs: s.Outputs, members: r.members, jobs: r.jobs, finder: r.finder,
		purpose: purpose, allowsShared: s.Settings.State.AllowShared, checkClaims: s.CheckStates,
		leadsToApply: r.Plans.InPlaceOfApply, generated: &util.Memo[string, map[string][]string]{},
	}
	if err := states.spareStatesInUse(ctx, tasks); err != nil {
		return nil, err
	}
	units := ordering{
		queue: r.queue, jobs: r.jobs, members: r.members,
		excludesAs: r.ExcludesAs, failsAtProtected: s.Settings.Legacy.FailsAtProtected,
	}.orderUnits(ctx, tasks)
	if pipe := r.command.WithEnv(s.Env).PipedVarFile(); pipe != "" && len(units.Order) > 1 {
		return nil, fmt.Errorf("nothing was run: the -var-file %s is a pipe, which only the first of %s could read; "+
			"write it to a file", pipe, tree.Count(len(units.Order)))
	}
	return units, states.check(ctx, units)
}

// newAction returns the action of the run's command. Saved plans can turn the run into one that destroys.
func (r *run) newAction(ctx context.Context, tasks []*schedule.Task) (action, error) {
	switch r.command.Name {
	case "plan":
		return newPlanAction(r)
	case "apply":
		return newApplyAction(ctx, r, tasks)
	case "output":
		return newOutputAction(r), nil
	}
	return plainAction{r}, nil
}

// walk has the scheduler run the action in each unit, and hands its events to all that follow the run.
func (r *run) walk(ctx context.Context, units *schedule.Schedule, action action) {
	logger := r.session.Log
	if !r.queue.Many {
		// One unit needs no status line, and its error is the run's.
		logger = log.Discard()
	}
	progress := logger.Progress(len(units.Order))
	defer progress.Close()
	scheduler := schedule.Scheduler{
		Parallelism: r.Parallelism, IgnoreErrors: r.IgnoreErrors, IgnoreOrder: r.IgnoreOrder, FailFast: r.FailFast,
		Log:  r.session.Log,
		Work: func(ctx context.Context, t *schedule.Task) (command.Result, error) { return r.turn(ctx, t, action) },
		Observe: func(event schedule.Event) {
			switch t := event.(type) {
			case schedule.Started:
				progress.Start(t.Row.Name)
			case schedule.Ended:
				if t.Err != nil {
					logger.For(t.Dir).Errorf("%s", steps.Explain(t.Err))
				}
				if units.Runs(t.Dir) {
					action.ended(t.Task)
					r.starter.ahead.ended(t.Task)
					progress.End(t.Row.Name, t.Err != nil)
				}
			}
			if r.Observe != nil {
				r.Observe(event)
			}
		},
	}
	if r.starter.ahead != nil {
		scheduler.Ahead = r.starter.ahead.work
	}
	scheduler.Run(ctx, units)
}
