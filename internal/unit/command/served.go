package command

import (
	"context"
	"errors"
	"io/fs"

	goversion "github.com/hashicorp/go-version"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/base/usercache"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/tf/provider"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/remote"
	"github.com/terragrunt/terragrunt/shell"
)

// console returns what starts Terraform for the call: with served providers under --fast-providers, and for a show
// that we run ourselves. Hooks use the unit's own console, and so never see the socket.
func (c *call) console() steps.Console {
	console, asked := c.unit.Console, c.unit.Session.Settings.Providers.Fast
	if !provider.Takes(c.Command) || !asked && !c.isOwnShow() {
		return console
	}
	start := console.Start
	console.Start = func(ctx context.Context, program shell.Command) (err error) {
		served, whyNot := c.serveProviders(ctx, program)
		if whyNot != nil {
			c.unit.Log.Debugf("No provider is served to %s, since %v", c.Name, whyNot)
			if asked && errors.Is(whyNot, provider.ErrWrapper) {
				c.unit.Log.WarnOnce("fast-providers "+c.unit.Binary().Name, "--fast-providers has no effect, since %s is a "+
					"wrapper that may choose the account; --tf-path can name the real binary", c.unit.Binary().Name)
			}
			return start(ctx, program)
		}
		defer func() { served.End(err != nil, program.Stderr) }()
		program.Env = served.Env
		return start(ctx, program)
	}
	return console
}

// isOwnShow reports whether the call reads back the plan that another command has made.
func (c *call) isOwnShow() bool { return c.Name == "show" && c.typed.Name != "show" }

// serveProviders takes the folders from the program, since a preview runs in a copy.
func (c *call) serveProviders(ctx context.Context, program shell.Command) (*provider.Served, error) {
	dataDir := load.Arguments{BaseEnv: program.Env, RunDir: program.Dir}.DataDir()
	recorded, err := backend.Recorded(dataDir)
	if err != nil {
		return nil, err
	}
	return c.runner.providers.host.Serve(ctx, program, provider.Call{
		Command: c.asRead(), DataDir: dataDir, CacheDir: usercache.Dir(c.unit.Session.Env),
		OnlyStored: !c.unit.Session.Settings.Providers.Fast,
		Code:       c.unit.Code(), Backend: recorded.Type, Debugf: c.unit.Log.Debugf,
		Version: func(ctx context.Context) (*goversion.Version, error) {
			found, err := c.unit.Binary().Version(ctx)
			return found.Number, err
		},
		State: func(ctx context.Context) ([]byte, error) {
			return c.lockedState(ctx, program, recorded, datadir.Workspace(program.Env, dataDir))
		},
	})
}

// lockedState reads the state that a running Terraform has locked and read, or returns nothing if there is none. The
// record of the last init names it, as Terraform stops at a backend that differs from that.
func (c *call) lockedState(
	ctx context.Context, program shell.Command, recorded backend.Config, workspace string,
) (document []byte, err error) {
	if recorded.Type == "" {
		recorded.Type = "local"
	}
	if c.unit.Session.Settings.State.NoDirectReads {
		return nil, errors.New("direct reads are turned off")
	}
	if obstacle := backend.DirectReadObstacle(recorded, program.Env); obstacle != "" {
		return nil, errors.New(obstacle)
	}
	if recorded.Type == "local" {
		// The backend's own Read refuses a file that is locked.
		path, known := recorded.Location(workspace, program.Dir, program.Env)
		if !known {
			return nil, errors.New("its path is not known")
		}
		if document, err = fsread.File(path); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return document, err
	}
	store, err := unitstate.OpenRecordedBackend(c.unit.Unit, recorded, program.Env)
	if err != nil {
		return nil, err
	}
	if document, err = store.Read(ctx, workspace); errors.Is(err, remote.ErrNoState) {
		return nil, nil
	}
	return document, err
}
