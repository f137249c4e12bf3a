package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/estate"
	"github.com/terragrunt/terragrunt/internal/eval"
	"github.com/terragrunt/terragrunt/internal/plans"
	"github.com/terragrunt/terragrunt/internal/report"
	"github.com/terragrunt/terragrunt/internal/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit"
	"github.com/terragrunt/terragrunt/util"
)

// pendingPlans is what is known, before a run of apply starts, of the saved plans that it is to apply.
type pendingPlans struct {
	// reviewed says that some were made with propagation.
	reviewed bool
	// empty has the folders of the units that had nothing to destroy, and so have no plan.
	empty map[string]bool
	// outside remembers, for a unit that is not in the run, whether its plan is still to be applied.
	outside util.Memo[string, bool]
}

// surveySavedPlans reads the records of the plans that a run applies, since destroy plans have to go in reverse.
func (r *run) surveySavedPlans(ctx context.Context, units []*estate.Node) error {
	if r.command.Name != "apply" || r.Plans.OutDir == "" && len(r.command.Operands()) == 0 {
		return nil
	}
	files, records, failures := make([]string, len(units)), make([]*plans.Record, len(units)), make([]error, len(units))
	estate.Each(units, func(i int, node *estate.Node) {
		if files[i] = r.savedPlanOf(ctx, r.tasks[node.Dir]); files[i] != "" {
			records[i], failures[i] = plans.ReadRecord(files[i])
		}
	})
	r.pending.empty = map[string]bool{}
	var destroys, others []string
	for i, node := range units {
		record, outline := records[i], r.queue.Outline(node)
		switch {
		case record == nil || outline.Skip || outline.Exclude.AppliesTo("apply"):
			continue
		case node.Removed:
		case record.Destroy:
			destroys = append(destroys, node.Name())
		case !outline.PreventDestroy:
			others = append(others, node.Name())
		}
		r.pending.reviewed = r.pending.reviewed || record.Kind != ""
		r.pending.empty[node.Dir] = record.Destroy && record.Kind == "" && record.PlanDigest == ""
	}
	if len(destroys) > 0 && len(others) > 0 {
		failures = append(failures, fmt.Errorf("nothing was applied: the saved plans of %s destroy and those of %s do not, and the two kinds go in "+
			"opposite orders; apply each kind in a run of its own", estate.Listed(destroys), estate.Listed(others)))
	}
	r.destroying = r.destroying || len(destroys) > 0
	return errors.Join(failures...)
}

// savedPlanOf returns the plan that a unit will apply, or "" if that cannot be told before its turn.
func (r *run) savedPlanOf(ctx context.Context, t *task) string {
	command := r.commandFor(t)
	if operands := command.Operands(); len(operands) == 1 && filepath.IsAbs(operands[0]) {
		return operands[0]
	}
	purpose := r.purpose(t)
	purpose.Discovery, purpose.Outputs = true, eval.UnknownOutputs
	u, err := r.session.Open(ctx, t.Ref, purpose)
	if err != nil {
		return ""
	}
	file, _ := u.SavedPlan(command) // The unit reports its errors when its turn comes.
	return file
}

func (r *run) apply(ctx context.Context, t *task, u *unit.Unit, command tfargs.Command) (unit.Result, error) {
	file, err := u.SavedPlan(command)
	var record *plans.Record
	if err == nil && file != "" {
		record, err = plans.ReadRecord(file)
	}
	switch {
	case err != nil:
		return unit.Result{}, err
	case record != nil && record.Kind != "":
		return r.applyReviewed(ctx, t, u, command, record)
	case file != "" && r.pending.reviewed && util.IsFile(file):
		return unit.Result{}, notApplied(t, "its plan was not made together with the others, which were made with --propagate")
	case file != "" && file == r.planFile(t.Node) && !util.IsFile(file):
		return unit.Result{}, notApplied(t, "it has no saved plan at %s", file)
	}
	return u.Execute(ctx, command, unit.Options{Quiet: r.quiet})
}

func notApplied(t *task, reason string, args ...any) error {
	return fmt.Errorf("%s is not applied: %s\nplan again, review the result, and apply that", t.Name(), fmt.Sprintf(reason, args...))
}

// applyReviewed applies what a propagated plan showed, and nothing else.
func (r *run) applyReviewed(ctx context.Context, t *task, u *unit.Unit, command tfargs.Command, record *plans.Record) (result unit.Result, err error) {
	if record.Kind == plans.Deferred || record.Reviewed == nil {
		return result, notApplied(t, "it has no plan, as it waited for %s", describeWaits(record.WaitsFor))
	}
	code, err := u.Digests()
	if err != nil {
		return result, err
	}
	if changed := differingKeys(record.Code, code); len(changed) > 0 {
		return result, notApplied(t, "its code or configuration has changed since the plan: %s", estate.Listed(changed))
	}
	if err := r.checkDependenciesApplied(ctx, t); err != nil {
		return result, err
	}
	sameValues := record.Inputs == plans.Digest(cty.ObjectVal(u.Config.Inputs)) && maps.Equal(record.Dependencies, dependencyDigests(u))
	if sameValues && (record.Kind == plans.Exact || record.Kind == plans.Forwarded && !record.ReadsData) {
		return u.Execute(ctx, command, unit.Options{Quiet: r.quiet})
	}

	dir, err := os.MkdirTemp("", "terragrunt-plan-")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	file := filepath.Join(dir, "tfplan")
	u.Log.Infof("Planning again with the real values, to compare with the reviewed plan")
	again, err := u.Execute(ctx, r.replanning(record, u.Dir).With("-out="+file), unit.Options{Quiet: true, Inspect: true})
	switch {
	case err != nil:
		return result, err
	case again.Plan == nil:
		return result, notApplied(t, "planning it again has failed")
	}
	if err := record.Reviewed.Check(again.Plan, r.session.Secrets()...); err != nil {
		return result, notApplied(t, "%v", err)
	}
	return u.Execute(ctx, command.WithOperands(file), unit.Options{Quiet: r.quiet})
}

// replanning returns the plan command that made a record, with what the apply says about locks and colour.
func (r *run) replanning(record *plans.Record, unitDir string) tfargs.Command {
	command := tfargs.Parse(append([]string{"plan", "-input=false"}, localFlags(record.Args, unitDir)...))
	for _, name := range []string{"lock", "lock-timeout"} {
		if value, _ := r.command.Value(name); value != "" {
			command = command.With("-" + name + "=" + value)
		}
	}
	if r.command.Has("no-color") {
		command = command.With("-no-color")
	}
	return command
}

func differingKeys(a, b map[string]string) []string {
	var keys []string
	for _, key := range slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b))) {
		if a[key] != b[key] {
			_, name, _ := strings.Cut(key, ":")
			keys = append(keys, cmp.Or(name, key))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

// checkDependenciesApplied refuses a unit whose plan counted on a dependency's that has not been applied.
func (r *run) checkDependenciesApplied(ctx context.Context, t *task) error {
	for _, dir := range r.order[t.Dir] {
		if other := r.tasks[dir]; other.failed() || other.row.Reason == report.ErrorIgnored {
			return notApplied(t, "the plan of its dependency %s was not applied", other.Name())
		}
	}
	if r.approved {
		return nil
	}
	for _, dir := range slices.Sorted(maps.Keys(r.queue.Graph.Reach(t.Dir))) {
		if _, inRun := r.order[dir]; inRun {
			continue
		}
		node := r.queue.Nodes[dir]
		switch pending, err := r.pending.outside.Do(dir, func() (bool, error) { return r.isPending(ctx, node) }); {
		case err != nil:
			return fmt.Errorf("finding out whether the plan of the dependency %s was applied: %w", node.Name(), err)
		case pending:
			return notApplied(t, "the plan of its dependency %s, which is not in this run, was not applied", node.Name())
		}
	}
	return nil
}

// isPending reports whether a unit outside the run has a reviewed plan whose changes have not been made. Another job
// may have applied it, so only planning the unit can tell.
func (r *run) isPending(ctx context.Context, node *estate.Node) (bool, error) {
	file := r.planFile(node)
	if file == "" || node.IsStack {
		return false, nil
	}
	record, err := plans.ReadRecord(file)
	if err != nil || record == nil || record.Kind == "" || !record.HasChanges {
		return false, err
	}
	purpose := Purpose(r.Args)
	purpose.Many = true
	u, err := r.session.Open(ctx, node.Ref, purpose)
	if err == nil {
		err = u.Begin(ctx)
	}
	if err == nil {
		err = u.Prepare(ctx)
	}
	if err != nil {
		return false, err
	}
	result, err := u.Execute(ctx, r.replanning(record, u.Dir).Without("replace"), unit.Options{Quiet: true, Inspect: true})
	return result.Plan == nil || result.Plan.HasChanges(), err
}
