package unitstate

import (
	"context"
	"errors"
	"fmt"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/remote"
)

// Store is the state that a command would use, as far as that can be told without Terraform.
type Store struct {
	remote.Backend
	backend.Receipts
	Workspace string
	// Location is what Location gives.
	Location string
}

// OpenStore returns the storage of the state that a command would use, acting as the unit's role. Unless the run folder
// is filled it goes by the code that is at hand. The error says why the state cannot be read directly.
func OpenStore(ctx context.Context, u *load.Unit, typed tfargs.Command) (Store, error) {
	place, err := u.Place()
	if err != nil {
		return Store{}, err
	}
	module := u.CodeAtHand()
	if u.IsFilled {
		if module, err = u.Code().Read(place.Run); err != nil {
			return Store{}, err
		}
	}
	used, known := UsedBackend(u, typed, module)
	if state := u.Config.RemoteState; state != nil {
		used.Encryption = state.Encryption
	} else if module == nil && place.Source.LocalModuleDir() == "" && !tfcode.HasCode(place.Run) {
		return Store{}, errors.New("its backend is in code that has not been fetched")
	}
	arguments := u.Arguments()
	if obstacle := backend.DirectReadObstacle(used, arguments.Env("init", typed.Name)); obstacle != "" {
		return Store{}, fmt.Errorf("its state cannot be read directly, since %s", obstacle)
	}
	store := Store{Workspace: arguments.Workspace(typed.Name), Location: Location(u, typed, module)}
	if !known || store.Location == "" {
		return Store{}, errors.New("only Terraform can tell where its state is")
	}
	if used.Type != "local" {
		if err := u.AssumeRole(ctx); err != nil {
			return Store{}, err
		}
	}
	store.Backend, err = OpenRecordedBackend(u, used, u.Arguments().Env("init", typed.Name))
	store.Receipts, _ = store.Backend.(backend.Receipts)
	return store, err
}

// storedState reads the state that a command would use, without Terraform.
func storedState(ctx context.Context, u *load.Unit, typed tfargs.Command) (tfstate.State, error) {
	store, err := OpenStore(ctx, u, typed)
	if err != nil {
		return tfstate.State{}, err
	}
	return Read(ctx, store, store.Workspace)
}

// IsAnother reports whether a version is known to be of another state than the one that a command would use. It may be
// nil.
func IsAnother(ctx context.Context, u *load.Unit, typed tfargs.Command, version *tfstate.Version) bool {
	// A hook or a wrapper may yet choose the workspace.
	if version == nil || u.HasHooksBefore(typed.Name) || u.Binary().MayBeWrapper() {
		return false
	}
	own, err := storedState(ctx, u, typed)
	return (err == nil || errors.Is(err, remote.ErrNoState)) && own.Version.Lineage != version.Lineage
}
