package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/terragrunt/terragrunt/internal/run/changeset"
	"github.com/terragrunt/terragrunt/internal/run/review"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/ui/summary"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/receipt"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// planAction makes plans, and saves, propagates and summarises them as the request asks.
type planAction struct {
	*run
	// planner is nil without propagation.
	planner *review.Planner
	// made has the madePlan of each unit whose plan has been inspected, by folder.
	made sync.Map
}

// madePlan is a unit's plan with what the summary says of it.
type madePlan struct {
	plan   *plans.Plan
	denied []plans.Resource
	behind map[summary.Attribute][]plans.Wait
}

var errNeedsOutputs = errors.New("--no-dependency-outputs cannot go with drift, --propagate or the plans that it " +
	"has made, which rest on outputs")

func newPlanAction(r *run) (action, error) {
	if r.Plans.Propagate && r.jobs.destroying {
		return nil, errors.New("--propagate cannot be used with -destroy")
	}
	if (r.Plans.Propagate || r.Plans.IsDrift) && r.session.Settings.NoDependencyOutputs {
		return nil, errNeedsOutputs
	}
	// A propagated plan means nothing out of order.
	r.IgnoreOrder = r.IgnoreOrder && !r.Plans.Propagate
	return &planAction{run: r}, nil
}

func (a *planAction) inspects() bool { return a.summarises() || a.Plans.JSONOutDir != "" }

// summarises reports whether the plans are read back for a summary of ours, or for the library's.
func (a *planAction) summarises() bool {
	asked := a.Plans
	return asked.Inspect || asked.Summary || asked.Propagate || len(asked.SummaryFiles) > 0 || len(asked.Deny) > 0
}

// begin removes what an earlier run left in the plan folders for the units of this one. Were a unit to fail, or not to
// start, that older plan would be applied in the place of one that the user never saw.
func (a *planAction) begin(ctx context.Context, units *schedule.Schedule) (err error) {
	if file, _ := a.command.WithEnv(a.session.Env).Value("out"); filepath.IsAbs(file) && file != os.DevNull &&
		len(units.Order) > 1 && (a.Plans.OutDir == "" || a.folder.elsewhere) {
		return fmt.Errorf("nothing was planned: %s would all save their plans to %s; give -out a relative path, or use "+
			"--out-dir", tree.Count(len(units.Order)), file)
	}
	if a.Plans.Propagate {
		a.planner = review.NewPlanner(units, a.session.Outputs, &a.session.Copies, a.folder.file)
	}
	if !a.queue.Many && a.inspects() {
		// Only its stack file can tell which of a generated unit's values are secrets, which a summary has to hide.
		a.members.Warn(ctx, units.Tasks[0].File)
	}
	if err := a.folder.addToChangeSet(ctx, units, a.Plans); err != nil {
		return err
	}
	for _, t := range units.Tasks {
		if a.Plans.JSONOutDir != "" {
			err = errors.Join(err, plans.Remove(a.folder.jsonFile(placeOf(t.Node))))
		}
		j := a.jobs.of(t)
		err = errors.Join(err, a.dropOlderPlans(ctx, j))
		file := j.ownFile()
		if file == "" {
			continue
		}
		err = errors.Join(err, plans.Remove(file))
		if units.Runs(t.Dir) && a.Plans.Propagate && !a.queue.Outline(t.Node).Skip {
			err = errors.Join(err, plans.WriteRecord(file, plans.WithoutPlan(plans.Unfinished, t.Dir, file)))
		} else if units.Runs(t.Dir) {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755))
		}
	}
	return err
}

func (a *planAction) early() (command.Options, bool) {
	needsJSON := a.Plans.JSONOutDir != "" || a.Plans.IsDrift
	return command.Options{
		Quiet: a.Unattended, Inspect: a.inspects(), NoAdvice: a.summarises(), NeedsJSON: needsJSON, Deny: a.Plans.Deny,
		Unasked: a.Plans.IsDrift || a.Plans.InPlaceOfApply,
	}, true
}

// claimForApply notes the state of a unit that has been planned for an apply. If it has no changes it gets none, and
// another unit's apply must not take that state for its own.
func (a *planAction) claimForApply(ctx context.Context, j job, u *load.Unit, module *tfcode.Module) {
	if a.Plans.InPlaceOfApply && !j.Removed {
		unitstate.Claim(ctx, u, j.command, module, true)
	}
}

// skip leaves, in the place of an unchanged unit's plan, a record that has the apply look at its receipt again.
func (a *planAction) skip(j job, u *load.Unit, found *receipt.Receipt) (command.Result, error) {
	// The receipt proves to its dependents which outputs are null.
	a.session.Outputs.Changed(j.Ref, found.Outputs)
	record, file := plans.Record{Receipt: string(found.Salt)}, j.ownFile()
	if a.planner != nil {
		record.Kind, record.Follows = a.planner.Skip(j.Task)
	}
	if file == "" {
		return skipped(u, found), nil
	}
	record.Maker = command.MakerOf(u, file)
	var err error
	if record.Configured, err = found.Configured(u); err != nil {
		return command.Result{}, err
	}
	return skipped(u, found), plans.WriteRecord(file, record)
}

func (a *planAction) work(ctx context.Context, j job) (result command.Result, err error) {
	ready, err := a.starter.load(ctx, j)
	if file := j.ownFile(); errors.Is(err, errNothingToDestroy) && file != "" {
		return result, plans.WriteRecord(file, plans.Record{Destroy: true})
	}
	if err != nil {
		return result, err
	}
	if a.planner != nil {
		if err := a.planner.CheckOrder(j.Task, ready.Unit); err != nil {
			return result, err
		}
		if review.MustDefer(ready.Unit) {
			return a.planner.Defer(j.Task, ready.Unit, j.command)
		}
	}
	if found := a.skipper.unchanged(ctx, j, ready.Unit); found != nil {
		if err := a.checkLikeApply(ctx, j, ready.Unit, found.Ephemeral); err != nil {
			return result, err
		}
		a.claimForApply(ctx, j, ready.Unit, ready.CodeAtHand())
		return a.skip(j, ready.Unit, found)
	}
	runner, err := a.starter.prepare(ctx, &j, ready)
	if err != nil {
		return result, err
	}
	var module *tfcode.Module
	if a.Plans.InPlaceOfApply {
		if module, err = runner.Dir.Module(); err == nil {
			err = a.checkLikeApply(ctx, j, ready.Unit, module.EphemeralVariables())
		}
		if err != nil {
			return result, err
		}
	}
	options, _ := a.early()
	if a.planner != nil {
		result, err = a.planner.Plan(ctx, j.Task, runner, j.command, options)
	} else {
		result, err = runner.Execute(ctx, j.command, options)
		if file := j.ownFile(); err != nil && file != "" {
			// It may be a hook that has failed, as one that checks the plan.
			err = errors.Join(err, plans.Remove(file))
		}
	}
	a.claimForApply(ctx, j, ready.Unit, module)
	// A plan counts although the failure of a hook after it is ignored, since it is saved all the same.
	if err != nil || result.Plan == nil {
		return result, err
	}
	a.made.Store(j.Dir, madePlan{result.Plan, result.Denied, a.planner.Behind(ctx, j.Task, runner, result.Plan)})
	if file := a.folder.jsonFile(placeOf(j.Node)); a.Plans.JSONOutDir != "" {
		// The umask decides who can read it, as it does for the plan itself.
		err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, result.PlanJSON, 0o666))
	}
	return result, err
}

// dropOlderPlans removes the plans that --out-dir has for a unit at other places than the one that its new plan takes:
// where the user's own -out has the last word, and where a run on one unit and one over many differ.
func (a *planAction) dropOlderPlans(ctx context.Context, j job) error {
	if a.Plans.OutDir == "" {
		return nil
	}
	var older []string
	single := changeset.PlanFile(a.Plans.OutDir, ".")
	for _, file := range append(a.folder.plansFromMany(j.Node), single, j.purpose.PlanFile) {
		if file != j.ownFile() && util.IsFile(file) {
			older = append(older, file)
		}
	}
	if older == nil {
		return nil
	}
	var err error
	u := a.session.Glance(ctx, j.Ref, j.purpose, load.PlaceParts)
	for _, file := range older {
		if u != nil && command.IsMadeBy(u, file) {
			err = errors.Join(err, plans.Remove(file))
		}
	}
	return err
}

func (a *planAction) madeBy(t *schedule.Task) madePlan {
	stored, _ := a.made.Load(t.Dir)
	made, _ := stored.(madePlan)
	return made
}

func (a *planAction) ended(t *schedule.Task) {
	if a.planner != nil {
		a.planner.Publish(t, a.madeBy(t).plan)
	}
}

// finish describes the plans, and writes the summaries.
func (a *planAction) finish(ctx context.Context, outcome *Outcome) error {
	err := a.folder.renameRecords()
	if !a.inspects() {
		return err
	}
	a.describe(ctx, outcome)
	a.failDenied(outcome)
	if logger := a.session.Log; a.Plans.Summary {
		err = errors.Join(err, outcome.Summary.Table(logger.Prose(logger.Stderr()), logger.Color()))
	}
	for _, file := range a.Plans.SummaryFiles {
		err = errors.Join(err, outcome.Summary.WriteFile(file))
	}
	return err
}
