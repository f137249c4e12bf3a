package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
)

// standing says how a unit's state stands to its reviewed plan.
type standing struct {
	// isApplied says that nothing is left to do.
	isApplied bool
	// hasMoved says that the state is another than the saved plan needs, but that the rest of the plan may be applied.
	hasMoved bool
	// lacksOnlyHooks says that this rest is empty, and is applied for the sake of the hooks.
	lacksOnlyHooks bool
	// at is the version that the apply must start from, or nil if the record does not tell.
	at *tfstate.Version
}

// stateOf reads the present state of a unit. Without a runner it fails if that takes the outputs of dependencies.
func (a *Applier) stateOf(ctx context.Context, p Plan, runner *command.Runner) (tfstate.State, error) {
	state, err := a.Outputs.WholeState(ctx, p.Ref, a.Purpose)
	if err == nil || runner == nil {
		return state, err
	}
	document, err := runner.PullState(ctx)
	if document == nil {
		return tfstate.State{}, err
	}
	return tfstate.Parse(document)
}

// isNewElsewhere reports whether a unit's first plan was made in another workspace than is selected now, as one that a
// hook selects. The state that is read without that hook may be as empty as the reviewed one, and proves nothing.
func isNewElsewhere(p Plan, u *load.Unit) bool {
	then := p.Record.Workspace
	return p.Record.MadeOn.Serial == 0 && then != "" && then != u.Arguments().Workspace("plan")
}

// standingByVersion tells a standing without a plan, and reports whether it could.
func standingByVersion(p Plan, state tfstate.State) (standing, bool) {
	switch left := p.Record.LeftAt; {
	case left != nil && *left == state.Version && p.Record.Applied:
		return standing{isApplied: true}, true
	case state.IsAt(*p.Record.MadeOn):
		return standing{at: p.Record.MadeOn}, true
	case left != nil && *left == state.Version:
		return standing{hasMoved: true, at: left}, true
	}
	return standing{}, false
}

// standingByPlan plans a unit whose state somebody else has written. awaits says that a dependency is yet to change, so
// that a plan without changes does not show the unit to be applied.
func (a *Applier) standingByPlan(
	ctx context.Context, p Plan, runner *command.Runner, awaits bool,
) (stands standing, err error) {
	runner.Unit.Log.Infof("Planning again, since the state is not the one that was reviewed")
	unlike := a.checkIsAlike(ctx, runner.Unit.Unit, p.Record)
	err = a.planAgain(ctx, p, runner, func(again command.Result, _ string) error {
		switch {
		case again.MadeOn != nil && *again.MadeOn == *p.Record.MadeOn:
			// The plan's own arguments lead to another state than the one that was read.
			stands.at = again.MadeOn
		case again.Plan.HasChanges():
			return NotApplied(p.Task, "its state has changed since the plan, and applying it now might undo later work")
		case awaits:
			stands = standing{hasMoved: true, at: again.MadeOn}
		case unlike != nil:
			return NotApplied(p.Task, "its state has changed since the plan, and %v", unlike)
		case len(runner.Unit.HooksToRun("apply").After) > 0:
			// Nothing tells whether they have succeeded.
			stands = standing{hasMoved: true, lacksOnlyHooks: true, at: again.MadeOn}
		default:
			stands.isApplied = true
		}
		return nil
	})
	return stands, err
}

// checkIsAlike returns an error if a unit would be planned with other files or values than were reviewed. That plan may
// have no changes although the reviewed one was never applied. Call it before the plan, whose hooks may write files.
func (a *Applier) checkIsAlike(ctx context.Context, u *load.Unit, record *plans.Record) error {
	if record.Basis == nil {
		return nil
	}
	planning, _ := planCommand(record.Args, u.Dir, a.Typed)
	basis, err := manifest.BasisOf(ctx, u, planning)
	if err != nil {
		return err
	}
	changed := slices.Concat(basis.ChangedFiles(record.Basis, false), basis.ChangedInputs(record.Basis),
		basis.ChangedValues(record.Basis))
	if len(changed) == 0 {
		return nil
	}
	return fmt.Errorf("a new plan shows nothing, as these differ from the review: %s", tree.Listed(changed))
}

// standingInTurn returns what CheckFirst has found, or finds it out now.
func (a *Applier) standingInTurn(ctx context.Context, p Plan, runner *command.Runner) (standing, error) {
	if found, ok := a.standings.Load(p.Task); ok {
		return found.(standing), nil
	}
	if p.Record.MadeOn == nil {
		return standing{}, nil
	}
	state, err := a.stateOf(ctx, p, runner)
	if err != nil {
		return standing{}, err
	}
	stands, told := standingByVersion(p, state)
	if !told || isNewElsewhere(p, runner.Unit.Unit) {
		stands, err = a.standingByPlan(ctx, p, runner, false)
	}
	if err == nil && stands.isApplied {
		runner.Unit.Log.Infof(appliedAlready)
	}
	return stands, err
}

const appliedAlready = "This unit's plan has been applied already"
