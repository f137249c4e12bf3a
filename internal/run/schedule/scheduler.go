package schedule

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"sync"
	"time"

	"github.com/terragrunt/terragrunt/internal/base/dag"
	"github.com/terragrunt/terragrunt/internal/base/guard"
	"github.com/terragrunt/terragrunt/internal/base/proc"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
)

// Event is a Started or an Ended.
type Event interface{ isEvent() }

// Started says that work on a unit begins.
type Started struct{ *Task }

// Ended says that a unit has its result. Every task has one, also if it never started, and it comes before the Started
// of any task that waits for it.
type Ended struct{ *Task }

func (Started) isEvent() {}
func (Ended) isEvent()   {}

// aheadBelow is how many units may be at work for one more to work ahead, when the user sets no limit.
const aheadBelow = 16

// Scheduler runs a schedule.
type Scheduler struct {
	// Parallelism is how many units run at once; with 0, memory and the limit on open files decide.
	Parallelism                         int
	IgnoreErrors, IgnoreOrder, FailFast bool
	Log                                 *log.Logger
	// Work does what the run is for in one unit. It is called for many at once.
	Work func(context.Context, *Task) (command.Result, error)
	// Ahead, if not nil, works in a unit before its turn, with a slot that nothing else wants. It may still run when
	// the turn comes. It returns nil, or a task after whose end it wants to try again.
	Ahead func(context.Context, *Task) (after *Task)
	// Observe gets the events, one at a time.
	Observe func(Event)
}

// Run returns once every task has ended.
func (s Scheduler) Run(ctx context.Context, schedule *Schedule) {
	var mu sync.Mutex
	emit := func(event Event) {
		mu.Lock()
		defer mu.Unlock()
		s.Observe(event)
	}
	for _, t := range schedule.Tasks {
		if !schedule.Runs(t.Dir) || t.Decided {
			emit(Ended{t})
		}
	}
	walk := dag.Walk{
		AheadBelow:     cmp.Or(s.Parallelism, aheadBelow),
		Parallelism:    min(cmp.Or(s.Parallelism, math.MaxInt), proc.UnitsAtOnce()),
		IgnoreFailures: s.IgnoreErrors, IgnoreOrder: s.IgnoreOrder, FailFast: s.FailFast,
		Visit: func(dir string) bool {
			t := schedule.Task(dir)
			if t.Decided {
				return !t.Failed()
			}
			if t.Protected {
				s.Log.For(dir).Warnf("Not destroying this unit, as one with prevent_destroy depends on it")
				t.End(report.EarlyExit, report.AncestorError)
			} else {
				t.Row.Started = time.Now()
				emit(Started{t})
				s.runAndRecord(ctx, t)
			}
			emit(Ended{t})
			return !t.Failed()
		},
		Skipped: func(dir, blockedBy string) {
			t := schedule.Task(dir)
			if t.Decided {
				return
			}
			t.End(report.EarlyExit, report.AncestorError)
			if blockedBy != "" {
				t.Row.Cause = filepath.Base(blockedBy)
			}
			emit(Ended{t})
		},
	}
	if s.Parallelism == 0 && len(schedule.Order) > 1 {
		walk.Room = proc.UnitsInMemory
	}
	if s.Ahead != nil {
		walk.Ahead = func(ctx context.Context, dir string) string {
			if after := s.Ahead(ctx, schedule.Task(dir)); after != nil {
				return after.Dir
			}
			return ""
		}
	}
	walk.Run(ctx, schedule.Order)
}

func (s Scheduler) runAndRecord(ctx context.Context, t *Task) {
	var result command.Result
	t.Err = guard.Run(func() (err error) {
		result, err = s.Work(ctx, t)
		return err
	})
	t.Row.Ended, t.Row.Result, t.Code = time.Now(), report.Succeeded, result.Code
	if t.Err == nil {
		t.Declared = result.Declared
	}
	switch {
	case errors.Is(t.Err, load.ErrSkipped):
		s.Log.For(t.Dir).Infof("Skipping this unit, as its configuration asks")
		if errors.Is(t.Err, load.ErrExcluded) {
			t.Row.Result, t.Row.Reason = report.Excluded, report.ExcludeBlock
		}
		t.Skipped, t.Err = true, nil
	case t.Err != nil:
		t.Fail(t.Err, s.Log)
	case result.Ignored != nil:
		t.Row.Reason, t.Row.Cause = report.ErrorIgnored, result.Ignored.Name
	case result.Unchanged:
		t.Row.Reason = report.Unchanged
	case result.Retried != nil:
		t.Row.Reason, t.Row.Cause = report.RetrySucceeded, result.Retried.Name
	}
}
