package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/ansi"
	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/internal/lang/retry"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// The commands that hooks can name besides Terraform's.
const (
	ReadConfig = "terragrunt-read-config"
	Fetch      = "init-from-module"
	Exec       = "exec"
)

// Hooks are the hooks of one command. HooksOf picks them; the other fields must be set before they can run.
type Hooks struct {
	Command       string
	Before, After []config.Hook
	OnError       []config.ErrorHook

	Console Console
	// Dir and Env are what the hooks run in. A hook's own working_dir starts at ShellDir.
	Dir, ShellDir string
	Env           map[string]string
	// File is the unit's configuration, and Binary its Terraform.
	File, Binary string
	// UnitDir is the unit's folder, and Source the address of its module, without passwords.
	UnitDir, Source string
	// OffStdout sends what the hooks print to standard error.
	OffStdout bool
	// Ended, if set, is called with the key of each hook that has run, whether or not it has succeeded.
	Ended func(key string) error
	// Adjust, if set, is called once the command has run, and may change the hooks that are still to come.
	Adjust func(*Hooks)
	// TFLint returns the calls that take the place of a hook whose program is tflint.
	TFLint func(shell.Command) []shell.Command
}

// HooksOf returns those hooks of a terraform block that are for a command, and that their `if` does not turn off.
func HooksOf(block *config.Terraform, command string) Hooks {
	other := func(hook config.Hook) bool {
		return !slices.Contains(hook.Commands, command) || hook.If != nil && !*hook.If
	}
	return Hooks{
		Command: command,
		Before:  slices.DeleteFunc(slices.Clone(block.BeforeHooks), other),
		After:   slices.DeleteFunc(slices.Clone(block.AfterHooks), other),
		OnError: slices.DeleteFunc(slices.Clone(block.ErrorHooks), func(hook config.ErrorHook) bool {
			return !slices.Contains(hook.Commands, command)
		}),
	}
}

// Names returns the labels of the hooks.
func (h Hooks) Names() []string {
	var names []string
	for _, hook := range slices.Concat(h.Before, h.After) {
		names = append(names, hook.Name)
	}
	for _, hook := range h.OnError {
		names = append(names, hook.Name)
	}
	return names
}

// The kinds of hook, as a key has them.
const before, after, onError = "before ", "after ", "error "

// Keys returns each hook's label after its kind, since two kinds may use one label.
func (h Hooks) Keys() []string {
	keys := h.Names()
	for i := range keys {
		switch {
		case i < len(h.Before):
			keys[i] = before + keys[i]
		case i < len(h.Before)+len(h.After):
			keys[i] = after + keys[i]
		default:
			keys[i] = onError + keys[i]
		}
	}
	return keys
}

// ActiveKeys returns the keys of all hooks of a block that some command would run.
func ActiveKeys(block *config.Terraform) []string {
	isOff := func(hook config.Hook) bool { return len(hook.Commands) == 0 || hook.If != nil && !*hook.If }
	return Hooks{
		Before: slices.DeleteFunc(slices.Clone(block.BeforeHooks), isOff),
		After:  slices.DeleteFunc(slices.Clone(block.AfterHooks), isOff), OnError: block.ErrorHooks,
	}.Keys()
}

// Around runs the before hooks, the action unless one of them failed, the after hooks, and then the error hooks.
// The first failure comes first in the error.
func (h Hooks) Around(ctx context.Context, action func() error) error {
	err := h.runEach(ctx, before, h.Before, nil)
	if err == nil {
		err = action()
	}
	if h.Adjust != nil {
		h.Adjust(&h)
	}
	err = h.runEach(ctx, after, h.After, err)
	if err == nil || ctx.Err() != nil {
		return err
	}
	text := Describe(err)
	for _, failed := range failures(err) {
		text += "\n" + ansi.Strip(failed.Stdout)
	}
	for _, hook := range h.OnError {
		if retry.MatchesAny(hook.OnErrors, text) {
			err = errors.Join(err, h.run(ctx, onError, config.Hook{
				Name: hook.Name, Execute: hook.Execute, WorkingDir: hook.WorkingDir, SuppressStdout: hook.SuppressStdout,
			}))
		}
	}
	return err
}

// runEach runs hooks in order. After a failure, which err may be already, only those with run_on_error run.
func (h Hooks) runEach(ctx context.Context, kind string, list []config.Hook, err error) error {
	for _, hook := range list {
		if err == nil || IsTrue(hook.RunOnError) && ctx.Err() == nil {
			err = errors.Join(err, h.run(ctx, kind, hook))
		}
	}
	return err
}

func (h Hooks) run(ctx context.Context, kind string, hook config.Hook) (err error) {
	if len(hook.Execute) == 0 {
		return fmt.Errorf("%s: the program of the hook %q is not known yet", h.File, hook.Name)
	}
	if h.Ended != nil {
		defer func() { err = errors.Join(err, h.Ended(kind+hook.Name)) }()
	}
	h.Console.Log.Infof("Running the hook %s", hook.Name)
	own := map[string]string{
		"TG_CTX_TF_PATH": h.Binary, "TG_CTX_COMMAND": h.Command, "TG_CTX_HOOK_NAME": hook.Name,
		"TG_CTX_HOOK_TYPE": strings.TrimSpace(kind) + "_hook", "TG_CTX_SOURCE": h.Source, "TG_CTX_TERRAGRUNT_DIR": h.UnitDir,
	}
	written := shell.Command{Path: hook.Execute[0], Args: hook.Execute[1:], Dir: h.Dir, Env: envlist.With(h.Env, own)}
	if hook.WorkingDir != nil && *hook.WorkingDir != "" {
		written.Dir = util.Abs(h.ShellDir, *hook.WorkingDir)
	}
	commands := []shell.Command{written}
	if written.Path == "tflint" {
		commands = h.TFLint(written)
	}
	ctx, span := telemetry.Start(ctx, spanName(kind, hook.Name),
		telemetry.Text("hook", hook.Name), telemetry.Text("dir", written.Dir))
	defer span.End(&err)
	to := Output{
		Call: log.Call{Hook: true}, OffStdout: h.OffStdout, DropStdout: IsTrue(hook.SuppressStdout),
		KeepStdout: len(h.OnError) > 0,
	}
	for _, command := range commands {
		if err := h.Console.Run(ctx, command, to); err != nil {
			return fmt.Errorf("%s: the hook %q failed: %w", h.File, hook.Name, err)
		}
	}
	return nil
}

func spanName(kind, label string) string {
	if kind == onError {
		return "error_hook_" + label
	}
	return "hook_" + label
}

// IsTrue reports whether an optional attribute is set to true.
func IsTrue(setting *bool) bool { return setting != nil && *setting }
