// Package review makes plans that can be reviewed across dependent units, and applies just what was reviewed. Each unit
// is planned with the planned outputs of its dependencies, and a record beside its plan says what that was made from.
package review

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/internal/unit/outputs"
	"github.com/terragrunt/terragrunt/util"
)

// Planner propagates the plans of one run. Its methods are called for many tasks at once.
type Planner struct {
	schedule *schedule.Schedule
	outputs  *outputs.Reader
	copies   *load.Copies
	// planned has an entry for each task from the start, by folder.
	planned map[string]*planned
}

// planned is what planning a unit has come to.
type planned struct {
	// file is where the plan is saved, or "".
	file     string
	kind     plans.Kind
	deferral Deferral
	// changed has the outputs that its plan changes.
	changed []string
	// mayChange says that this unit, or one that it depends on at any depth, will or may change.
	mayChange bool
}

// NewPlanner returns the planner of a schedule. planFile gives the place of a unit's plan under --out-dir, or "".
func NewPlanner(
	units *schedule.Schedule, reader *outputs.Reader, copies *load.Copies, planFile func(*tree.Node) string,
) *Planner {
	p := &Planner{schedule: units, outputs: reader, copies: copies, planned: map[string]*planned{}}
	for _, t := range units.Tasks {
		p.planned[t.Dir] = &planned{file: planFile(t.Node)}
	}
	return p
}

// KindOf returns how far the plan of a task that has ended can be relied on.
func (p *Planner) KindOf(t *schedule.Task) plans.Kind { return p.planned[t.Dir].kind }

// DeferralOf returns why a task that has ended is deferred, if it is.
func (p *Planner) DeferralOf(t *schedule.Task) Deferral { return p.planned[t.Dir].deferral }

// changing returns the direct dependencies of a task that will or may change, or that follow such a unit.
func (p *Planner) changing(t *schedule.Task) []*schedule.Task {
	return slices.DeleteFunc(p.schedule.Before(t), func(other *schedule.Task) bool {
		return !p.planned[other.Dir].mayChange
	})
}

// CheckOrder refuses a loaded unit that has got the outputs of another in the run without waiting for its plan. A file
// that is read outside the locals can bring them, and is not seen when the units are ordered.
func (p *Planner) CheckOrder(t *schedule.Task, u *load.Unit) error {
	order := p.schedule.Order
	for _, path := range u.Borrowed() {
		file, _ := u.Others().Target(path)
		other := p.schedule.Task(filepath.Dir(file))
		if other == nil || other == t || !p.schedule.Runs(other.Dir) || t.Removed ||
			order.Reach(t.Dir)[other.Dir] || order.Reach(other.Dir)[t.Dir] {
			continue
		}
		return fmt.Errorf("%s gets the outputs of %s from a file that it reads, but does not wait for its plan; move the "+
			"read_terragrunt_config into locals, or name that unit in a dependencies block", t.Name(), other.Name())
	}
	return nil
}

// Publish hands the plan of a task that has ended, which may be nil, on to its dependents.
func (p *Planner) Publish(t *schedule.Task, plan *plans.Plan) {
	own := p.planned[t.Dir]
	own.mayChange = len(p.changing(t)) > 0
	switch {
	case t.Skipped || t.Row.Reason == report.Unchanged:
	case plan == nil || t.Err != nil || t.Row.Reason == report.ErrorIgnored:
		own.mayChange = true
		setPlanned(p.outputs, p.schedule, t, eval.Outputs{Pending: true})
	default:
		own.mayChange, own.changed = own.mayChange || plan.HasChanges(), plan.ChangedOutputs()
		isNull := func(name string) (bool, error) { return slices.Contains(t.Declared, name), nil }
		setPlanned(p.outputs, p.schedule, t, eval.Outputs{Values: plan.Outputs(), IsNull: isNull})
	}
}

// setPlanned also reaches the dependents that lie in another checkout than the task.
func setPlanned(reader *outputs.Reader, units *schedule.Schedule, t *schedule.Task, planned eval.Outputs) {
	reader.SetPlanned(t.Ref, planned)
	for _, other := range units.Queue.CopiesOf(t.Node) {
		if units.Task(other.Dir) == nil {
			reader.SetPlanned(other.Ref, planned)
		}
	}
}

// Plan plans a unit, and records beside a saved plan what it was made from and what it showed.
func (p *Planner) Plan(
	ctx context.Context, t *schedule.Task, runner *command.Runner, typed tfargs.Command, options command.Options,
) (result command.Result, err error) {
	u, own := runner.Unit.Unit, p.planned[t.Dir]
	file := u.Arguments().PlanTarget(typed)
	var before madeFrom
	if file != "" {
		own.file = file
		// An apply looks at the code before any hook has run, so this does too.
		if before, err = takeMadeFrom(ctx, runner, typed); err != nil {
			return result, err
		}
	}
	options.DefersLookups = len(p.changing(t)) > 0 && !t.Removed
	switch result, err = runner.Execute(ctx, typed, options); {
	case err != nil || result.Ignored != nil:
		return result, err
	case result.Deferred != nil:
		return p.deferFor(t, u, typed, p.deferralOf(t, u, result.Deferred), result.Deferred.Reason)
	case result.Preview:
		own.kind = plans.Preview
	case len(p.changing(t)) > 0:
		own.kind = plans.Forwarded
	default:
		own.kind = plans.Exact
	}
	if file == "" {
		return result, nil
	}
	return result, p.record(ctx, t, runner, typed, result, before)
}

// madeFrom is what a unit is made from at one moment. code is nil unless its source is downloaded.
type madeFrom struct {
	basis *manifest.Basis
	code  manifest.Digests
}

func takeMadeFrom(ctx context.Context, runner *command.Runner, typed tfargs.Command) (m madeFrom, err error) {
	if _, isLocal := runner.Dir.Source.LocalDir(); !isLocal {
		if m.code, err = manifest.DigestsOf(runner.Dir, typed); err != nil {
			return m, err
		}
	}
	m.basis, err = manifest.BasisOf(ctx, runner.Unit.Unit, typed)
	return m, err
}

// record writes the record of a plan.
func (p *Planner) record(
	ctx context.Context, t *schedule.Task, runner *command.Runner, typed tfargs.Command, result command.Result,
	before madeFrom,
) error {
	u, own := runner.Unit.Unit, p.planned[t.Dir]
	later, err := takeMadeFrom(ctx, runner, typed)
	if err != nil {
		return err
	}
	module, err := runner.Dir.Module()
	if err != nil {
		return err
	}
	record, plan := runner.Record(own.file, result), result.Plan
	record.Kind, record.Destroy, record.Args = own.kind, t.Removed, portableFlags(typed, u.Dir, module, u.Log.Secrets())
	record.Basis, record.Code = before.basis.Record(later.basis, module), before.code.Steady(later.code)
	record.HasChanges, record.ReadsData, record.Reviewed = plan.HasChanges(), plan.ReadsData(), new(plan.Reviewed())
	record.NamesCheckout = t.Commit != "" && runner.InputNaming(t.Base) != ""
	record.Follows, record.Dependencies, record.MadeOn = p.follows(t), dependencyDigests(u), result.MadeOn
	if record.MadeOn == nil {
		// An encrypted plan does not tell. If the state does not either, Terraform still refuses a stale plan.
		if state, err := p.outputs.WholeState(ctx, t.Ref, u.Purpose); err == nil {
			record.MadeOn = &state.Version
		}
	}
	if !result.Preview {
		record.Inputs = inputDigests(u)
	}
	return plans.WriteRecord(own.file, record)
}

// follows returns the Follows of a task's record.
func (p *Planner) follows(t *schedule.Task) []plans.Upstream {
	var follows []plans.Upstream
	for _, other := range p.changing(t) {
		if file := p.planned[other.Dir].file; file != "" {
			plan := util.Rel(filepath.Dir(p.planned[t.Dir].file), file)
			// The two may lie in different checkouts.
			config := util.Rel(p.copies.InWorkTree(t.Dir), p.copies.InWorkTree(other.File))
			follows = append(follows, plans.Upstream{Config: config, Plan: plan})
		}
	}
	return follows
}

// Skip ends the planning of a unit that is unchanged with its dependencies' planned outputs.
func (p *Planner) Skip(t *schedule.Task) (plans.Kind, []plans.Upstream) {
	own := p.planned[t.Dir]
	own.kind = plans.Exact
	if len(p.changing(t)) > 0 {
		own.kind = plans.Forwarded
	}
	return own.kind, p.follows(t)
}

func inputDigests(u *load.Unit) map[string]string {
	digests := map[string]string{}
	for name, value := range u.Config.Inputs {
		digests[name] = plans.Digest(value)
	}
	return digests
}

func dependencyDigests(u *load.Unit) map[string]string {
	digests, _ := u.OutputDigests()
	return digests
}
