package unitstate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	goversion "github.com/hashicorp/go-version"

	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/claims"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/remote"
)

// BackendConfig returns the unit's remote_state, checked, or nil if it has none.
func BackendConfig(u *load.Unit) (*backend.Config, error) {
	state := u.Config.RemoteState
	if state == nil {
		return nil, nil
	}
	u.Log.Secrets().Add(slices.Concat(secret.InSettings(state.Config), secret.InSettings(state.Encryption))...)
	settings := &backend.Config{Type: state.Backend, Values: state.Config, Encryption: state.Encryption}
	if err := settings.Validate(); err != nil {
		return nil, fmt.Errorf("%s: remote_state: %w", u.File, err)
	}
	if len(state.Encryption) > 0 && state.Generate == nil {
		return nil, fmt.Errorf("%s: remote_state has encryption but no generate, so the state would be written in the "+
			"clear; add generate", u.File)
	}
	for _, warning := range settings.Warnings() {
		u.Log.WarnOnce(warning, "%s", warning)
	}
	return settings, nil
}

// Backend evaluates as much as it must, and returns the storage of the unit's state, acting as the unit's role. It is
// nil without remote_state, and the error is remote.ErrUnmanaged for a backend that only Terraform knows.
func Backend(ctx context.Context, u *load.Unit) (remote.Backend, error) {
	if err := u.Evaluate(eval.Early | eval.RoleSession | load.PlaceParts); err != nil {
		return nil, err
	}
	if !u.Knows(eval.RemoteState | eval.Source | eval.DownloadDir) {
		if err := u.Load(); err != nil {
			return nil, err
		}
	}
	if settings, err := BackendConfig(u); settings == nil {
		return nil, err
	}
	if err := u.AssumeRole(ctx); err != nil {
		return nil, err
	}
	return OpenBackend(u, u.Arguments().Env("init"))
}

// CheckIsOwnState follows Backend, for a command of ours that moves or deletes the state that remote_state names. It
// refuses if a -backend-config leads the unit to another, or if a dependency has that state too.
func CheckIsOwnState(ctx context.Context, u *load.Unit) error {
	settings, _ := BackendConfig(u) // Backend has reported its error.
	arguments, module := u.Arguments(), u.CodeAtHand()
	env := arguments.Env("init")
	named, _ := settings.Location("", arguments.RunDir, env)
	location := "a state that only `terragrunt init` can tell"
	if used, known := EffectiveBackend(u, module); known {
		location, _ = used.Location("", arguments.RunDir, env)
	} else if !arguments.AutoInit().Has("backend-config") {
		location = named
	}
	if location = cmp.Or(datadir.TypedState(arguments.DataDir("apply")), location); location != named {
		return fmt.Errorf("%s: remote_state names %s, but a -backend-config leads this unit to %s, so neither is touched; "+
			"put those settings into remote_state", u.Dir, named, location)
	}
	if err := u.Evaluate(eval.Dependencies); err != nil {
		return err
	}
	// These commands take the default workspace, whichever is selected.
	u.Session.Claims.ClaimState(claims.State{Location: named, Dir: u.Dir, File: u.File, Owner: u.Dir, Runs: true})
	ClaimUnread(ctx, u)
	return u.Session.CheckStates()
}

// OpenBackend returns the storage that remote_state names, or else the local one, reached with this environment.
func OpenBackend(u *load.Unit, env map[string]string) (remote.Backend, error) {
	place, err := u.Place()
	if err != nil {
		return nil, err
	}
	settings := remote.Settings{Type: "local", Env: env, Dir: place.Run, Log: u.Log}
	settings.Version = func(ctx context.Context) (*goversion.Version, error) {
		found, err := u.Binary().Version(ctx)
		return found.Number, err
	}
	if state := u.Config.RemoteState; state != nil {
		settings.Type, settings.Config = state.Backend, state.Config
	}
	store, err := u.Session.Backends.Open(settings)
	if err != nil {
		return nil, fmt.Errorf("%s: remote_state: %w", u.File, err)
	}
	return store, nil
}

// OpenRecordedBackend returns the storage of a backend that Terraform has recorded, reached with this environment.
func OpenRecordedBackend(u *load.Unit, recorded backend.Config, env map[string]string) (remote.Backend, error) {
	settings := remote.Settings{Type: recorded.Type, Config: recorded.Values, Env: env, Log: u.Log}
	settings.Dir = u.Arguments().RunDir
	return u.Session.Backends.Open(settings)
}

// Read reads the state of a workspace.
func Read(ctx context.Context, store remote.Backend, workspace string) (tfstate.State, error) {
	document, err := store.Read(ctx, workspace)
	if err != nil {
		return tfstate.State{}, err
	}
	return tfstate.Parse(document)
}

// HasBucket reports whether the unit's state lies in a bucket that may be set up for it.
func HasBucket(u *load.Unit) bool {
	state := u.Config.RemoteState
	return state != nil && !state.DisableInit && backend.KindOf(state.Backend).Bootstraps
}

// BucketName returns the bucket, or the container, that remote_state is known to name so far, or "".
func BucketName(u *load.Unit) string {
	if u.Config == nil || u.Config.RemoteState == nil {
		return ""
	}
	state := u.Config.RemoteState
	return schema.Text(state.Config[backend.KindOf(state.Backend).BucketKey])
}

// Bootstraps reports whether an init of the unit creates its bucket if that is missing.
func Bootstraps(u *load.Unit) bool {
	settings := u.Session.Settings
	if !settings.Legacy.BootstrapsUnasked || isOptIn(u) {
		return HasBucket(u) && settings.State.Bootstrap
	}
	asked := settings.State.Bootstrap || !settings.IsStrict("require-explicit-bootstrap")
	return HasBucket(u) && asked && !settings.State.NoUpdate
}

// BootstrapsOnlyIfMissing reports whether an init of the unit leaves its storage alone unless that is known to be
// missing.
func BootstrapsOnlyIfMissing(u *load.Unit) bool {
	return isOptIn(u) && !u.Session.Settings.State.OptedIn
}

func isOptIn(u *load.Unit) bool {
	return u.Config.RemoteState != nil && backend.KindOf(u.Config.RemoteState.Backend).OptIn
}
