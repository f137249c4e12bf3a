package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"

	"github.com/terragrunt/terragrunt/internal/invocation"
	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/lang/diag"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/lang/hclfmt"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tools/explain"
	"github.com/terragrunt/terragrunt/internal/unit/load"
)

type fmtOptions struct {
	hclfmt.Options
	stdin bool
}

func fmtCommand(s *flags.Shared) Command {
	o := &fmtOptions{}
	return Command{
		Name: "hcl fmt", Aliases: []string{"hcl format"}, Summary: "Format the .hcl files.", Operands: ignoredOperands,
		Groups: []flags.Group{flags.Own(o.flags()...), flags.Own(s.Flag("parallelism")), s.Filter, s.Queue},
		Settle: o.settle, run: o.run, Examples: []string{"hcl fmt", "hcl fmt --check --diff"},
	}
}

func (o *fmtOptions) flags() []flags.Flag {
	return []flags.Flag{
		flags.Switch("check", &o.Check, "Write nothing, and fail if a file would change.").
			Variable("TG_HCLFMT_CHECK").Prefixed(),
		flags.Switch("diff", &o.Diff, "Print the changes.").Variable("TG_HCLFMT_DIFF").Prefixed(),
		flags.Switch("stdin", &o.stdin, "Format standard input to standard output.").
			Variable("TG_HCLFMT_STDIN").Was("hclfmt-stdin"),
		flags.Text("file", &o.File, "FILE", "Format only this file.").Variable("TG_HCLFMT_FILE").Was("hclfmt-file"),
		flags.List("exclude-dir", &o.ExcludeDirs, "DIR", "Skip folders of this name or at this path.").
			Variable("TG_HCLFMT_EXCLUDE_DIR").Was("hclfmt-exclude-dir"),
	}
}

func (o *fmtOptions) settle(*invocation.Invocation) error {
	if o.stdin && o.File != "" {
		return errors.New("--stdin cannot go with --file")
	}
	return nil
}

func (o *fmtOptions) run(ctx context.Context, a *app) error {
	o.Dir, o.Stdout, o.Stderr = a.WorkingDir, a.log.Stdout(), a.log.Stderr()
	o.FollowLinks = a.Unit.FollowLinks
	if o.stdin {
		o.Stdin = a.session.Stdin
	}
	if a.LegacyName {
		// In 0.67 these choose units, and never the files that are checked.
		a.Selection.IncludeDirs, a.Selection.ExcludeDirs = nil, nil
	}
	selector, err := a.session.Tree(a.purpose(eval.UnknownOutputs)).Selector(ctx, a.Selection)
	if err != nil {
		return err
	}
	chooses, err := selector.Files()
	if err != nil {
		return err
	}
	var taken atomic.Bool
	o.Select = func(path string) bool {
		chosen := chooses(path)
		taken.CompareAndSwap(false, chosen)
		return chosen
	}
	if a.Selection.Graph && !o.stdin && o.File == "" {
		return o.formatGraph(ctx, a)
	}
	if err = hclfmt.Run(o.Options); err == nil && !taken.Load() && !o.stdin && o.File == "" {
		selector.NoteEmpty("files")
	}
	return err
}

// formatGraph formats the files of the working folder's unit and of its dependents.
func (o *fmtOptions) formatGraph(ctx context.Context, a *app) error {
	queue, err := a.queue(ctx, a.purpose(eval.UnknownOutputs))
	if err != nil {
		return err
	}
	for _, node := range queue.Units {
		o.Dir, o.Select = node.Dir, func(string) bool { return true }
		err = errors.Join(err, hclfmt.Run(o.Options))
	}
	return err
}

type validateOptions struct{ json, showConfigPath, inputs, strict, contracts, checkDependencies bool }

func validateCommand(s *flags.Shared) Command {
	o := &validateOptions{}
	own := flags.Own(append(o.outputFlags(),
		flags.Switch("inputs", &o.inputs, "Compare the inputs, -var and -var-file with each module's variables."),
		flags.Switch("contracts", &o.contracts, "Check outputs, mocks and the types of inputs against the modules."),
		flags.Switch("check-dependencies", &o.checkDependencies, "Fail on a dependency whose path holds no unit or stack."),
		o.strictFlag(), s.Flag("tf-path"), s.Flag("source-map"), impliedAll(),
	)...)
	return Command{
		Name: "hcl validate", Summary: "Check every configuration for errors.", Operands: ignoredOperands,
		Forwarding: ForwardsVariables, Groups: []flags.Group{own, s.Filter, s.Queue}, Settle: o.settle, run: o.run,
		Examples: []string{"hcl validate", "hcl validate --inputs --strict -var-file=prod.tfvars"},
	}
}

// validateUnderRun is the spelling that pre-commit-terraform uses for a whole repository.
func validateUnderRun(s *flags.Shared) Command {
	c := validateCommand(s)
	own := slices.DeleteFunc(c.Groups[0].Flags, func(f flags.Flag) bool {
		return f.Name == "tf-path" || f.Name == "source-map"
	})
	c.Name, c.Groups = "run "+c.Name, s.Running(flags.Own(own...))
	c.Summary = "The same as hcl validate, with the flags of a run."
	return c
}

func (o *validateOptions) outputFlags() []flags.Flag {
	return []flags.Flag{
		flags.Switch("json", &o.json, "Print the errors as JSON.").Was("hclvalidate-json"),
		flags.Switch("show-config-path", &o.showConfigPath, "Print only the files that have errors.").
			Was("hclvalidate-show-config-path"),
	}
}

func (o *validateOptions) strictFlag() flags.Flag {
	return flags.Switch("strict", &o.strict, "Also fail on the warnings of --inputs or --contracts.").
		Alias("strict-validate").Variable("TG_STRICT_VALIDATE").Was("strict-validate")
}

func (o *validateOptions) settle(inv *invocation.Invocation) error {
	inv.All = o.inputs
	switch {
	case o.strict && !o.inputs && !o.contracts:
		return errors.New("--strict needs --inputs or --contracts")
	case o.inputs && o.json:
		return errors.New("--inputs cannot go with --json")
	case o.inputs && o.showConfigPath:
		return errors.New("--inputs cannot go with --show-config-path")
	}
	return nil
}

func (o *validateOptions) run(ctx context.Context, a *app) error {
	if !o.inputs {
		return o.validate(ctx, a)
	}
	if o.contracts || o.checkDependencies {
		if err := o.validate(ctx, a); err != nil {
			return err
		}
	}
	return o.validateInputs(ctx, a)
}

// checkUnit returns the faults of one unit, as hcl.Diagnostics if they have a place.
func (o *validateOptions) checkUnit(ctx context.Context, u *load.Unit, contracts *explain.Contracts) error {
	if err := u.Evaluate(eval.All); err != nil {
		return err
	}
	if err := tree.CheckPaths(u); err != nil {
		return err
	}
	var diags hcl.Diagnostics
	if o.checkDependencies {
		diags = append(diags, explain.CheckDependencies(ctx, u)...)
	}
	if o.contracts {
		diags = append(diags, contracts.Check(ctx, u)...)
	}
	if len(diags) == 0 {
		return nil
	}
	return diags
}

func (o *validateOptions) validate(ctx context.Context, a *app) error {
	purpose, contracts := a.purpose(eval.UnknownOutputs), &explain.Contracts{Strict: o.strict}
	purpose.WithoutCredentials = o.contracts
	units, nodes, err := a.selected(ctx, purpose)
	if err != nil {
		return err
	}
	if o.contracts {
		var stacks []string
		for _, node := range nodes {
			if node.IsStack {
				stacks = append(stacks, node.File)
			}
		}
		explain.WarnUngenerated(ctx, units, purpose, stacks)
	}
	failures := make([]error, len(nodes))
	tree.Each(nodes, func(i int, node *tree.Node) {
		if node.IsStack || node.Missing {
			failures[i] = units.Outline(ctx, node).Err
			return
		}
		u, err := a.session.Open(ctx, node.Ref, purpose)
		if err == nil {
			err = o.checkUnit(ctx, u, contracts)
		}
		failures[i] = err
	})

	var diags hcl.Diagnostics
	for i, failure := range failures {
		// A file that only serves others has been checked with them, and seldom evaluates by itself.
		if failure == nil || !nodes[i].IsStack && units.IsSharedRoot(ctx, nodes[i]) {
			continue
		}
		own, ok := errors.AsType[hcl.Diagnostics](failure)
		if !ok {
			return failure
		}
		diags = append(diags, own...)
	}
	diags = diag.Normalize(diags)
	if len(diags) == 0 {
		return nil
	}
	switch out := a.log.Stdout(); {
	case o.showConfigPath:
		err = diag.Paths(out, diags, o.json, a.log.Shown)
	case o.json:
		err = diag.JSON(out, diags, a.log.Secrets(), a.log.Shown)
	default:
		var text strings.Builder
		err = diag.Text(&text, diags, a.log.Color(), a.log.Secrets())
		a.print([]byte(a.log.Shown(text.String())))
	}
	if err != nil || !diags.HasErrors() {
		return err
	}
	return ExitStatus(1)
}

func (o *validateOptions) validateInputs(ctx context.Context, a *app) error {
	purpose := a.purpose(eval.UnknownOutputs)
	if a.LegacyName {
		purpose.Outputs = eval.FetchOutputs
	}
	// The names of the inputs can be checked in a checkout that lacks a dependency.
	a.Selection.AllowMissing = !a.LegacyName
	return a.eachUnit(ctx, purpose, func(u *load.Unit) ([]byte, error) {
		ready, err := u.Begin(ctx, nil)
		if err == nil && a.Selection.AllowMissing {
			err = tree.CheckPaths(u)
		}
		if err == nil && needsOutputs(u) && !lacksDependency(u) {
			u.Purpose.Outputs = eval.FetchOutputsIfAny
			if u, err = a.session.Open(ctx, u.Ref, u.Purpose); err == nil {
				ready, err = u.Begin(ctx, nil)
			}
		}
		if err != nil {
			return nil, err
		}
		if needsOutputs(u) {
			u.Log.Warnf("The inputs cannot be checked until the dependencies have outputs or mocks")
			return nil, nil
		}
		return nil, o.checkInputs(ctx, a, ready)
	})
}

func lacksDependency(u *load.Unit) bool {
	return slices.ContainsFunc(u.Edges(u.Config), func(edge eval.Edge) bool {
		_, exists := u.Others().Target(edge.Path)
		return !exists
	})
}

// needsOutputs reports whether unknown outputs decide the unit's code or the very names of its inputs, so that the two
// cannot be compared.
func needsOutputs(u *load.Unit) bool {
	unknowns := u.Unknowns(eval.Inputs | eval.Source | eval.Generate | eval.RemoteState)
	return slices.ContainsFunc(unknowns, func(one eval.Unknown) bool { return one.Part != eval.Inputs || one.Whole })
}

func (o *validateOptions) checkInputs(ctx context.Context, a *app, u *load.Ready) error {
	runner, err := a.session.Prepare(ctx, u)
	if err != nil {
		return err
	}
	missing, unused, err := runner.CheckInputs(a.Args)
	if len(missing) > 0 {
		err = fmt.Errorf("nothing sets these required variables: %s", strings.Join(missing, ", "))
	}
	switch surplus := "the module has no variable for these inputs: " + strings.Join(unused, ", "); {
	case len(unused) == 0:
	case o.strict:
		err = errors.Join(err, errors.New(surplus))
	default:
		u.Log.Warnf("%s", surplus)
	}
	return err
}
