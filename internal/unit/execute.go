package unit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/terragrunt/terragrunt/internal/backend"
	"github.com/terragrunt/terragrunt/internal/logfmt"
	"github.com/terragrunt/terragrunt/internal/plans"
	"github.com/terragrunt/terragrunt/internal/tfargs"
	"github.com/terragrunt/terragrunt/internal/tfcode"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// Options adjust how a command is run.
type Options struct {
	// Capture, if not nil, gets the standard output of Terraform's last attempt in place of the user.
	// What hooks print then goes to standard error.
	Capture *bytes.Buffer
	// Quiet drops Terraform's standard output, and sends that of hooks to standard error.
	Quiet bool
	// Inspect has a plan read back as JSON, saving it to a temporary file if need be.
	Inspect bool
}

// Result is how a command succeeded.
type Result struct {
	Handling
	// Code is 2 for changes under -detailed-exitcode, 1 for an ignored failure under it, and otherwise 0.
	Code int
	// PlanFile is the absolute path of the plan that was saved, unless that was temporary.
	PlanFile string
	// Plan and PlanJSON are set by Inspect.
	Plan     *plans.Plan
	PlanJSON []byte
	// Preview says that some inputs were unknown, so that the plan cannot be applied and none was saved.
	Preview bool
	// Deferred says why there is no plan, when that is because of unknown inputs.
	Deferred string
}

// call is one command as Terraform will get it.
type call struct {
	tfargs.Command
	module *tfcode.Module
	inputs *inputs
	// env is the hooks' and Terraform's environment.
	env     map[string]string
	dataDir string
	// plan is the saved plan that is applied, or "".
	plan string
}

// newCall adds extra_arguments and inputs to a command. outer is the env_vars of the command that an automatic init is for.
func (u *Unit) newCall(typed tfargs.Command, outer map[string]string) (*call, error) {
	c := &call{}
	c.Command, c.plan = u.compose(typed)
	var err error
	if c.module, err = u.session.Code.Read(u.place.Run); err != nil {
		return nil, err
	}
	env := with(with(u.env, outer), u.extraEnv(c.Name))
	if c.inputs, err = u.sortInputs(c.module, env); err != nil {
		return nil, err
	}
	c.env = with(env, c.inputs.env)
	c.dataDir = util.Abs(u.place.Run, cmp.Or(env["TF_DATA_DIR"], ".terraform"))
	return c, nil
}

// Execute runs a Terraform command, with the automatic init, hooks and retries. It follows Prepare.
func (u *Unit) Execute(ctx context.Context, typed tfargs.Command, options Options) (Result, error) {
	var result Result
	detailed := false
	handling, err := u.attempt(ctx, func() error {
		result = Result{}
		c, err := u.newCall(typed, nil)
		if err != nil {
			return err
		}
		detailed = c.isDetailed()
		return u.execute(ctx, c, options, &result)
	})
	if result.Handling = handling; handling.Ignored != nil && detailed {
		result.Code = 1
	}
	return result, err
}

func (c *call) isDetailed() bool {
	return c.Has("detailed-exitcode") || tfargs.FromEnv(c.env, c.Name).Has("detailed-exitcode")
}

func (u *Unit) execute(ctx context.Context, c *call, options Options, result *Result) error {
	if c.Name == "init" {
		return u.initAsked(ctx, c, options)
	}
	if err := u.refuse(c); err != nil {
		return finalError{err}
	}
	if err := u.autoInit(ctx, c); err != nil {
		return err
	}
	hooks := u.hooksFor(c, options)
	if _, saves := c.Value("out"); saves && c.Name == "plan" && len(u.unknownInputs(c)) > 0 {
		// A preview saves no plan, which the after hooks of a configuration that asks for one would look for.
		hooks.after = nil
	}
	return u.withVarFiles(ctx, c, func() error {
		return hooks.around(ctx, func() error {
			if c.Name == "plan" {
				return u.plan(ctx, c, options, result)
			}
			var err error
			result.Code, err = u.terraform(ctx, c, u.place.Run, u.outputFor(c, options))
			if err == nil && c.Name == "providers" && c.Sub == "lock" {
				err = u.locked(ctx, u.copyLockFile)
			}
			return err
		})
	})
}

// refuse returns why a command must not run, if it must not.
func (u *Unit) refuse(c *call) error {
	var record *plans.Record
	if c.plan != "" {
		var err error
		if record, err = plans.ReadRecord(c.plan); err != nil {
			return err
		}
	}
	if isTrue(u.Config.PreventDestroy) && (c.Destroys(c.env) || record != nil && record.Destroy) {
		return PreventedError(u.File)
	}
	return u.checkMocks(c.plan, record)
}

// PreventedError is the refusal to destroy the unit that has this configuration.
func PreventedError(file string) error {
	return fmt.Errorf("%s has prevent_destroy = true, so it is not destroyed; remove that if it should be", file)
}

func (u *Unit) hooksFor(c *call, options Options) *hooks {
	hooks := u.hooks(c.Name, u.place.Run, c.env)
	hooks.offStdout = hooks.offStdout || options.Capture != nil || options.Quiet
	return hooks
}

func (u *Unit) outputFor(c *call, options Options) output {
	to := output{
		dropStdout: options.Quiet,
		keepStdout: u.policy.RetriesCalls() || len(u.terraformBlock().ErrorHooks) > 0,
		terminal:   c.Name == "console" && u.session.Stdout != nil && u.session.Asker.OnTerminal(),
	}
	if options.Capture != nil {
		to.stdout = options.Capture
	}
	return to
}

// terraform makes one call, repeating it under the legacy retry attributes. The code is 2 for changes under -detailed-exitcode.
func (u *Unit) terraform(ctx context.Context, c *call, dir string, to output) (code int, err error) {
	path, err := u.program()
	if err != nil {
		return 0, err
	}
	words := c.Words()
	to.call = logfmt.Call{Path: u.Binary(), Args: words, AutoInit: to.call.AutoInit}
	command := shell.Command{Path: path, Args: words, Dir: dir, Env: u.terraformEnv(c)}
	for attempt := 1; ; attempt++ {
		u.Log.Debugf("Running %s %s in %s", u.Binary(), strings.Join(backend.Redact(words), " "), dir)
		if buffer, ok := to.stdout.(*bytes.Buffer); ok {
			buffer.Reset()
		}
		err := u.run(ctx, command, to)
		failed, ok := errors.AsType[*failure](err)
		switch {
		case !ok:
			return 0, err
		case failed.Code == 2 && c.isDetailed():
			return 2, nil
		}
		failed.Path = u.Binary() + " " + c.Name
		if err := u.awaitRetry(ctx, u.policy.RetriedCall(failed.stderr, failed.stdout), attempt, err); err != nil {
			return 0, err
		}
	}
}

// terraformEnv is the call's environment less the inputs that would make OpenTofu refuse a saved plan: those that
// extra_arguments overrode when it was made, and that no longer are.
func (u *Unit) terraformEnv(c *call) map[string]string {
	if c.plan == "" {
		return c.env
	}
	env := maps.Clone(c.env)
	for name := range u.namesInArguments(tfargs.Parse([]string{"plan"}).WithExtra(u.extraWords("plan"))) {
		if variable := declared(c.module, name); variable != nil && !variable.Ephemeral && c.inputs.env[variablePrefix+name] == env[variablePrefix+name] {
			delete(env, variablePrefix+name)
		}
	}
	return env
}

// Exec runs a program with the unit's inputs in its environment: in the unit folder, or else in the initialised run folder.
// It follows Fill.
func (u *Unit) Exec(ctx context.Context, words []string, inRunDir bool) error {
	_, err := u.attempt(ctx, func() error {
		c, err := u.newCall(tfargs.Parse([]string{execCommand}), nil)
		dir := u.Dir
		if err == nil && inRunDir {
			dir, err = u.place.Run, u.autoInit(ctx, c)
		}
		if err != nil {
			return err
		}
		command := shell.Command{Path: words[0], Args: words[1:], Dir: dir, Env: c.env}
		to := output{call: logfmt.Call{Hook: true}, terminal: u.session.Stdout != nil && u.session.Asker.OnTerminal()}
		return u.withVarFiles(ctx, c, func() error {
			return u.hooksFor(c, Options{}).around(ctx, func() error { return u.run(ctx, command, to) })
		})
	})
	return err
}

// Bare runs Terraform in a folder with no configuration involved, as for its version or its help.
func (s *Session) Bare(ctx context.Context, dir string, words []string) error {
	u := &Unit{Log: s.Log, session: s}
	to := output{call: logfmt.Call{Path: s.Binary(), Args: words}}
	return u.run(ctx, shell.Command{Path: s.Binary(), Args: words, Dir: dir, Env: s.Env}, to)
}
