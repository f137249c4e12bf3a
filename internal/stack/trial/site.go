package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/remote"
	"github.com/terragrunt/terragrunt/util"
)

// Site is where a unit of a view would run and keep its states, in real paths.
type Site struct {
	load.Ref
	// Unit lies in the view.
	Unit *load.Unit
	// Cache is its place in the cache. One that is Sourceless may run in its own folder instead.
	Cache      cache.Place
	Sourceless bool
	// Backend is what an init would set up. Known is false if that has more settings than can be told here.
	Backend backend.Config
	Known   bool
	// InCloud says that the code has a cloud block in place of a backend.
	InCloud bool

	view *View
}

const siteParts = eval.Role | eval.RoleSession | eval.Binary | load.PlaceParts

// Site evaluates a unit that lies in the view, as far as it takes to locate its states. It reads its dependencies'
// outputs and fetches its module only where those have a say.
func (v *View) Site(ctx context.Context, ref load.Ref) (*Site, error) {
	s, err := v.site(ctx, ref)
	return s, v.outError(err)
}

func (v *View) site(ctx context.Context, ref load.Ref) (*Site, error) {
	u, err := v.evaluate(ctx, ref)
	if err != nil {
		return nil, err
	}
	settings, settingsErr := unitstate.BackendConfig(u)
	address, addressErr := u.Source()
	place, placeErr := u.Place()
	if err := cmp.Or(settingsErr, addressErr, placeErr); err != nil {
		return nil, err
	}
	s := &Site{Ref: v.OutRef(ref), Unit: u, Sourceless: place.Sourceless, view: v}
	module, err := source.Parse(cmp.Or(v.Out(address), s.Dir), s.Dir)
	if err != nil {
		return nil, err
	}
	s.Cache = cache.Locate(v.Out(u.DownloadDir()), s.Dir, module)
	code, err := s.code(ctx, place)
	if err != nil {
		return nil, err
	}
	s.Backend, s.Known = unitstate.EffectiveBackend(u, code)
	s.InCloud = code != nil && code.Cloud
	s.Backend.Values = v.OutValue(cty.ObjectVal(s.Backend.Values)).AsValueMap()
	if settings != nil {
		s.Backend.Encryption = v.OutValue(cty.ObjectVal(settings.Encryption)).AsValueMap()
	}
	return s, nil
}

func (v *View) evaluate(ctx context.Context, ref load.Ref) (*load.Unit, error) {
	u, err := v.trees.Evaluator.Open(ctx, ref, v.purpose.Offline())
	if err == nil {
		err = u.Evaluate(siteParts)
	}
	if err != nil || u.Knows(eval.Source|eval.DownloadDir|eval.RemoteState|eval.RoleSession) && !hidesBackend(u) {
		return u, err
	}
	purpose := v.purpose
	purpose.Outputs = eval.FetchOutputs
	if u, err = v.trees.Evaluator.Open(ctx, ref, purpose); err == nil {
		err = u.Load()
	}
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(u.Resolved(), func(dependency eval.Resolved) bool { return dependency.Mocked }); i >= 0 {
		return nil, fmt.Errorf("%s: where its state is depends on outputs, and %s has only mocks; apply that first",
			u.File, u.Resolved()[i].Name)
	}
	return u, nil
}

// hidesBackend reports whether an init's arguments, or what may be a generated backend block, wait for outputs.
func hidesBackend(u *load.Unit) bool {
	if u.Config.RemoteState != nil || u.Knows(eval.Generate) {
		return u.ArgumentsNeedOutputs("init")
	}
	_, err := u.Place()
	return err != nil || u.CodeAtHand() == nil || u.ArgumentsNeedOutputs("init")
}

// code returns the code that has the unit's backend block, or nil if there is none or remote_state says it all.
func (s *Site) code(ctx context.Context, place *load.Place) (*tfcode.Module, error) {
	u := s.Unit
	code, state := u.CodeAtHand(), u.Config.RemoteState
	if code != nil || state != nil && state.Generate != nil || place.Source.LocalModuleDir() != "" {
		return code, nil
	}
	dir, err := u.Download(ctx, place.Source)
	if err != nil {
		return nil, fmt.Errorf("%s: its backend block is in its module: %w", u.File, err)
	}
	return u.Code().Read(dir)
}

// RunFolders returns the folders in which the unit's Terraform may run.
func (s *Site) RunFolders() []string {
	if s.Sourceless {
		return []string{s.Cache.Run, s.Dir}
	}
	return []string{s.Cache.Run}
}

// Variable returns a variable of Terraform's environment.
func (s *Site) Variable(name string) string {
	return s.view.Out(s.Unit.Arguments().Env("init", "apply")[name])
}

// DataDir returns Terraform's data folder for one of the RunFolders.
func (s *Site) DataDir(run string) string {
	return util.Abs(run, cmp.Or(s.Variable("TF_DATA_DIR"), ".terraform"))
}

// Location names the state of a workspace, or returns "" if that cannot be told.
func (s *Site) Location(workspace string) string {
	location, _ := s.Backend.Location(workspace, s.Cache.Run, s.Unit.Arguments().Env("init"))
	if !s.Known {
		return ""
	}
	return location
}

// Store returns the storage of the unit's states, acting as its role. The error is remote.ErrUnmanaged for a backend
// that only Terraform knows.
func (s *Site) Store(ctx context.Context) (remote.Backend, error) {
	if err := s.Unit.AssumeRole(ctx); err != nil {
		return nil, s.view.outError(err)
	}
	return s.Open(s.Backend)
}

// Open returns the storage of any backend, with the unit's environment as it is.
func (s *Site) Open(settings backend.Config) (remote.Backend, error) {
	store, err := unitstate.OpenRecordedBackend(s.Unit, settings, s.Unit.Arguments().Env("init"))
	if err != nil && !errors.Is(err, remote.ErrUnmanaged) {
		return nil, fmt.Errorf("%s: the backend: %w", s.File, err)
	}
	return store, err
}

// Inputs returns the inputs as far as they can be evaluated.
func (s *Site) Inputs() map[string]cty.Value {
	_ = s.Unit.Evaluate(siteParts | eval.Inputs) // The unit reports its errors when it runs.
	s.Unit.ClearErrors()
	return s.view.OutValue(cty.ObjectVal(s.Unit.Config.Inputs)).AsValueMap()
}

// Out is View.Out.
func (s *Site) Out(text string) string { return s.view.Out(text) }
