package outputs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/receipt"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/remote"
)

// storedOutputs returns a unit's outputs from the state that its configuration names. It starts no program and touches
// no file, so it serves `status`, and a plan that is made ahead and checked in its turn.
func (r *Reader) storedOutputs(ctx context.Context, ref load.Ref, asker load.Purpose) (eval.Outputs, error) {
	return r.stored.Do(ref.File, func() (eval.Outputs, error) {
		telemetry.Update(ctx, telemetry.Bool("cache_hit", false))
		purpose := load.PurposeOf("output", "-json")
		purpose.Many, purpose.AsDependency = asker.Many, true
		u := r.Session.Survey(ctx, ref, purpose)
		if u == nil {
			return eval.Outputs{}, fmt.Errorf("only a run can tell where the state of %s is", ref.Dir)
		}
		store, err := unitstate.OpenStore(ctx, u, tfargs.Parse(purpose.Args))
		if err != nil {
			return eval.Outputs{}, err
		}
		document, err := store.Read(ctx, store.Workspace)
		if err != nil && !errors.Is(err, remote.ErrNoState) && store.Bucket() == "" && asker.IsAhead() {
			// The unit's own plan holds the lock, and writes nothing.
			document, err = fsread.File(store.Location)
		}
		if errors.Is(err, remote.ErrNoState) && !errors.Is(err, remote.ErrNoBucket) {
			return eval.Outputs{}, nil
		} else if err != nil {
			return eval.Outputs{}, err
		}
		state, err := tfstate.Parse(document)
		r.noteSecrets(state)
		isNull := func(name string) (bool, error) {
			return slices.Contains(receipt.AppliedOutputs(ctx, store, document), name), nil
		}
		return eval.Outputs{Values: state.Values(), Applied: state.HasResources, IsNull: isNull}, err
	})
}
