package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/lang/retry"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// ErrSkipped says that the configuration itself asks for nothing more to be done: by skip, by exclude, or by ignoring a
// failed download.
var ErrSkipped = errors.New("the unit is skipped")

// ErrExcluded is the ErrSkipped of an exclude block that the order of a run over many units could not yet heed.
var ErrExcluded = fmt.Errorf("%w", ErrSkipped)

// IgnoredError is the ErrSkipped of a failure that has been ignored.
type IgnoredError struct {
	Block *config.Ignore
	// Code is the exit code that the unit then gives.
	Code int
}

func (IgnoredError) Error() string { return ErrSkipped.Error() }
func (IgnoredError) Unwrap() error { return ErrSkipped }

// Ready is a unit that may run: its versions are checked, and the hooks on reading its configuration have run.
// It is what the next stage, package rundir, starts from.
type Ready struct {
	*Unit
	Console steps.Console
	Retries steps.Retries
}

// Begin loads the unit for a command that is about to run. tee, if not nil, gets a copy of what its programs print.
// The error is ErrSkipped for a unit that has skip = true, or whose exclude block stops this command.
func (u *Unit) Begin(ctx context.Context, tee io.Writer) (*Ready, error) {
	if err := u.Evaluate(eval.Early | eval.Exclude | eval.Terraform | eval.ErrorRules); err != nil {
		return nil, err
	}
	if err := u.CheckPrograms(); err != nil {
		return nil, err
	}
	wasKnown := u.Knows(eval.Exclude)
	// A unit that does nothing should not fail for want of outputs.
	if !u.isSkipped() || u.HooksNeedOutputs(steps.ReadConfig) {
		if err := u.loadForCommand(ctx); err != nil {
			return nil, err
		}
	}
	if !wasKnown && u.Purpose.Many && u.IsExcludedFrom(u.Purpose.Command) &&
		steps.IsTrue(u.Config.Exclude.ExcludeDependencies) {
		return nil, steps.Final(fmt.Errorf("%s: exclude_dependencies cannot work, as the exclude block rests on outputs, "+
			"which are read only after the units have been chosen; decide by locals or feature flags", u.File))
	}
	ready, err := u.BeginAsIs(ctx, tee)
	switch {
	case err != nil || !u.isSkipped():
		return ready, err
	case u.Purpose.Many && u.IsExcludedFrom(u.Purpose.Command):
		return nil, ErrExcluded
	}
	return nil, ErrSkipped
}

func (u *Unit) isSkipped() bool {
	if u.Purpose.Command == steps.Exec {
		// It is none of Terraform's commands, so only a block that names it is about it.
		return u.IsExcludedFrom(steps.Exec) && slices.Contains(u.Config.Exclude.Actions, steps.Exec)
	}
	return u.Config.Skip || u.IsExcludedFrom(u.Purpose.Command)
}

// IsExcludedFrom reports whether the exclude block keeps a command from the unit in this run.
func (u *Unit) IsExcludedFrom(command string) bool {
	exclude := u.Config.Exclude
	return exclude.AppliesTo(command) && (steps.IsTrue(exclude.NoRun) || u.Purpose.Many)
}

// BeginAsIs is the end of Begin, for a caller that has evaluated and checked as much as it needs.
func (u *Unit) BeginAsIs(ctx context.Context, tee io.Writer) (*Ready, error) {
	settings := u.Session.Settings
	if u.Config.Engine != nil && settings.Engines {
		return nil, fmt.Errorf("%s has an engine block, and engines are not supported: "+
			"remove it, or turn the engine experiment off", u.File)
	}
	if err := u.checkSkippedHooks(); err != nil {
		return nil, err
	}
	// Rules that rest on unknown outputs are not complete enough to check or to use.
	rules := u.Config
	if !u.Knows(eval.ErrorRules) {
		rules = &config.Config{}
	}
	policy, err := retry.New(rules, settings.Legacy.RetriesEachCall)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", u.File, err)
	}
	r := &Ready{Unit: u, Console: u.Session.console(u.Log)}
	r.Console.Many, r.Console.Tee = u.Purpose.Many, tee
	r.Retries = steps.Retries{Policy: policy, Log: u.Log, UnitDir: u.Dir, NoRetry: settings.NoAutoRetry}
	// The caller of exec must be able to tell whether its program has run.
	r.Retries.NoIgnore = u.Purpose.Command == steps.Exec
	if u.Purpose.AsDependency {
		// An error that is ignored would pass for "no outputs", and let mocks in.
		r.Console.Stdin, r.Retries.NoIgnore = nil, true
	}
	hooks := r.Hooks(steps.ReadConfig, u.Dir, u.BaseEnv)
	if len(hooks.After) == 0 || u.HooksNeedOutputs(steps.ReadConfig) {
		return r, nil
	}
	hooks.Before = nil
	_, err = r.Retries.Attempt(ctx, func() error { return hooks.Around(ctx, func() error { return nil }) })
	return r, err
}

// Hooks returns the hooks of a command, set to run in a folder and an environment.
func (r *Ready) Hooks(command, dir string, env map[string]string) steps.Hooks {
	hooks := r.HooksToRun(command)
	if len(hooks.Names()) > 0 {
		address, _ := r.Source() // Locating the unit reports its error.
		hooks.UnitDir, hooks.Source = r.Dir, secret.URL(cmp.Or(address, "."))
	}
	hooks.Console, hooks.Dir, hooks.ShellDir, hooks.Env = r.Console, dir, r.Session.Dir, env
	hooks.File, hooks.Binary, hooks.OffStdout, hooks.TFLint = r.File, r.Binary().Name, r.Purpose.AsDependency, r.tflint
	return hooks
}

// HooksToRun returns the hooks that a command runs: those of the configuration, or under --no-hooks none.
func (u *Unit) HooksToRun(command string) steps.Hooks {
	if u.Session.Settings.NoHooks {
		return steps.Hooks{Command: command}
	}
	return steps.HooksOf(u.Terraform(), command)
}

// SkipsHooks reports whether --no-hooks leaves out a hook on one of these commands.
func (u *Unit) SkipsHooks(commands ...string) bool {
	return u.Session.Settings.NoHooks && u.HasHooks(commands...)
}

// checkSkippedHooks refuses to read a dependency's outputs without the hook that selects their workspace.
func (u *Unit) checkSkippedHooks() error {
	if !u.Session.Settings.NoHooks || !u.Purpose.AsDependency {
		return nil
	}
	onTheWay := []string{steps.ReadConfig, steps.Fetch, "init", u.Purpose.Command}
	for _, hook := range u.WorkspaceHooks() {
		if slices.ContainsFunc(hook.Commands, func(command string) bool { return slices.Contains(onTheWay, command) }) {
			return fmt.Errorf("%s: the hook %q selects a workspace, so another state might be read without it; "+
				"leave out --no-hooks", u.File, hook.Name)
		}
	}
	return nil
}

// HasHooks reports whether the unit has a hook on one of these commands, or may have once its outputs are known.
func (u *Unit) HasHooks(commands ...string) bool {
	return u.HooksNeedOutputs(commands...) || slices.ContainsFunc(commands, func(command string) bool {
		return len(steps.HooksOf(u.Terraform(), command).Names()) > 0
	})
}
