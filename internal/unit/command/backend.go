package command

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/moved"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/remote"
	"github.com/terragrunt/terragrunt/util"
)

// setUpBackend checks remote_state against the code and the last init, adds what init needs for it to the call, and
// bootstraps if that is asked for.
func (c *call) setUpBackend(ctx context.Context, state *initState, overrides string) error {
	if state.backend == nil {
		return nil
	}
	u := c.unit
	// A hook may be about to write the block.
	if c.lacksBackendBlock() && len(u.HooksToRun("init").Before) == 0 {
		return c.backendBlockError()
	}
	if u.SkipsBackend() {
		c.Command = c.With("-backend=false")
		return nil
	}
	if !state.generated {
		c.Command = c.WithDefaults(state.backend.InitArgs())
	}
	isCopy := c.moved().Origin(state.record.UnitDir) == moved.Copied
	switch decided := c.asRead().AllowsMove(); {
	case state.change.Kind == backend.Location && !decided && isCopy:
		// The record is the original's, whose state stays where it is.
		c.Command = c.With("-reconfigure")
	case state.change.Kind == backend.Location && isCopy && !c.typed.AllowsMove():
		// A flag that every init gets must not migrate the original's state.
		if err := datadir.ForgetBackend(c.dataDir); err != nil {
			return err
		}
	case state.change.Kind == backend.Location && !decided:
		return c.movedError(ctx, state)
	case state.change.Kind == backend.Settings && !decided:
		// -reconfigure would also swallow a move by the settings that do not come from remote_state.
		last := state.record
		blockChanged := !state.generated && last.Backend != state.needs.BackendFingerprint
		if last.Passed != nil && (last.Overrides != overrides || blockChanged) {
			return fmt.Errorf("%w\nthe backend block or your own -backend-config differs from the last init too, so the "+
				"state may have moved; run `terragrunt init` with -reconfigure or -migrate-state, and with the "+
				"-backend-config that you want", c.movedError(ctx, state))
		}
		c.Command = c.With("-reconfigure")
	}
	return c.bootstrap(ctx)
}

// bootstrap sets the unit's bucket up, if an init is to do that.
func (c *call) bootstrap(ctx context.Context) error {
	u := c.unit
	// An empty bucket would let mocks stand in for a dependency whose real one is another.
	isRead := u.Purpose.AsDependency && u.Purpose.ChangesState()
	if !unitstate.Bootstraps(u.Unit) || c.asRead().SkipsBackend() || u.Purpose.IsAhead() || isRead {
		return nil
	}
	if unitstate.BootstrapsOnlyIfMissing(u.Unit) {
		if store, err := c.storageToCreate(ctx); store == nil {
			return err
		}
	}
	store, err := unitstate.OpenBackend(u.Unit, c.env)
	if err != nil {
		return err
	}
	return u.Session.Bootstrap(ctx, store)
}

// lacksBackendBlock reports whether the code has no block for the settings of remote_state to go into.
func (c *call) lacksBackendBlock() bool {
	state, block := c.unit.Config.RemoteState, c.module.Backend
	return state != nil && state.Generate == nil && !c.module.Broken && (block == nil || block.Type != state.Backend)
}

func (c *call) backendBlockError() error {
	return steps.Final(fmt.Errorf("%s has remote_state, but its Terraform code has no backend %q block; "+
		"add `terraform { backend %[2]q {} }`, or give remote_state a generate attribute",
		c.unit.Dir, c.unit.Config.RemoteState.Backend))
}

func (c *call) overridesError() error {
	return steps.Final(fmt.Errorf("%s: the -backend-config differs from that of the last init, so the state may be "+
		"another; run `terragrunt init -reconfigure` to use the state that is named now", c.unit.Dir))
}

func (c *call) movedError(ctx context.Context, state *initState) error {
	change := state.change
	change.IsOthers = change.Kind == backend.Location && c.moved().MayBeOthers(ctx, state.record.UnitDir)
	return steps.Final(fmt.Errorf("%s: %s", c.unit.Dir, change.Message()))
}

// backendOverrides returns a digest of the -backend-config of an init, or "" if it has none.
func (c *call) backendOverrides(init tfargs.Command) string {
	var texts []string
	for _, value := range init.Values("backend-config") {
		if key, _, isPair := strings.Cut(value, "="); isPair && c.isCredential(key) {
			value = key
		}
		content, _ := fsread.File(util.Abs(c.dir, value)) // Most values are no file.
		texts = append(texts, value, string(content))
	}
	if texts == nil {
		return ""
	}
	return digest.Of([]byte(strings.Join(texts, "\x00")))
}

// isCredential reports whether a key of the backend holds a secret that can be renewed without moving the state.
func (c *call) isCredential(key string) bool {
	return secret.IsName(key) && (c.module.Backend == nil || !backend.KindOf(c.module.Backend.Type).LocatesState(key))
}

// stateMark returns what names the call's state if its init may switch the data folder to that without a word, and
// otherwise nil.
func (c *call) stateMark() []byte {
	init := c.unit.Arguments().AutoInit()
	if c.Name == "init" {
		init = c.asRead()
	}
	if !init.AllowsMove() || init.SkipsBackend() {
		return nil
	}
	return fmt.Appendln(nil, c.runner.stateDigests(), c.backendOverrides(init))
}

// missingStorage returns the unit's backend if its bucket or lock table does not exist, and otherwise nil.
func (c *call) missingStorage(ctx context.Context) (remote.Backend, error) {
	store, err := unitstate.OpenBackend(c.unit.Unit, c.env)
	if err != nil {
		return nil, err
	}
	if exists, err := store.Exists(ctx); err != nil || exists {
		return nil, err
	}
	return store, nil
}

// storageToCreate is missingStorage for a run that bootstraps. Where that only creates what is missing, a doubt is left
// to Terraform, which may have settings and credentials that we lack, and fails by itself without its storage.
func (c *call) storageToCreate(ctx context.Context) (remote.Backend, error) {
	store, err := c.missingStorage(ctx)
	if err != nil && ctx.Err() == nil && unitstate.BootstrapsOnlyIfMissing(c.unit.Unit) {
		c.unit.Log.WarnOnce(err.Error(), "The backend is not bootstrapped, since it cannot be checked: %v", err)
		return nil, nil
	}
	return store, err
}

// offerBucket follows an init that has failed. If that was for want of a bucket, it offers to create one, and returns
// nil once it has.
func (c *call) offerBucket(ctx context.Context, failed error) error {
	text := strings.ToLower(steps.FailureText(failed))
	mayLackIt := strings.Contains(text, "bucket") || strings.Contains(text, "container") ||
		strings.Contains(text, "storage account")
	if !unitstate.HasBucket(c.unit.Unit) || ctx.Err() != nil || !mayLackIt {
		return failed
	}
	store, _ := c.missingStorage(ctx) // Terraform's own error says more than ours would.
	if store == nil {
		return failed
	}
	s := c.unit.Session
	if !s.Asker.Interactive() || !s.Asker.OnTerminal() || s.Settings.IsStrict("require-explicit-bootstrap") {
		return steps.Final(errors.Join(failed, fmt.Errorf("the state bucket %s, or its lock table, does not exist; "+
			"create it with --backend-bootstrap or `terragrunt backend bootstrap`", store.Bucket())))
	}
	if err := s.Bootstrap(ctx, store); err != nil {
		return steps.Final(err)
	}
	return nil
}
