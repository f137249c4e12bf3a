package outputs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// stateParts are all parts of a configuration but the inputs, which its state does not depend on.
const stateParts = eval.All &^ eval.Inputs

// reading is the reading of one unit's state.
type reading struct {
	reader *Reader
	unit   *load.Unit
	// whole asks for resources as well as outputs, and forbids reading the unit's own dependencies.
	whole bool
	// selfContained says that remote_state can be evaluated without outputs, and may be relied on.
	selfContained bool
	// excused is an error in the rest of the configuration of such a unit.
	excused error

	resolved bool
	// restsOnMocks says that remote_state takes outputs, and that some of the unit's are mocks.
	restsOnMocks bool
	// dir is the unit's run folder, once that has been filled.
	dir *rundir.Dir
	// whyNot is what has ruled out a direct read, beyond what the configuration shows.
	whyNot string
}

func (r *Reader) read(ctx context.Context, ref load.Ref, asker load.Purpose, whole bool) (tfstate.State, error) {
	purpose := load.PurposeOf("output", "-json")
	purpose.UserCommand, purpose.Many, purpose.AsDependency = cmp.Or(asker.UserCommand, asker.Command), asker.Many, true
	purpose.IsForChange = asker.ChangesState()
	if asker.Outputs == eval.FetchOutputsIfAny {
		purpose.Outputs = asker.Outputs
	}
	u, err := r.Session.Open(ctx, ref, purpose)
	if err == nil {
		err = u.Evaluate(eval.Features | eval.Role | eval.Binary | eval.RemoteState)
	}
	if err != nil {
		return tfstate.State{}, err
	}
	one, remoteState := &reading{reader: r, unit: u, whole: whole}, u.Config.RemoteState
	one.selfContained = remoteState != nil && u.Knows(eval.RemoteState) && !remoteState.DisableDependencyOptimization
	if err := one.evaluate(stateParts); err != nil {
		return tfstate.State{}, err
	}
	state, err := one.inPlace(ctx)
	_, noBucket := errors.AsType[noBucketError](err)
	isFinal := noBucket || errors.Is(err, backend.ErrForeignNotFound)
	if err != nil && !isFinal && one.selfContained && ctx.Err() == nil && (!one.hasCode() || needsOutputs(u)) {
		state, err = one.withOnlyBackend(ctx, err)
	}
	if err == nil {
		err = one.checkIsRightState(ctx, state)
	}
	if err == nil && u.Purpose.ChangesState() {
		one.claim(ctx)
	}
	return state, err
}

func (r *reading) hasCode() bool { return r.dir != nil && tfcode.HasCodeBelow(r.dir.Run) }

func (r *reading) hasPlace() bool {
	if !r.unit.Knows(eval.Source | eval.DownloadDir) {
		return false
	}
	_, err := r.unit.Place()
	return err == nil
}

// code returns the code that has the unit's backend block, which may be nil, and reports whether the unit has a Place.
func (r *reading) code() (*tfcode.Module, bool) {
	if !r.hasPlace() {
		return nil, false
	}
	if r.dir == nil {
		return r.unit.CodeAtHand(), true
	}
	module, err := r.dir.Module()
	return module, err == nil
}

// claim notes which state has been read, so that no other unit changes it.
func (r *reading) claim(ctx context.Context) {
	if module, ok := r.code(); ok {
		unitstate.Claim(ctx, r.unit, tfargs.Parse(r.unit.Purpose.Args), module, false)
	}
}

// checkIsRightState looks for signs that the state which was read is not the one that the unit was applied in.
func (r *reading) checkIsRightState(ctx context.Context, state tfstate.State) error {
	u := r.unit
	if !state.IsEmpty() && r.hasPlace() {
		return unitstate.StopOrWarn(u, unitstate.CheckRead(ctx, u, nil, state))
	}
	module, ok := r.code()
	if !ok {
		return nil
	}
	// Terraform takes a local state that a full disk or a crash has left empty for no state.
	if file := unitstate.Location(u, tfargs.Parse(u.Purpose.Args), module); cache.IsTruncated(file) {
		return fmt.Errorf("the state %s is empty or gone, but %[1]s.backup has resources; restore it, or delete both", file)
	}
	if unsaved := unitstate.ReadUnsaved(u.Arguments().RunDir); unsaved.IsAheadOf(state) {
		return unsaved
	}
	return unitstate.StopOrWarn(u, cmp.Or(r.checkWasLookedFor(), unitstate.CheckRead(ctx, u, module, state)))
}

// checkWasLookedFor returns why an empty state says nothing of the unit, as the place of its own is not known, or nil.
func (r *reading) checkWasLookedFor() error {
	u := r.unit
	switch {
	case r.restsOnMocks && u.Purpose.UserCommand != "destroy":
		return fmt.Errorf("%s has no state where its remote_state leads, but that may rest on mock outputs; "+
			"apply its dependencies first", u.File)
	case u.Config.RemoteState == nil && r.dir != nil && !tfcode.HasCode(r.dir.Run):
		return fmt.Errorf("%s has Terraform code only in subfolders, so its backend is not known; "+
			"name the module's folder in terraform.source, or correct the dependent's config_path", u.File)
	}
	return nil
}

// evaluate is Evaluate, except that a unit whose remote_state is sound may have errors elsewhere, such as a variable
// that only its own runs are given. Those settings then count as unknown.
func (r *reading) evaluate(parts eval.Parts) error {
	err := r.unit.Evaluate(parts)
	if err == nil || !r.selfContained {
		return err
	}
	r.unit.ClearErrors()
	r.excused = err
	return nil
}

func (r *reading) facts() facts {
	f := facts{mayStayUnresolved: r.selfContained || r.whole, resolved: r.resolved}
	if f.resolved || f.mayStayUnresolved {
		f.needsOutputs, f.whyNot = needsOutputs(r.unit), cmp.Or(r.whyNot, whyNotByConfig(r.unit))
		f.configSuffices = f.whyNot == "" && configSuffices(r.unit)
	}
	return f
}

// inPlace reads the state directly, or else asks Terraform in the unit's own run folder.
func (r *reading) inPlace(ctx context.Context) (state tfstate.State, err error) {
	for {
		f := r.facts()
		switch way := choose(f); way {
		case fromConfig, fromFolder:
			if state, r.whyNot, err = r.directly(ctx, way); r.whyNot == "" {
				return state, err
			}
		case askTerraform:
			r.unit.Log.Debugf("Asking %s for the outputs, since %s", r.unit.Binary().Name, f.whyNot)
			if f.whyNot == mayBeWrapper {
				r.reader.Session.Log.InfoOnce(mayBeWrapper, "Asking %s for dependencies' outputs, as it may be a wrapper; "+
					"--dependency-fetch-output-from-state reads the states all the same", r.unit.Binary().Name)
			}
			return r.ask(ctx)
		case resolveFirst:
			if err := r.resolve(); err != nil {
				return tfstate.State{}, err
			}
			if r.selfContained && needsOutputs(r.unit) {
				return tfstate.State{}, cmp.Or(r.excused, errors.New("its dependencies have no outputs"))
			}
			if !r.unit.Knows(eval.RemoteState | eval.Source) {
				// Only render gets here, when the unit's own dependencies have no outputs: it cannot have been applied.
				return tfstate.State{}, nil
			}
		}
	}
}

// resolve reads the outputs of the unit's own dependencies.
func (r *reading) resolve() error {
	if r.whole {
		return errors.New("its state cannot be read without the outputs of its dependencies")
	}
	restsOnOutputs := !r.unit.Knows(eval.RemoteState)
	if err := r.unit.Resolve(); err != nil {
		return err
	}
	r.resolved, r.whyNot = true, ""
	if r.restsOnMocks = restsOnOutputs && r.unit.UsesMocks(); r.restsOnMocks {
		r.whyNot = "its remote_state may rest on mock outputs"
	}
	return r.evaluate(stateParts)
}

// ask has Terraform print the state. The inputs that come from dependencies are left out, unless Terraform turns out to
// need them, as OpenTofu can for init.
func (r *reading) ask(ctx context.Context) (tfstate.State, error) {
	if err := r.evaluate(eval.All); err != nil {
		return tfstate.State{}, err
	}
	var state tfstate.State
	var err error
	if r.dir == nil {
		r.dir, err = r.reader.prepare(ctx, r.unit)
	} else {
		err = errors.Join(r.unit.CheckPrograms(), r.dir.Check(ctx))
	}
	if err == nil && !r.resolved && r.initLacksInput() {
		// The init would take the variable's default. If that dependency has no outputs, this unit was not applied either.
		switch err := r.resolve(); {
		case err == nil:
			return r.ask(ctx)
		case !errors.As(err, new(*eval.NoOutputsError)):
			return state, err
		}
	}
	if err == nil {
		state, err = r.printed(ctx, r.dir)
	}
	lacksInputs := err != nil && !r.resolved && !r.unit.Knows(eval.Inputs)
	if lacksInputs && strings.Contains(steps.FailureText(err), "variable") && r.resolve() == nil {
		return r.ask(ctx)
	}
	return state, err
}

// initLacksInput reports whether a variable that the init of a filled run folder evaluates waits for outputs.
func (r *reading) initLacksInput() bool {
	u := r.unit
	if r.whole || u.Knows(eval.Inputs) {
		return false
	}
	needs, _ := u.Code().Requirements(r.dir.Run) // The init reports code that cannot be read.
	lacksAll := slices.ContainsFunc(u.Unknowns(eval.Inputs), func(unknown eval.Unknown) bool { return unknown.Whole })
	return slices.ContainsFunc(needs.InitVariables, func(name string) bool {
		input, isSet := u.Config.Inputs[name]
		return lacksAll || isSet && !input.IsWhollyKnown()
	})
}

// prepare takes a unit through its stages, as far as a run folder.
func (r *Reader) prepare(ctx context.Context, u *load.Unit) (*rundir.Dir, error) {
	if err := u.CheckPrograms(); err != nil {
		return nil, err
	}
	ready, err := u.BeginAsIs(ctx, nil)
	if err != nil {
		return nil, err
	}
	return r.Filler.Prepare(ctx, ready)
}

// printed runs the command that prints a unit's outputs. Where there are none, only the state itself tells whether the
// unit has been applied.
func (r *reading) printed(ctx context.Context, dir *rundir.Dir) (state tfstate.State, err error) {
	runner := command.New(dir, r.reader.Providers)
	if !r.whole {
		var text bytes.Buffer
		if _, err := runner.Execute(ctx, tfargs.Parse(dir.Unit.Purpose.Args), command.Options{Capture: &text}); err != nil {
			return state, err
		}
		if state, err = tfstate.ParseOutputs(text.Bytes()); err != nil || len(state.Outputs) > 0 {
			return state, err
		}
	}
	document, err := runner.PullState(ctx)
	if document == nil {
		return state, err
	}
	pulled, err := tfstate.Parse(document)
	if !r.whole {
		pulled.Outputs = nil
	}
	return pulled, err
}

// withOnlyBackend asks Terraform in a temporary folder that holds nothing but the backend. It is for a unit whose
// remote_state is known while the rest of it is not, and fails with the cause of that if the rest may matter.
func (r *reading) withOnlyBackend(ctx context.Context, cause error) (state tfstate.State, err error) {
	u, selected := r.unit, ""
	if needsOwnFolder(u) {
		return state, cause
	}
	// A wrapper may choose a workspace or an account by the folder, so for that it lies in the unit's.
	parent, mayBeElsewhere := "", false
	if u.Binary().MayBeWrapper() && !u.Session.Settings.State.DirectReads {
		parent, mayBeElsewhere = filepath.Join(u.Dir, cache.DirName), u.Purpose.ChangesState()
	}
	// Where the unit's own run folder is out of reach, so is what may have been chosen there.
	if !u.Knows(eval.Source | eval.DownloadDir) {
		if choices, _ := cache.StateChoices(filepath.Join(u.Dir, cache.DirName)); len(choices) > 0 {
			return state, cause
		}
	} else {
		place, err := u.Place()
		if err != nil {
			return state, err
		}
		if whyNotByRecord(u) != "" || codeAtHandMayRedirect(u, place) {
			return state, cause
		}
		selected, mayBeElsewhere = workspace(u), mayBeElsewhere || hasUnmigratedState(u, place) || mayHaveOwnBackend(u, place)
	}
	if parent != "" {
		if err := os.MkdirAll(parent, 0o755); err != nil {
			return state, err
		}
	}
	dir, err := os.MkdirTemp(parent, "terragrunt-outputs-")
	if err != nil {
		return state, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if parent != "" {
		linkSettings(u, dir)
	}
	bare, err := r.reader.prepare(ctx, u.OnlyBackend(dir, selected))
	if err == nil {
		state, err = r.printed(ctx, bare)
	}
	// Code that cannot be had might keep the state elsewhere, so an empty one proves nothing.
	if err == nil && state.IsEmpty() && (!needsOutputs(u) || r.excused != nil || mayBeElsewhere) {
		return state, cause
	}
	return state, err
}

// linkSettings shows a wrapper, in another folder, all of the unit's that Terraform neither reads nor writes.
func linkSettings(u *load.Unit, dir string) {
	dataDir, _, _ := strings.Cut(util.Rel(u.Arguments().RunDir, u.Arguments().DataDir("output")), "/")
	entries, _ := os.ReadDir(u.Dir) // It has just been read.
	for _, entry := range entries {
		name, file := entry.Name(), filepath.Join(u.Dir, entry.Name())
		if name != dataDir && name != "terraform.tfstate.d" && !tfcode.IsLoaded(name) && !cache.IsWrittenByRuns(file) {
			_ = os.Symlink(file, filepath.Join(dir, name)) // Windows may allow none, and most wrappers read nothing.
		}
	}
}
