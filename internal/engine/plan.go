package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/estate"
	"github.com/terragrunt/terragrunt/internal/eval"
	"github.com/terragrunt/terragrunt/internal/plans"
	"github.com/terragrunt/terragrunt/internal/report"
	"github.com/terragrunt/terragrunt/internal/summary"
	"github.com/terragrunt/terragrunt/internal/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit"
	"github.com/terragrunt/terragrunt/util"
)

// planned is what planning a unit came to.
type planned struct {
	// plan is nil unless one was made and inspected.
	plan     *plans.Plan
	kind     plans.Kind
	waitsFor []plans.Wait
	// unsettled says that this unit, or one that it depends on at any depth, will or may change.
	unsettled bool
	// absent says that the unit had nothing to do.
	absent bool
}

// planFile returns where --out-dir keeps a unit's plan, or "".
func (r *run) planFile(node *estate.Node) string {
	if r.Plans.OutDir == "" {
		return ""
	}
	return filepath.Join(r.Plans.OutDir, placeOf(node), "tfplan.tfplan")
}

// ownPlanFile returns the file under --out-dir that a command writes, or "".
func (r *run) ownPlanFile(t *task, command tfargs.Command) string {
	if file, _ := command.Value("out"); command.Name == "plan" && file == r.planFile(t.Node) {
		return file
	}
	return ""
}

// clearPlan removes what an earlier run left under --out-dir for a unit that is about to be planned. Were the unit to
// fail, that older plan would be applied in the place of the one that the user saw fail.
func (r *run) clearPlan(t *task, command tfargs.Command) error {
	file := r.ownPlanFile(t, command)
	if file == "" {
		return nil
	}
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), removePlan(file))
}

func removePlan(file string) error {
	if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return plans.RemoveRecord(file)
}

func (r *run) summarises() bool {
	return r.command.Name == "plan" && (r.Plans.Summary || len(r.Plans.SummaryFiles) > 0)
}

func (r *run) plan(ctx context.Context, t *task, u *unit.Unit, command tfargs.Command) (unit.Result, error) {
	options := unit.Options{Quiet: r.quiet, Inspect: r.summarises() || r.Plans.Propagate || r.Plans.JSONOutDir != ""}
	result, err := u.Execute(ctx, command, options)
	if err != nil || result.Ignored != nil {
		return result, err
	}
	if result.Deferred != "" {
		return r.deferPlan(t, u, command, u.Holes(eval.Inputs), result.Deferred)
	}
	t.plan.plan = result.Plan
	if r.Plans.JSONOutDir != "" {
		if err := util.WriteFile(filepath.Join(r.Plans.JSONOutDir, placeOf(t.Node), "tfplan.json"), result.PlanJSON, 0o600); err != nil {
			return result, err
		}
	}
	if r.Plans.Propagate {
		err = r.recordPlan(t, u, command, result)
	}
	return result, err
}

// planSummary describes the plans of a run that has ended.
func (r *run) planSummary() summary.Summary {
	all := summary.Summary{Secrets: r.session.Secrets()}
	for _, t := range r.sortedTasks() {
		if t.row.Result == report.Excluded || t.plan.absent {
			continue
		}
		one := summary.Unit{Path: t.Name(), Kind: t.plan.kind, Plan: t.plan.plan, WaitsFor: t.plan.waitsFor, Result: t.planResult()}
		for _, dir := range r.queue.Graph[t.Dir] {
			one.Dependencies = append(one.Dependencies, r.queue.Nodes[dir].Name())
		}
		all.Units = append(all.Units, one)
	}
	return all
}

func (t *task) planResult() summary.Result {
	switch {
	case t.row.Result == report.EarlyExit:
		return summary.Skipped
	case t.err != nil || t.row.Reason == report.ErrorIgnored:
		return summary.Failed
	case t.plan.kind == plans.Deferred:
		return summary.Deferred
	case t.plan.plan != nil && t.plan.plan.HasChanges():
		return summary.Changes
	}
	return summary.NoChanges
}

func (r *run) writePlanSummary() error {
	if !r.summarises() {
		return nil
	}
	all := r.planSummary()
	var err error
	if r.Plans.Summary {
		err = all.Table(r.session.Log.Stderr(), r.session.Log.Color())
	}
	for _, file := range r.Plans.SummaryFiles {
		err = errors.Join(err, all.WriteFile(file))
	}
	return err
}
