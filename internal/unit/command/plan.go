package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// plan runs `plan`, and keeps the record of a plan that is saved.
func (c *call) plan(ctx context.Context, result *Result) (err error) {
	result.Declared = c.declaredOutputs()
	file, _ := c.asRead().Value("out")
	saved := file != "" && file != os.DevNull && !c.options.Own && (!c.options.Unasked || file == c.unit.Purpose.PlanFile)
	if saved {
		file = util.Abs(c.dir, file)
		if other := c.unit.Session.Claims.ClaimPath(c.unit.Dir, file); other != "" {
			return steps.Final(fmt.Errorf("%s and %s both save their plans to %s; give -out a relative path, or use "+
				"--out-dir", other, c.unit.Dir, file))
		}
	} else {
		file = ""
	}
	unlock, err := c.lockPlan(ctx, file, cache.Lock)
	if err != nil {
		return err
	}
	defer unlock()
	if unknown := c.unknownInputs(); len(unknown) > 0 && c.leftOut() == nil {
		return c.preview(ctx, unknown, file, result)
	}
	planning := *c
	if !saved && c.options.Inspect {
		dir, tempErr := os.MkdirTemp("", "terragrunt-plan-")
		if tempErr != nil {
			return tempErr
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
		file = filepath.Join(dir, "tfplan")
		planning.Command = c.Without("out").With("-out=" + file)
	}
	result.Code, err = planning.terraform(ctx, c.output())
	if result.Deferred = c.deferral(ctx, err, false); result.Deferred != nil {
		return nil
	} else if err != nil {
		return err
	}
	if c.options.Inspect {
		result.MadeOn, err = plans.StateOf(file), c.inspect(ctx, file, result)
	}
	err = errors.Join(err, c.lendToHooks(ctx, file))
	switch {
	case !saved || !util.IsFile(file):
		return err
	case err != nil && len(c.options.Deny) > 0:
		// What it does is not known, so it may be what is denied.
		return errors.Join(err, plans.Remove(file))
	}
	c.madePlan = file
	return errors.Join(err, c.bar(file, result), c.keepRecord(file, result))
}

// bar keeps a saved plan that is denied, or that lacks an input, from being applied without its record. Only that
// guards an encrypted one.
func (c *call) bar(file string, result *Result) error {
	if len(result.Denied)+len(c.leftOut()) == 0 {
		return nil
	}
	content, err := plans.ForShowOnly(file)
	if errors.Is(err, plans.ErrEncrypted) {
		return nil
	} else if err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o666) // The file keeps its mode.
}

// afterPlan fits the hooks that follow a plan to what has come of it, and returns what has to be done after them.
func (c *call) afterPlan(hooks *steps.Hooks, result *Result) (restore func() error) {
	restore = func() error { return nil }
	if c.lent != nil {
		hooks.Env = c.runner.Dir.DuringUse(hooks.Env, outLock(c.lent.file))
	}
	switch {
	case len(hooks.After)+len(hooks.OnError) == 0:
	case result.Deferred != nil && len(hooks.After) > 0:
		c.unit.Log.Warnf("There is no plan, so the hooks after it do not run: %s",
			strings.Join(steps.Hooks{After: hooks.After}.Names(), ", "))
		hooks.After = nil
	case c.madePlan == "" && c.lent != nil:
		hooks.Env = envlist.With(hooks.Env, map[string]string{"TG_CTX_PLAN_FILE": c.lent.file})
	case c.madePlan != "":
		hooks.Env = envlist.With(hooks.Env, map[string]string{"TG_CTX_PLAN_FILE": c.madePlan})
		reviewed, err := os.ReadFile(c.options.StandsFor)
		again, againErr := plans.ForShowOnly(c.madePlan)
		// Where the new plan cannot stand in, as in a folder that is read-only, the hooks find the reviewed one.
		if errors.Join(err, againErr) == nil && os.WriteFile(c.options.StandsFor, again, 0o666) == nil {
			restore = func() error { return os.WriteFile(c.options.StandsFor, reviewed, 0o666) }
		}
	}
	return restore
}

// inspect reads back the plan that the call has saved.
func (c *call) inspect(ctx context.Context, file string, result *Result) (err error) {
	if !c.options.NeedsJSON {
		result.Plan = plans.ReadUnchanged(file, c.unit.Code())
	}
	if result.Plan != nil {
		c.unit.Log.Secrets().Add(slices.Concat(result.Plan.Secrets(), c.sensitiveValues())...)
		return nil
	}
	if result.PlanJSON, err = c.show(ctx, file); err != nil {
		return err
	}
	return c.parsePlan(result)
}

// sensitiveValues returns the texts that the call gives the module's sensitive and ephemeral variables.
func (c *call) sensitiveValues() []string {
	var names, texts []string
	for _, variable := range c.module.Variables {
		if !variable.Sensitive && !variable.Ephemeral {
			continue
		}
		names = append(names, variable.Name)
		texts = append(texts, secret.Leaves(cty.StringVal(c.env[variablePrefix+variable.Name]))...)
		if input := c.unit.Config.Inputs[variable.Name]; !input.IsNull() {
			texts = append(texts, secret.Leaves(input)...)
		}
	}
	if names == nil {
		return nil
	}
	set := c.setBy(automaticFiles(c.dir).With(c.asRead().Flags()...), names)
	for _, name := range names {
		value, _ := asParsed(set[name].text, declared(c.module, name)) // Most are not set by a file or a flag.
		if !value.IsNull() {
			texts = append(texts, secret.Leaves(value)...)
		}
	}
	return texts
}

// show returns the plan that the call has saved, as JSON.
func (c *call) show(ctx context.Context, file string) ([]byte, error) {
	show := *c
	show.Command = tfargs.Parse([]string{"show", "-json", file})
	if c.module.HasEncryption || c.env["TF_ENCRYPTION"] != "" {
		// OpenTofu may need a variable to decrypt the plan.
		show.Command = show.With(c.Only("var", "var-file").Flags()...)
	}
	show.env = maps.Clone(c.env)
	// The words for show alone stay, as they may name the passphrase.
	delete(show.env, "TF_CLI_ARGS")
	var text bytes.Buffer
	_, err := show.terraform(ctx, steps.Output{Stdout: &text})
	return text.Bytes(), err
}

func (c *call) parsePlan(result *Result) (err error) {
	if result.Plan, err = plans.Parse(result.PlanJSON); err != nil {
		return err
	}
	if c.Has("refresh-only") {
		result.Plan = result.Plan.RefreshOnly()
	}
	c.unit.Log.Secrets().Add(result.Plan.Secrets()...)
	result.Denied = result.Plan.Denied(c.options.Deny)
	return nil
}
