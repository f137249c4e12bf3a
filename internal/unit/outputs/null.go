package outputs

import (
	"context"
	"slices"
	"sync"

	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// Terraform leaves a null output out of the state, where it looks like one that has been declared since the last apply.

// isNull reports whether an output that a unit's state lacks is null: this run has applied it, or a plan would not add
// it.
func (r *Reader) isNull(ctx context.Context, ref load.Ref, asker load.Purpose, name string) (bool, error) {
	if asker.Outputs == eval.FetchOutputsIfAny {
		// A command that only shows starts no plan, and leaves the value empty.
		return false, nil
	}
	proof, _ := r.proofs.LoadOrStore(ref.File, sync.OnceValues(func() ([]string, error) {
		return r.plannedNulls(ctx, ref, asker)
	}))
	names, err := proof.(func() ([]string, error))()
	return slices.Contains(names, name), err
}

// plannedNulls returns the outputs that a unit declares and its state lacks, and that a plan leaves null. An empty
// state counts as destroyed unless the plan succeeds and has nothing to do.
func (r *Reader) plannedNulls(ctx context.Context, ref load.Ref, asker load.Purpose) ([]string, error) {
	state, err := r.shared(ctx, "", ref, asker)
	if err != nil {
		return nil, err
	}
	result, err := r.planForNulls(ctx, ref, asker, state)
	if state.IsEmpty() && (err != nil || result.Plan != nil && result.Plan.HasChanges()) {
		return nil, context.Cause(ctx)
	}
	// Such a plan may lack the variables that the unit is applied with.
	if err != nil || result.Plan == nil || result.Plan.SwitchesOff() {
		return nil, err
	}
	planned := result.Plan.Outputs()
	return slices.DeleteFunc(slices.Clone(result.Declared), func(name string) bool { return !planned[name].IsNull() }), nil
}

// planForNulls plans a unit. The result is empty if that could prove nothing.
func (r *Reader) planForNulls(
	ctx context.Context, ref load.Ref, asker load.Purpose, state tfstate.State,
) (none command.Result, err error) {
	allInState := func(module *tfcode.Module) bool {
		return !slices.ContainsFunc(module.Outputs, func(name string) bool { return state.Outputs[name].Value.IsNull() })
	}

	purpose := load.PurposeOf("plan", "-input=false", "-lock=false", "-refresh=false")
	purpose.Many, purpose.AsDependency = asker.Many, true
	u, err := r.Session.Open(ctx, ref, purpose)
	if err != nil {
		return none, err
	}
	// A unit that cannot be planned as it is gives no proof. Its hooks might rebuild what a saved plan is to ship.
	if u.Load() != nil || u.UsesMocks() || len(steps.HooksOf(u.Terraform(), "plan").Before) > 0 {
		return none, nil
	}
	dir, err := r.prepare(ctx, u)
	if err != nil {
		return none, err
	}
	if module, err := dir.Module(); err != nil || allInState(module) || !plansAsItApplies(u.Arguments(), module) {
		return none, err
	}
	u.Log.Infof("Planning this unit, to tell whether an output that its state lacks is null")
	options := command.Options{Quiet: true, Inspect: true, Own: true}
	return command.New(dir, r.Providers).Execute(ctx, tfargs.Parse(purpose.Args), options)
}

// plansAsItApplies reports whether extra_arguments and TF_CLI_ARGS give a plan and an apply the same variables.
func plansAsItApplies(arguments load.Arguments, module *tfcode.Module) bool {
	ofPlan, ofApply := arguments.Env("plan"), arguments.Env("apply")
	plan, apply := arguments.Of("plan").WithEnv(ofPlan), arguments.Of("apply").WithEnv(ofApply)
	for _, flag := range []string{"var", "var-file"} {
		if !slices.Equal(plan.Values(flag), apply.Values(flag)) {
			return false
		}
	}
	return !slices.ContainsFunc(module.Variables, func(variable tfcode.Variable) bool {
		name := tfargs.VariablePrefix + variable.Name
		return ofPlan[name] != ofApply[name]
	})
}
