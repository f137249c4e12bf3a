package commands

import (
	"context"
	"errors"
	"time"

	"github.com/terragrunt/terragrunt/internal/invocation"
	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/run"
	"github.com/terragrunt/terragrunt/internal/run/drift"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

type driftOptions struct {
	drift.Repair
	// every is 0 for a single round.
	every time.Duration
}

func driftCommand(s *flags.Shared) Command {
	o := &driftOptions{}
	own := flags.Own(
		flags.Switch("fix", &o.Fix, "Apply the plans that destroy nothing, after one question."),
		flags.Switch("allow-destroy", &o.AllowDestroy, "Let --fix destroy and replace as well."),
		flags.Duration("every", &o.every, "Repeat at this interval until signalled."),
		impliedAll(),
	)
	return Command{
		Name: "drift", Summary: "Find where infrastructure differs from its code, and fix it.",
		Operands: Operands{Usage: "[-- PLAN FLAGS]"}, Forwarding: ForwardsPlanFlags, All: true,
		Groups: s.Running(own), Settle: o.settle, run: o.run,
		Examples: []string{"drift", "drift --fix --non-interactive --every 1h"},
	}
}

func (o *driftOptions) settle(inv *invocation.Invocation) error {
	inv.UntilSignal = o.every > 0
	switch {
	case tfargs.Parse([]string{"plan"}).With(inv.Args...).Destroys(inv.Env):
		return errors.New("'drift' cannot go with -destroy")
	case o.AllowDestroy && !o.Fix:
		return errors.New("--allow-destroy needs --fix")
	}
	return nil
}

// run makes one round, or with --every one after another until it is interrupted. Each reads everything afresh.
func (o *driftOptions) run(ctx context.Context, a *app) error {
	if o.every == 0 {
		return o.round(ctx, a)
	}
	for {
		err := inSession(ctx, a.Invocation, a.session.Process, o.round)
		if _, differs := errors.AsType[ExitStatus](err); err != nil && !differs && ctx.Err() == nil {
			a.log.Errorf("%s", steps.Explain(err))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(o.every):
		}
	}
}

func (o *driftOptions) round(ctx context.Context, a *app) error {
	args := append([]string{"plan"}, a.Args...)
	queue, err := a.runnable(ctx, args)
	if err != nil {
		return a.finish(run.Outcome{}, err)
	}
	outcome, err := drift.Run(ctx, a.session.Runs(), queue, a.request(args), o.Repair)
	if failed, ok := errors.AsType[*run.Error](err); ok {
		// Here 2 means a difference, whatever a hook may have ended with.
		failed.Code = 1
	}
	return a.endWithCause(ctx, outcome, a.finish(outcome, err), func(run.Outcome, []*tree.Node) []string {
		if o.every > 0 {
			return nil
		}
		return a.underHeading("To try again", a.commandLine([]string{"drift"}, a.givenFlags(), a.Args))
	})
}
