package review

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/internal/unit/outputs"
	"github.com/terragrunt/terragrunt/util"
)

// Applier applies the propagated plans of one run. CheckFirst may come first; Apply is called for many tasks at once.
type Applier struct {
	Evaluator load.Evaluator
	// Start takes an opened unit through the other stages.
	Start   func(context.Context, *load.Unit) (*command.Runner, error)
	Outputs *outputs.Reader
	Copies  *load.Copies
	Log     *log.Logger

	Schedule *schedule.Schedule
	// Typed is the apply as the user typed it, whose -var flags serve to plan a unit again. Purpose is that of its units.
	Typed   tfargs.Command
	Purpose load.Purpose
	// Quiet keeps Terraform's output off standard output.
	Quiet bool

	// outside remembers, for the plan file of a unit that is not in the run, whether it is still to be applied.
	outside util.Memo[string, bool]
	// inRun has the plan files that CheckFirst was given.
	inRun map[string]bool
	// standings has the standing that CheckFirst has found for a task.
	standings sync.Map
}

// Plan is a propagated plan, with the task that it is for.
type Plan struct {
	*schedule.Task
	File   string
	Record *plans.Record
	// Refused is set, and Record empty, for a file that is no propagated plan, and that only CheckFirst is given.
	Refused error
}

// NotApplied returns the error for a saved plan that is refused.
func NotApplied(t *schedule.Task, reason string, args ...any) error {
	return plans.Refusal{Err: fmt.Errorf("%s is not applied: %s\nplan again, review the result, and apply that",
		t.Name(), fmt.Sprintf(reason, args...))}
}

// Apply applies what a propagated plan showed, and nothing else.
func (a *Applier) Apply(
	ctx context.Context, p Plan, runner *command.Runner, apply tfargs.Command,
) (result command.Result, err error) {
	u, record := runner.Unit.Unit, p.Record
	basis, err := a.checkInTurn(ctx, p, runner)
	if err != nil {
		return result, err
	}
	stands, err := a.standingInTurn(ctx, p, runner)
	if err != nil || stands.isApplied {
		return command.Result{Unchanged: true}, err
	}
	apply = withoutAddresses(apply, record.Args)
	changed := inputDigests(u)
	maps.DeleteFunc(changed, func(name, sum string) bool { return sum == record.Inputs[name] })
	holds := !needsPlanning(record) && (record.Kind == plans.Exact || len(changed) == 0)
	options := command.Options{Quiet: a.Quiet, Given: a.Typed.Only("var", "var-file")}
	if holds && !stands.hasMoved && maps.Equal(record.Dependencies, dependencyDigests(u)) {
		options.Withhold = slices.Collect(maps.Keys(changed))
		return a.applyAndNote(ctx, p, runner, apply, options)
	}
	if err := a.checkValues(p, basis, !stands.lacksOnlyHooks); err != nil {
		return result, err
	}
	return a.applyAfresh(ctx, p, runner, apply, options, stands)
}

// needsPlanning reports whether a plan has to be made again even if all outputs are as planned.
func needsPlanning(record *plans.Record) bool {
	return record.Kind == plans.Preview || record.Kind == plans.Forwarded && record.ReadsData || record.NamesCheckout
}

// checkInTurn refuses a plan that no longer stands for what applying the unit would do. The basis is nil if the record
// has none.
func (a *Applier) checkInTurn(ctx context.Context, p Plan, runner *command.Runner) (*manifest.Basis, error) {
	if err := checkRecord(p); err != nil {
		return nil, err
	}
	_, checkedFirst := a.standings.Load(p.Task)
	basis, err := a.checkUnit(ctx, p, runner.Unit.Unit, !checkedFirst)
	if err == nil {
		err = errors.Join(a.checkCode(p, runner), runner.CheckMocks(p.File, p.Record))
	}
	if err != nil {
		return nil, err
	}
	for _, other := range a.Schedule.Before(p.Task) {
		if other.Failed() || other.Row.Reason == report.ErrorIgnored {
			return nil, NotApplied(p.Task, "the plan of its dependency %s was not applied", other.Name())
		}
	}
	return basis, a.checkUpstream(ctx, p)
}

// applyAfresh plans a unit again with the real outputs, and applies that if it stays within the reviewed plan.
func (a *Applier) applyAfresh(
	ctx context.Context, p Plan, runner *command.Runner, apply tfargs.Command, options command.Options, stands standing,
) (result command.Result, err error) {
	module, err := runner.Dir.Module()
	if err != nil {
		return result, err
	}
	runner.Unit.Log.Infof("Planning again with the real values, to compare with the reviewed plan")
	err = a.planAgain(ctx, p, runner, func(again command.Result, file string) error {
		if now := again.MadeOn; stands.at != nil && now != nil && *now != *stands.at &&
			(stands.at.Serial > 0 || now.Serial > 1) {
			return NotApplied(p.Task, "its state has changed during this run")
		}
		check := p.Record.Reviewed.Check
		if stands.hasMoved {
			check = p.Record.Reviewed.CheckRest
		}
		if err := check(again.Plan, a.Log.Secrets()); err != nil {
			return NotApplied(p.Task, "%v", err)
		}
		apply, err := a.withoutPlannedVars(p, apply, module)
		if err != nil {
			return err
		}
		result, err = a.applyAndNote(ctx, p, runner, apply.WithOperands(file), options)
		return err
	})
	return result, err
}

// withoutPlannedVars returns the apply of a plan that has been made again. That has all variables in it but the
// ephemeral ones, and Terraform would refuse them beside it.
func (a *Applier) withoutPlannedVars(p Plan, apply tfargs.Command, module *tfcode.Module) (tfargs.Command, error) {
	planning, _ := a.planning(p) // It has just been made.
	planned, setsEphemeral := planning.Values("var"), false
	for _, assignment := range apply.Values("var") {
		name, _ := tfargs.Assignment(assignment)
		isOther := func(other string) bool { return strings.HasPrefix(other, name+"=") }
		if variable, _ := module.Variable(name); variable.Ephemeral {
			setsEphemeral = true
		} else if !slices.Contains(planned, assignment) && slices.ContainsFunc(planned, isOther) {
			return apply, NotApplied(p.Task, "it was planned with another -var for %s", name)
		}
	}
	if setsEphemeral {
		return apply, nil
	}
	return apply.Without("var"), nil
}

// planAgain plans a unit as it was planned for review, and hands on the result with its file, which then goes.
func (a *Applier) planAgain(
	ctx context.Context, p Plan, runner *command.Runner, then func(again command.Result, file string) error,
) (err error) {
	planning, err := a.planning(p)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "terragrunt-plan-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	file := filepath.Join(dir, "tfplan")
	again, err := runner.Execute(ctx, planning.With("-out="+file),
		command.Options{Quiet: a.Quiet, Inspect: true, NoAdvice: true, StandsFor: p.File})
	switch {
	case err != nil:
		return err
	case again.Plan == nil || again.Ignored != nil:
		return NotApplied(p.Task, "planning it again has failed")
	}
	return then(again, file)
}

// planning returns the command that a unit was planned with.
func (a *Applier) planning(p Plan) (tfargs.Command, error) {
	planning, missing := planCommand(p.Record.Args, p.Dir, a.Typed)
	if len(missing) > 0 {
		return planning, fmt.Errorf("%s has to be planned again, and a record keeps no secret: give the apply %s",
			p.Name(), strings.Join(missing, " and "))
	}
	return planning, nil
}

// applyAndNote applies a saved plan, and notes in the record what has come of that. The note only spares a later run
// from doubting the state, and the folder may be read-only.
func (a *Applier) applyAndNote(
	ctx context.Context, p Plan, runner *command.Runner, apply tfargs.Command, options command.Options,
) (command.Result, error) {
	result, err := runner.Execute(ctx, apply, options)
	if !result.Began {
		return result, err
	}
	record := *p.Record
	record.Applied, record.LeftAt = err == nil && result.Ignored == nil && ctx.Err() == nil, nil
	// Otherwise the state may be somebody else's work: a plan that was stale, or a hook that has failed, gave them time.
	if record.Applied || result.FailedHalfway {
		if state, err := a.stateOf(context.WithoutCancel(ctx), p, runner); err == nil {
			record.LeftAt = &state.Version
		}
	}
	_ = plans.WriteRecord(p.File, record)
	return result, err
}
