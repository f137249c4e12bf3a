package outputs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/remote"
)

// directly reads the state without Terraform. It gives a reason not to whenever there is a doubt that Terraform would
// find the same, and for any failure but a 404.
func (r *reading) directly(ctx context.Context, way way) (state tfstate.State, whyNot string, err error) {
	if way == fromFolder {
		if whyNot, err = r.fillAndCheck(ctx); whyNot != "" || err != nil {
			return state, whyNot, err
		}
	}
	if whyNot = whyNotByRecord(r.unit); whyNot != "" {
		return state, whyNot, nil
	}
	switch state, err = readStored(ctx, r.unit); {
	case errors.Is(err, remote.ErrNoState):
		whyNot, doubtErr := r.whyNotAbsent(ctx)
		if whyNot == "" && doubtErr == nil && errors.Is(err, remote.ErrNoBucket) && !mayLackBucket(r.unit) {
			doubtErr = noBucketError{err}
		}
		if errors.Is(err, remote.ErrNoBucket) {
			r.reader.noBuckets.Store(r.unit.File, lackedBucket{unitstate.BucketName(r.unit), err})
		} else if whyNot == "" && r.unit.Purpose.ChangesState() && initHasFailed(r.unit) {
			whyNot = "its last init has not succeeded"
		}
		return state, whyNot, doubtErr
	case errors.Is(err, tfstate.ErrBlank) && neverWritesBlank(r.unit):
		doubt := fmt.Errorf("the state of %s is an object of no bytes; restore it, or delete it", r.unit.Dir)
		return state, "", unitstate.StopOrWarn(r.unit, doubt)
	case errors.Is(err, backend.ErrForeignNotFound):
		return state, "", fmt.Errorf("%w; check the endpoint and any proxy", err)
	case err != nil:
		return state, err.Error(), nil
	}
	return state, "", nil
}

// neverWritesBlank reports whether only a mishap leaves a state of no bytes in the unit's backend. On disk and on
// Azure, taking the lock does so too.
func neverWritesBlank(u *load.Unit) bool {
	state := u.Config.RemoteState
	return state != nil && (state.Backend == "s3" || state.Backend == "gcs")
}

func initHasFailed(u *load.Unit) bool {
	last := initrecord.Read(u.Arguments().DataDir("output"))
	return last.FormatVersion != 0 && !last.Complete && last.Ahead == nil
}

// noBucketError is a state bucket that does not exist, which says nothing of whether the unit was applied.
type noBucketError struct{ cause error }

func (e noBucketError) Error() string {
	return fmt.Sprintf("%v; check the bucket's name and your account, or create it with --backend-bootstrap", e.cause)
}

// lackedBucket is a bucket that a unit was let off without.
type lackedBucket struct {
	name  string
	cause error
}

// checkLackedBucket refuses to change a unit's state if a dependency lacks another bucket than the unit's own. Were the
// run to create that one, it would have done so by now, unless it destroys and so takes dependents first.
func (r *Reader) checkLackedBucket(dependent *load.Unit, file string) error {
	found, _ := r.noBuckets.Load(file)
	lacked, isLacked := found.(lackedBucket)
	purpose, own := dependent.Purpose, unitstate.BucketName(dependent)
	if !isLacked || !purpose.ChangesState() || own == lacked.name ||
		purpose.Many && tfargs.Parse(purpose.Args).Destroys(dependent.Env) {
		return nil
	}
	return fmt.Errorf("%w; check the bucket's name and your account, or create it with `terragrunt backend bootstrap` "+
		"in that unit", lacked.cause)
}

// mayLackBucket reports whether a missing bucket stands for a unit that was never applied: this run may create it, or
// the user has asked for direct reads and nothing will be changed.
func mayLackBucket(u *load.Unit) bool {
	settings := u.Session.Settings.State
	config, _ := unitstate.BackendConfig(u) // The state has been looked for with it.
	mayCreate := unitstate.Bootstraps(u) && !settings.RequireExisting && config != nil && !config.ForbidsCreation()
	return mayCreate || settings.DirectReads && !u.Purpose.ChangesState()
}

// fillAndCheck fills the run folder, and returns what in it may lead Terraform to another state, or "".
func (r *reading) fillAndCheck(ctx context.Context) (whyNot string, err error) {
	ready, err := r.unit.BeginAsIs(ctx, nil)
	if err != nil {
		return "", err
	}
	if r.dir, err = r.reader.Filler.Fill(ctx, ready); err != nil {
		return "", err
	}
	return whyNotByCode(r.dir), nil
}

func readStored(ctx context.Context, u *load.Unit) (tfstate.State, error) {
	if state := u.Config.RemoteState; state != nil && state.Backend != "local" {
		if err := u.AssumeRole(ctx); err != nil {
			return tfstate.State{}, err
		}
	}
	store, err := unitstate.OpenBackend(u, u.Env)
	if err != nil {
		return tfstate.State{}, err
	}
	return unitstate.Read(ctx, store, workspace(u))
}

// whyNotAbsent returns a reason to doubt that a state that was not found does not exist, or "". That answer lets mocks
// in, so it is worth a closer look than one that finds a state.
func (r *reading) whyNotAbsent(ctx context.Context) (string, error) {
	u := r.unit
	if mayHaveMoved(u) {
		return "it has run in another cache folder", nil
	}
	place, err := u.Place()
	if err != nil || u.Config.RemoteState == nil {
		return "", err
	}
	if datadir.Counterpart(u.Session.Env, u.Arguments().DataDir("output"), u.Dir) != "" {
		return "it has been initialised in another data folder", nil
	}
	if module := place.Source.LocalModuleDir(); (module == "" || !tfcode.HasCode(module)) && r.dir == nil &&
		!needsOutputs(u) {
		if whyNot, err := r.fillAndCheck(ctx); whyNot != "" || err != nil {
			return whyNot, err
		}
	}
	if hasUnmigratedState(u, place) {
		return "it has a local state that may not have been migrated yet", nil
	}
	return "", nil
}

// hasUnmigratedState reports whether a unit whose remote_state lies elsewhere has a local state.
func hasUnmigratedState(u *load.Unit, place *load.Place) bool {
	return !hasRelativeState(u.Config.RemoteState) && slices.ContainsFunc([]string{place.Run, u.Dir},
		func(dir string) bool { return cache.Unit{Place: cache.Place{Run: dir}}.HasLocalState() })
}

// workspace returns the workspace that `output` would use in a unit that has a Place.
func workspace(u *load.Unit) string { return u.Arguments().Workspace("output") }
