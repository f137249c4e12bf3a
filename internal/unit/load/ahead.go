package load

import (
	"context"
	"errors"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// ErrWaitsForTurn says that something cannot be done ahead of a unit's turn.
var ErrWaitsForTurn = errors.New("this has to wait for the unit's turn")

// IsAhead reports whether the unit works ahead of its turn. It must then show nothing, ask nothing, and change nothing
// but its cache.
func (p Purpose) IsAhead() bool { return p.held != nil }

// OthersMayChange reports whether the unit works ahead of others that may change something, such as a repository.
func (p Purpose) OthersMayChange() bool { return p.IsAhead() && tfargs.Parse(p.Args).ChangesState() }

// BeginAhead is Open and Begin for a unit whose turn has not come, with a logger that holds its records back. An
// offline purpose leaves the outputs unknown, and fails if the run folder or its init needs any. Another takes today's.
func (s *Session) BeginAhead(ctx context.Context, ref Ref, purpose Purpose, held *log.Logger) (*Ready, error) {
	purpose.survey, purpose.held, purpose.StoredOnly = &survey{}, held, true
	u, err := s.Open(ctx, ref, purpose)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(u.Evaluate(eval.All&^eval.Inputs), u.CheckPrograms()); err != nil {
		return nil, err
	}
	if u.isSkipped() || u.NeedsOutputs(purpose.Command) || u.HasHooksBefore(purpose.Command) {
		return nil, ErrWaitsForTurn
	}
	if purpose.Outputs == eval.UnknownOutputs {
		u.evaluateApart(eval.All)
	} else if err := u.loadForCommand(ctx); err != nil {
		return nil, err
	}
	if u.LacksProgram() {
		return nil, ErrWaitsForTurn
	}
	ready, err := u.BeginAsIs(ctx, nil)
	if err != nil {
		return nil, err
	}
	ready.Console.Stdin, ready.Console.Stdout, ready.Console.Stderr = nil, nil, nil
	ready.Retries.NoRetry, ready.Retries.NoIgnore = true, true
	return ready, nil
}

// HasHooksBefore reports whether the unit has a hook on a command, or on a step on the way to it.
func (u *Unit) HasHooksBefore(command string) bool {
	return u.HasHooks(steps.ReadConfig, steps.Fetch, "init", command)
}

// ForDownloads returns an environment in which git and ssh ask nothing, if the unit works ahead, and otherwise env.
func (u *Unit) ForDownloads(env map[string]string) map[string]string {
	if !u.Purpose.IsAhead() {
		return env
	}
	return envlist.With(env, map[string]string{
		"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS": "false", "SSH_ASKPASS_REQUIRE": "force",
	})
}
