package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/preview"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/tf/tfdiag"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// Deferral says why a unit has no plan before its dependencies have been applied.
type Deferral struct {
	Reason string
	// Lookup is the error of a data source, which may be looking for what a dependency is yet to make, or nil.
	Lookup *tfdiag.Error
	// Uses are the inputs that lead to the obstacle, as far as the code tells.
	Uses []tfcode.Use
}

// Flow returns the references in the code of an initialised run folder.
func (r *Runner) Flow(ctx context.Context) *tfcode.Flow {
	binary, _ := r.Unit.Binary().Version(ctx) // A binary that has planned has told its version, or reads no .tofu file.
	return tfcode.NewFlow(r.Dir.Run, r.Unit.Arguments().DataDir("plan"), binary.ReadsTofuFiles())
}

// deferral returns why a plan that has failed only has to wait, or nil if its failure is a real one.
func (c *call) deferral(ctx context.Context, failure error, isPreview bool) *Deferral {
	failed, ok := errors.AsType[*steps.Failure](failure)
	if !ok || ctx.Err() != nil {
		return nil
	}
	found := tfdiag.Errors(failed.Stderr, failed.Stdout)
	needsValue := func(e tfdiag.Error) bool { return isPreview && preview.NeedsKnownValue(e) }
	isReal := func(e tfdiag.Error) bool { return !needsValue(e) && (!c.options.DefersLookups || !e.IsOfLookup()) }
	if len(found) == 0 || slices.ContainsFunc(found, isReal) {
		return nil
	}
	d, flow := &Deferral{Reason: "its code needs a value that is known only after apply"}, c.runner.Flow(ctx)
	for _, e := range found {
		d.Uses = append(d.Uses, flow.IntoLine(e.File, e.Line)...)
		if !needsValue(e) && d.Lookup == nil {
			d.Reason, d.Lookup = e.Address+" may look up what is yet to be made", &e
		}
	}
	return d
}

// preview plans with unknown inputs, in a copy of the module. savedAt is where the plan is to be saved, or "".
func (c *call) preview(ctx context.Context, unknown map[string]cty.Value, savedAt string, result *Result) (err error) {
	binary, err := c.unit.Binary().Version(ctx)
	if err != nil {
		return err
	}
	scratch, err := preview.Build(preview.Request{
		Root: c.runner.Dir.Root, Run: c.dir, DataDir: c.dataDir, Inputs: unknown, IgnoreTofuFiles: !binary.ReadsTofuFiles(),
	})
	if errors.Is(err, preview.ErrCannot) {
		result.Deferred = &Deferral{Reason: err.Error()}
		if block, ok := errors.AsType[*preview.BlockError](err); ok {
			result.Deferred.Uses = c.runner.Flow(ctx).IntoLine(block.At.Filename, block.At.Start.Line)
		}
		return nil
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scratch.Remove()) }()
	planning, file := *c, filepath.Join(scratch.Dir, ".terragrunt-preview.tfplan")
	planning.Command = c.Without("out").With("-out=" + file)
	planning.dir, planning.env = scratch.Dir, envlist.With(c.env, scratch.Env)

	// Terraform's complaint about an unknown value is no failure, so it is shown only once it is known to be another.
	var complaints bytes.Buffer
	to := c.output()
	to.Stderr = &complaints
	result.Code, err = planning.terraform(ctx, to)
	if result.Deferred = c.deferral(ctx, err, true); result.Deferred != nil {
		err = nil
		if result.Deferred.Lookup == nil {
			return nil
		}
	}
	_, shown := c.unit.Console.Streams(log.Call{Path: c.unit.Binary().Name, Args: c.Words()})
	_, shownErr := complaints.WriteTo(shown)
	if err := errors.Join(err, shownErr, shown.Close()); err != nil || result.Deferred != nil {
		return err
	}
	text, err := planning.show(ctx, file)
	if err != nil {
		return err
	}
	result.Preview, result.PlanJSON, result.MadeOn = true, scratch.RealPaths(text), plans.StateOf(file)
	result.Workspace = c.workspace()
	if err := cmp.Or(c.parsePlan(result), c.lendToHooks(ctx, file)); err != nil || savedAt == "" {
		return err
	}
	return c.savePreview(file, savedAt, result)
}

// savePreview puts a preview where hooks and `show` look for the unit's plan, in a form that cannot be applied.
func (c *call) savePreview(file, savedAt string, result *Result) error {
	content, err := plans.ForShowOnly(file)
	switch {
	case errors.Is(err, plans.ErrEncrypted):
		if len(c.unit.HooksToRun("plan").After) > 0 {
			*result = Result{Deferred: &Deferral{Reason: "a hook on plan may read its plan, which is an encrypted preview"}}
		}
		return plans.Remove(savedAt)
	case err != nil:
		return err
	}
	if err := os.WriteFile(savedAt, content, 0o666); err != nil { // Terraform leaves the mode to the umask too.
		return err
	}
	c.madePlan = savedAt
	return c.keepRecord(savedAt, result)
}
