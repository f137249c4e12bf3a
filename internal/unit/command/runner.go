// Package command is the last stage of a unit: it runs a command in the filled run folder, with the unit's inputs, the
// automatic init, hooks and retries.
package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// Runner runs commands in one run folder. It is not safe for concurrent use.
type Runner struct {
	Unit *load.Ready
	Dir  *rundir.Dir
	// Early gets the work of a unit that is ahead of its turn, and offers it to one that is in turn. It may be nil then.
	Early *Early
	// Seal, if not nil, returns what the record of a plan is to say of the unit's manifest.
	Seal func(plan tfargs.Command) string
	// Applied, if not nil, is called between an apply that has succeeded and its after hooks.
	Applied func(context.Context)
	// RemovedAt is that field of the records of its plans.
	RemovedAt string

	providers *Providers
}

// New returns the runner of a folder. The units of a session share one Providers.
func New(dir *rundir.Dir, providers *Providers) *Runner {
	return &Runner{Unit: dir.Unit, Dir: dir, providers: providers}
}

// Options adjust how a command is run.
type Options struct {
	// Capture, if not nil, gets the standard output of Terraform's last attempt in place of the user.
	// What hooks print then goes to standard error.
	Capture *bytes.Buffer
	// Quiet drops Terraform's standard output, and sends that of hooks to standard error.
	Quiet bool
	// Inspect has a plan read back as JSON, saving it to a temporary file if need be.
	Inspect bool
	// NeedsJSON asks for PlanJSON also of a plan without changes, which is otherwise read without Terraform.
	NeedsJSON bool
	// NoAdvice keeps Terraform from ending a plan with the command that applies it, for a plan whose file is temporary
	// or is to be applied through us.
	NoAdvice bool
	// Own marks a plan that we make for ourselves. It is never saved where the configuration says, and runs no after hook.
	Own bool
	// Unasked marks a plan that serves another command, such as drift. It is saved only where --out-dir says.
	Unasked bool
	// Deny bars a plan in which it finds something from being applied. It needs Inspect.
	Deny []plans.Rule
	// DefersLookups defers a plan whose only errors are those of data sources.
	DefersLookups bool
	// StandsFor is the saved plan that a plan is made again for. The after hooks find the new one there.
	StandsFor string
	// Given has the -var and -var-file flags that a saved plan was made with, for the variables that it cannot hold.
	Given tfargs.Command
	// Withhold names inputs that have changed since the saved plan was made, which has its own values for them.
	Withhold []string
}

// Result is how a command succeeded.
type Result struct {
	steps.Handling
	// Code is 2 for changes under -detailed-exitcode, 1 if an ignored failure has left that open, and otherwise 0.
	Code int
	// Plan and PlanJSON are set by Inspect.
	Plan     *plans.Plan
	PlanJSON []byte
	// MadeOn is the state that an inspected plan was made on, or nil if the plan does not tell.
	MadeOn *tfstate.Version
	// Denied is what Deny has found in it.
	Denied []plans.Resource
	// Overridden names the inputs that the flags of a saved plan gave other values.
	Overridden []string
	// Workspace is the one that a saved plan was made in, or "" if that is not known.
	Workspace string
	// Scope is that field of the record of a saved plan.
	Scope digest.Named
	// Declared names the module's outputs after a plan or an apply that covers them all. One that it lacks is null.
	Declared []string
	// Manifest is the Seal of a plan, or what the record of an applied plan has of it. Saved says that one was applied.
	Manifest string
	Saved    bool
	// Began says that Terraform has begun to apply it. It is also set beside an error.
	Began bool
	// FailedHalfway says that Terraform itself has then failed, and that its output has shown it at work.
	FailedHalfway bool
	// Unchanged says that the command was not run, since the unit is as it was last applied.
	Unchanged bool
	// Preview says that some inputs were unknown, so that the plan cannot be applied.
	Preview bool
	// Deferred is set if there is no plan because a dependency has to be applied first.
	Deferred *Deferral
}

// Execute runs a Terraform command.
func (r *Runner) Execute(ctx context.Context, typed tfargs.Command, options Options) (Result, error) {
	var result Result
	detailed, succeeded, seal := false, false, ""
	if r.Seal != nil && typed.Name == "plan" {
		seal = r.Seal(typed)
	}
	handling, err := r.Unit.Retries.Attempt(ctx, func() error {
		result, succeeded = Result{Manifest: seal}, false
		c, err := r.start(ctx, typed, options)
		if err != nil {
			return err
		}
		detailed = c.asRead().Has("detailed-exitcode")
		err = c.execute(ctx, &result)
		result.Began, succeeded = c.spent && c.savedPlan != "", c.succeeded
		result.FailedHalfway = result.Began && !succeeded && !c.asRead().Has("json") && !c.asRead().Has("concise")
		if err != nil && c.spent {
			return steps.NoRetry(err)
		}
		return err
	})
	result.Handling = handling
	if handling.Ignored != nil {
		result.Declared = nil
	}
	if handling.Ignored != nil && !succeeded && !options.Own {
		var undoneErr error
		result.Code, undoneErr = LeftUndone(r.Unit.Unit, typed)
		err = errors.Join(err, undoneErr)
	}
	if detailed {
		return result, steps.NotChanges(err)
	}
	return result, err
}

// LeftUndone is for a command that an ignored failure has kept from succeeding, and returns its Code. The command
// counts as a success, so an older plan at its -out is removed, which would be taken for its result.
func LeftUndone(u *load.Unit, typed tfargs.Command) (code int, err error) {
	if u.Arguments().AsRead(typed).Has("detailed-exitcode") {
		code = 1
	}
	if typed.Name != "plan" {
		return code, nil
	}
	if isOutDirs(u, typed) {
		err = removeOlderPlan(u, typed.Without("out"))
	}
	return code, errors.Join(err, removeOlderPlan(u, typed))
}

// HasStateIn reports whether the unit's state is a local file that moves with a folder around it.
func (r *Runner) HasStateIn(dir string) bool {
	module, err := r.Dir.Module()
	if err != nil {
		return false
	}
	effective, known := unitstate.EffectiveBackend(r.Unit.Unit, module)
	workspace := r.Unit.Arguments().Workspace(r.Unit.Purpose.Command)
	path, _ := effective.Location(workspace, r.Dir.Run, nil)
	return known && effective.Type == "local" && (effective.IsRelative(workspace) || util.Within(dir, path))
}

// PullState returns the unit's state as `state pull` prints it, or nil if it has none.
func (r *Runner) PullState(ctx context.Context) ([]byte, error) {
	var printed bytes.Buffer
	result, err := r.Execute(ctx, tfargs.Parse([]string{"state", "pull"}), Options{Capture: &printed})
	if err == nil && result.Ignored != nil {
		err = fmt.Errorf("the state of %s could not be read", r.Unit.Dir)
	}
	if documents := tfstate.Objects(printed.Bytes()); err == nil && len(documents) > 0 {
		return documents[len(documents)-1], nil
	}
	return nil, err
}

// Exec runs a program with the unit's inputs in its environment: in the unit folder, or in the initialised run folder.
// The errors block may retry what comes before, but the program runs once, and no failure is ignored.
func (r *Runner) Exec(ctx context.Context, words []string, inRunDir bool) error {
	return r.Unit.Retries.Require(ctx, func() error {
		c, err := r.start(ctx, tfargs.Parse([]string{steps.Exec}), Options{})
		if err != nil {
			return err
		}
		for _, name := range c.inputs.oversized {
			r.Unit.Log.Warnf("The input %s is too large for the environment, so %s does not get it", name, words[0])
		}
		program := shell.Command{Path: words[0], Args: words[1:], Dir: r.Unit.Dir, Env: r.Dir.DuringUse(c.env)}
		return c.inUse(ctx, func() error {
			if inRunDir {
				program.Dir = r.Dir.Run
				if err := c.autoInit(ctx); err != nil {
					return err
				}
			}
			err := c.hooks(ctx).Around(ctx, func() error {
				return r.Unit.Console.Run(ctx, program, steps.Output{Call: log.Call{Hook: true}, Terminal: true})
			})
			if err != nil {
				return steps.Final(err)
			}
			return nil
		})
	})
}

// PushState has Terraform store a state, which that refuses over one of another lineage.
func (r *Runner) PushState(ctx context.Context, state []byte) (err error) {
	dir, err := os.MkdirTemp("", "terragrunt-state-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	file := filepath.Join(dir, "terraform.tfstate")
	if err := os.WriteFile(file, state, 0o600); err != nil {
		return err
	}
	result, err := r.Execute(ctx, tfargs.Parse([]string{"state", "push", file}), Options{Quiet: true})
	if err == nil && result.Ignored != nil {
		err = fmt.Errorf("the state was not copied to %s", r.Unit.Dir)
	}
	return err
}
