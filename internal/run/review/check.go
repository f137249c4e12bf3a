package review

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/util"
)

// This file has the reasons for which a reviewed plan is refused. They are tried before anything changes, as far as
// they can be, and again in the unit's turn.

// hasNoPlan reports whether planning a unit came to nothing that could be reviewed.
func hasNoPlan(record *plans.Record) bool {
	return record.Kind == plans.Deferred || record.Reviewed == nil
}

func checkRecord(p Plan) error {
	switch {
	case p.Refused != nil:
		return p.Refused
	case p.Record.Kind == plans.Deferred:
		return NotApplied(p.Task, "it has no plan, as it waited for %s", describeWaits(p.Record.WaitsFor))
	case hasNoPlan(p.Record) && len(p.Record.Denied) == 0:
		return NotApplied(p.Task, "planning it failed, or did not start")
	}
	return command.CheckDenied(p.File, p.Record)
}

// checkUnit compares a loaded unit's files and values with its record. isFirst says that nothing has been applied since
// the run began. The basis is nil if the record has none.
func (a *Applier) checkUnit(ctx context.Context, p Plan, u *load.Unit, isFirst bool) (*manifest.Basis, error) {
	if _, err := u.Place(); err != nil {
		return nil, err
	}
	if err := command.CheckMaker(u, p.File, p.Record); err != nil || p.Record.Basis == nil {
		return nil, err
	}
	planning, _ := planCommand(p.Record.Args, p.Dir, a.Typed)
	basis, err := manifest.BasisOf(ctx, u, planning)
	if err != nil {
		return nil, err
	}
	if changed := basis.ChangedFiles(p.Record.Basis, isFirst); len(changed) > 0 {
		return nil, changedFiles(p, changed)
	}
	if p.Record.Kind == plans.Exact {
		return basis, nil
	}
	return basis, a.checkValues(p, basis, needsPlanning(p.Record))
}

func changedFiles(p Plan, changed []string) error {
	return NotApplied(p.Task, "its code or configuration has changed since the plan: %s", tree.Listed(changed))
}

// checkValues refuses inputs that differ from the reviewed ones. A plan that is made again also takes its generated
// files and its other variables from the present.
func (a *Applier) checkValues(p Plan, basis *manifest.Basis, plansAgain bool) error {
	if basis == nil {
		return nil
	}
	if changed := basis.ChangedInputs(p.Record.Basis); len(changed) > 0 {
		return NotApplied(p.Task, "inputs that were known at review have changed: %s", tree.Listed(changed))
	}
	if !plansAgain {
		return nil
	}
	if _, err := a.planning(p); err != nil {
		return err
	}
	if changed := basis.ChangedSettings(p.Record.Basis); len(changed) > 0 {
		return NotApplied(p.Task, "it has to be planned again, and these differ from the review: %s", tree.Listed(changed))
	}
	return nil
}

// checkCode compares the code in a filled run folder with a record that has it.
func (a *Applier) checkCode(p Plan, runner *command.Runner) error {
	if p.Record.Basis != nil && p.Record.Code == nil {
		return nil
	}
	planning, _ := planCommand(p.Record.Args, p.Dir, a.Typed)
	code, err := manifest.DigestsOf(runner.Dir, planning)
	if changed := code.Changed(p.Record.Code); err == nil && len(changed) > 0 {
		return changedFiles(p, changed)
	}
	return err
}

// checkUpstream refuses a plan that counted on one outside the run which has not been applied.
func (a *Applier) checkUpstream(ctx context.Context, p Plan) error {
	dir := p.Dir
	if p.Removed {
		// It has waited for units as they are now, and not as they were in its commit.
		dir = a.Copies.InWorkTree(p.Dir)
	}
	switch pending, err := a.pendingUpstream(ctx, dir, p.File, p.Record, map[string]bool{}); {
	case err != nil:
		return fmt.Errorf("finding out whether the plan of the dependency %s was applied: %w", pending, err)
	case pending != "":
		return NotApplied(p.Task, "the plan of its dependency %s, which is not in this run, was not applied",
			util.Rel(p.Base, pending))
	}
	return nil
}

// pendingUpstream returns the folder of a unit outside the run whose plan a record counted on, at any depth, and has
// not been applied; or "".
func (a *Applier) pendingUpstream(
	ctx context.Context, dir, file string, record *plans.Record, seen map[string]bool,
) (string, error) {
	for _, upstream := range record.Follows {
		ref, plan := load.RefOf(util.Abs(dir, upstream.Config)), util.Abs(filepath.Dir(file), upstream.Plan)
		// A unit in the run has been checked in its turn.
		if a.Schedule.Runs(ref.Dir) || a.inRun[plan] || seen[plan] {
			continue
		}
		seen[plan] = true
		its, err := plans.ReadRecord(plan)
		if err != nil {
			return ref.Dir, err
		}
		its = cmp.Or(its, &plans.Record{HasChanges: true})
		if its.Applied {
			continue
		}
		if its.HasChanges {
			pending, err := a.outside.Do(plan, func() (bool, error) { return a.stillDiffers(ctx, ref, its) })
			if pending || err != nil {
				return ref.Dir, err
			}
		}
		if pending, err := a.pendingUpstream(ctx, ref.Dir, plan, its, seen); pending != "" {
			return pending, err
		}
	}
	return "", nil
}

// stillDiffers plans a unit to learn whether another job, with a copy of the plans, has applied it.
func (a *Applier) stillDiffers(ctx context.Context, ref load.Ref, record *plans.Record) (bool, error) {
	purpose := load.PurposeOf("plan")
	purpose.Many = true
	u, err := a.Evaluator.Open(ctx, ref, purpose)
	if err != nil {
		return false, err
	}
	runner, err := a.Start(ctx, u)
	if err != nil {
		return false, err
	}
	planning, _ := planCommand(record.Args, u.Dir, a.Typed)
	unlike := a.checkIsAlike(ctx, u, record)
	result, err := runner.Execute(ctx, planning.Without("replace"), command.Options{Quiet: true, Inspect: true})
	if err != nil || result.Plan == nil || result.Plan.HasChanges() {
		return true, err
	}
	return false, unlike
}
