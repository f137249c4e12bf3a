// Package outputs reads a unit's outputs, for its dependents and for the commands that print them. It takes the
// cheapest way that is sure to give what `output -json` would.
package outputs

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/util"
)

// Reader reads the outputs of a session's units, each once until it changes. It is safe for concurrent use.
type Reader struct {
	// These are the stages that reading a unit may have to go through.
	Session   *load.Session
	Filler    *rundir.Filler
	Providers *command.Providers

	states states
	// planned has the eval.Outputs that SetPlanned was given, by configuration file.
	planned sync.Map
	// proofs has, by configuration file, the func() ([]string, error) that names the outputs which a unit is known to
	// have been applied with, null or not.
	proofs sync.Map
	// applied has the configuration file of each unit that this run has applied in full.
	applied sync.Map
	// noBuckets has the lackedBucket of each unit that was found to have one, by configuration file.
	noBuckets sync.Map
	// doubts has what DoubtEmpty was given, by configuration file.
	doubts sync.Map
	// stored has what storedOutputs has read, by configuration file. No unit uses it in its turn.
	stored util.Memo[string, eval.Outputs]
}

// OutputsFor returns the outputs of a unit's dependency.
func (r *Reader) OutputsFor(ctx context.Context, dependent *load.Unit, file string) (eval.Outputs, error) {
	if filepath.Base(file) == eval.StackFile {
		return r.stackOutputs(ctx, dependent, file)
	}
	if planned, ok := r.planned.Load(file); ok && dependent.Purpose.Planned {
		return planned.(eval.Outputs), nil
	}
	if dependent.Purpose.StoredOnly {
		return r.storedOutputs(ctx, load.RefOf(file), dependent.Purpose)
	}
	asker := ""
	if dependent.Purpose.AsDependency {
		asker = dependent.File
	}
	if filepath.Dir(file) == dependent.Dir {
		r.Session.Claims.SetApart(file)
	}
	state, err := r.shared(ctx, asker, load.RefOf(file), dependent.Purpose)
	if err == nil {
		err = r.checkLackedBucket(dependent, file)
	}
	if err == nil && state.IsEmpty() {
		err = r.checkEmpty(ctx, load.RefOf(file), dependent.Purpose)
	}
	outputs := eval.Outputs{Values: state.Values(), Applied: state.HasResources}
	if _, isApplied := r.applied.Load(file); isApplied {
		outputs.IsOff = state.IsEmpty()
	}
	// A module that is switched off leaves a state like that of one which has been destroyed.
	mayBeOff := state.Version.Lineage != "" && !tfargs.Parse(dependent.Purpose.Args).Destroys(dependent.Env)
	if _, proven := r.proofs.Load(file); proven || !state.IsEmpty() || mayBeOff {
		outputs.IsNull = func(name string) (bool, error) { return r.isNull(ctx, load.RefOf(file), dependent.Purpose, name) }
	}
	return outputs, err
}

// Outputs returns a unit's outputs for a command that shows them, even if its own dependencies have none.
func (r *Reader) Outputs(ctx context.Context, ref load.Ref, purpose load.Purpose) (tfstate.State, error) {
	state, err := r.shared(ctx, "", ref, purpose)
	if _, unapplied := errors.AsType[*eval.NoOutputsError](err); unapplied {
		return r.WholeState(ctx, ref, purpose)
	}
	return state, err
}

// WholeState reads a unit's resources as well as its outputs. It fails if that takes the outputs of its dependencies.
func (r *Reader) WholeState(ctx context.Context, ref load.Ref, purpose load.Purpose) (tfstate.State, error) {
	return r.read(ctx, ref, purpose, true)
}

func (r *Reader) shared(ctx context.Context, asker string, ref load.Ref, purpose load.Purpose) (tfstate.State, error) {
	return r.states.get(asker, ref.File, func() (tfstate.State, error) {
		telemetry.Update(ctx, telemetry.Bool("cache_hit", false))
		state, err := r.read(ctx, ref, purpose, false)
		r.noteSecrets(state)
		return state, err
	})
}

func (r *Reader) noteSecrets(state tfstate.State) {
	for _, value := range state.Secrets() {
		r.Session.Log.Secrets().AddValue(value)
	}
}

// Changed says that a unit has run, so that its outputs have to be read again. declared is the Declared of an apply.
func (r *Reader) Changed(ref load.Ref, declared []string) {
	r.states.forget(ref.File)
	r.proofs.Delete(ref.File)
	r.applied.Delete(ref.File)
	if declared != nil {
		r.proofs.Store(ref.File, func() ([]string, error) { return declared, nil })
	}
}

// Applied follows Changed for a unit that has been applied in full.
func (r *Reader) Applied(ref load.Ref) { r.applied.Store(ref.File, true) }

// Forget has every unit's outputs read again. No reading may be under way.
func (r *Reader) Forget() {
	r.states, r.stored = states{}, util.Memo[string, eval.Outputs]{}
	r.proofs.Clear()
	r.planned.Clear()
	r.noBuckets.Clear()
	r.applied.Clear()
}

// SetPlanned gives the outputs that a unit's dependents are to plan with.
func (r *Reader) SetPlanned(ref load.Ref, outputs eval.Outputs) {
	outputs.Planned = true
	r.planned.Store(ref.File, outputs)
}
