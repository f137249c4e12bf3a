package commands

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/cloud/environ"
	"github.com/terragrunt/terragrunt/internal/invocation"
	"github.com/terragrunt/terragrunt/internal/run"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/ui/prompt"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// app is what a command's function works with: the invocation and a session.
type app struct {
	*invocation.Invocation
	log     *log.Logger
	session *run.Session
}

// Start makes the invocation's paths absolute, and gives the process the Log and the Asker that the flags ask for.
func Start(inv *invocation.Invocation, process *load.Process) (err error) {
	inv.WorkingDir = util.Abs(process.Dir, inv.WorkingDir)
	for _, resolve := range inv.Resolvers {
		resolve(process.Dir, inv.WorkingDir)
	}
	inv.Log.WorkingDir, inv.Log.Stdout, inv.Log.Stderr = inv.WorkingDir, process.Stdout, process.Stderr
	if process.Log, err = log.New(inv.Log); err != nil {
		return err
	}
	process.Asker = prompt.New(process.Stdin, process.Log.Stderr(), inv.NonInteractive)
	return nil
}

// Bind makes this command the Action of an invocation that has been parsed.
func (c Command) Bind(inv *invocation.Invocation) {
	inv.Unit.Strict = inv.Strict
	if c.RunsTerraform() {
		inv.TerraformCommand = tfargs.Parse(inv.Args).Name
	}
	if inv.Legacy {
		inv.Unit.Legacy = load.AllLegacy()
	}
	if inv.Config != "" && (inv.Many() || !c.oneUnit) {
		inv.Unit.ConfigName = filepath.Base(inv.Config)
	} else if inv.Config != "" {
		inv.Unit.AskedName = filepath.Base(inv.Config)
	}
	inv.Action = func(ctx context.Context, process load.Process) error { return inSession(ctx, inv, process, c.run) }
}

// inSession calls do with a session that has read nothing yet, and removes its temporary files afterwards.
func inSession(
	ctx context.Context, inv *invocation.Invocation, process load.Process, do func(context.Context, *app) error,
) error {
	a := &app{Invocation: inv, log: process.Log, session: run.NewSession(process, inv.Unit, inv.WorkingDir)}
	err := do(environ.WithWarnings(ctx, a.log.Warnf), a)
	return errors.Join(err, a.session.Close())
}
