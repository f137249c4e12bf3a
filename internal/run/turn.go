package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/guard"
	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// This file has what every action does around its work in a unit: the span, the log file, and the exit code.

// turn is work within the unit's span. A command on one unit has only the command's span.
func (r *run) turn(ctx context.Context, t *schedule.Task, action action) (result command.Result, err error) {
	if !r.queue.Many {
		return r.work(ctx, t, action)
	}
	ctx, span := telemetry.StartUnit(ctx, t.Dir, r.command.Name)
	err = guard.Run(func() (err error) {
		result, err = r.work(ctx, t, action)
		return err
	})
	failure := err
	if errors.Is(err, load.ErrSkipped) {
		failure = nil
	}
	span.End(&failure)
	return result, err
}

// work has the action do its work in one unit, with the unit's log file open.
func (r *run) work(ctx context.Context, t *schedule.Task, action action) (result command.Result, err error) {
	j := r.jobs.of(t)
	defer func() { err = errors.Join(err, r.starter.ahead.drop(t)) }()
	if r.LogDir != "" {
		file, openErr := openLog(filepath.Join(r.LogDir, placeOf(t.Node), r.command.Name+".log"))
		if openErr != nil {
			return result, openErr
		}
		j.tee = file
		defer func() { err = errors.Join(err, closeLog(file, r.session.Log, err)) }()
	}
	result, err = action.work(ctx, j)
	detailed := j.command.WithEnv(r.session.Env).Has("detailed-exitcode")
	switch ignored, isIgnored := errors.AsType[load.IgnoredError](err); {
	case errors.Is(err, errNothingToDestroy):
		return result, nil
	case isIgnored:
		result.Ignored, result.Code = ignored.Block, ignored.Code
		return result, nil
	case detailed:
		return result, steps.NotChanges(err)
	}
	return result, err
}

func openLog(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

// closeLog ends a unit's log with its failure, if it has one.
func closeLog(file *os.File, logger *log.Logger, failure error) error {
	var err error
	if failure != nil && !errors.Is(failure, load.ErrSkipped) {
		_, err = fmt.Fprintln(file, logger.Shown(steps.Explain(failure)))
	}
	return errors.Join(err, file.Close())
}
