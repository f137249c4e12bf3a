package commands

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/base/watchdog"
	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/run"
	"github.com/terragrunt/terragrunt/internal/run/rounds"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

func runCommand(s *flags.Shared) Command {
	return Command{
		Name: "run", Summary: "Run a Terraform command in one unit, or in many.",
		Operands: Operands{Usage: "[--] COMMAND [ARGS]"}, Forwarding: ForwardsOperands,
		Groups: s.Running(s.Scope), oneUnit: true, run: runTerraform,
		Examples: []string{
			"run -- workspace select dev", "run --all -- plan -lock=false",
			"run --all --propagate --out-dir plans -- plan", "run --filter '...[main]' -- apply",
		},
	}
}

func shortcuts(s *flags.Shared) (commands []Command) {
	const names = "apply destroy force-unlock import init output plan refresh show state test validate"
	for name := range strings.FieldsSeq(names) {
		commands = append(commands, shortcut(s, name))
	}
	return commands
}

func shortcut(s *flags.Shared, name string) Command {
	return Command{
		Name: name, Summary: "Run Terraform's " + name + ".", Terraform: name, Operands: Operands{Usage: "[ARGS]"},
		Forwarding: ForwardsAll, Groups: s.Running(s.Scope), oneUnit: true, run: runTerraform,
	}
}

// runTerraform runs a Terraform command, in one unit or in many.
func runTerraform(ctx context.Context, a *app) error {
	typed := tfargs.Parse(a.Args)
	switch {
	case a.Many():
	case typed.Name == "" || typed.Has("help") || typed.Has("h"):
		return a.session.Bare(ctx, a.session.Binary(), a.WorkingDir, typed.Words())
	case typed.Name == "version":
		return a.session.Bare(ctx, a.configuredBinary(ctx), a.WorkingDir, typed.Words())
	}
	// Terraform would otherwise wait for this. If it fails, it is tried again then.
	var starting sync.WaitGroup
	starting.Go(func() { _ = watchdog.Start() })
	defer starting.Wait()
	outcome, err := a.runQueue(ctx)
	machineRead := typed.Name == "output" || typed.Has("json") || typed.Name == "state" && typed.Sub == "pull"
	if a.Many() && !a.Legacy && !a.SummaryDisable && !machineRead {
		out := a.log.Prose(a.log.Stdout())
		err = errors.Join(err, report.Summary(out, outcome.Rows(), outcome.Elapsed, a.SummaryPerUnit, a.log.Color()))
	}
	return a.endWithCause(ctx, outcome, a.finish(outcome, err), a.nextSteps)
}

// configuredBinary returns the program that the working folder's unit runs, or the usual one if there is no unit.
func (a *app) configuredBinary(ctx context.Context) string {
	ref, usual := a.ref(a.WorkingDir), a.session.Binary()
	if a.Unit.Binary != "" || !util.IsFile(ref.File) {
		return usual
	}
	u, err := a.session.Open(ctx, ref, load.PurposeOf(a.Args...).Offline())
	if err == nil {
		err = u.Evaluate(eval.Binary)
	}
	if err != nil {
		a.log.Warnf("Asking %s, since this unit's terraform_binary cannot be told: %s", usual, steps.Explain(err))
		return usual
	}
	return u.Binary().Name
}

func (a *app) runQueue(ctx context.Context) (run.Outcome, error) {
	queue, err := a.runnable(ctx, a.Args)
	if err != nil {
		return run.Outcome{}, err
	}
	request := a.request(a.Args)
	if a.DestroyDependenciesCheck {
		request.ConfirmDestroy = a.confirmDespiteDependents
	}
	if a.AppliesInRounds() {
		return rounds.Run(ctx, a.session.Runs(), queue, request)
	}
	return a.session.Run(ctx, queue, request)
}

// runnable returns the units that a Terraform command is for.
func (a *app) runnable(ctx context.Context, args []string) (*tree.Queue, error) {
	if !a.Many() {
		if a.WasTyped("filter-affected") {
			a.log.Warnf("--filter-affected has no effect without --all, so this unit runs whether or not it has changed")
		}
		return tree.Single(a.ref(a.WorkingDir))
	}
	if dir := a.Request.Plans.OutDir; tfargs.Parse(args).Name == "destroy" && a.WasTyped("out-dir") &&
		util.IsFile(filepath.Join(dir, plans.ChangeSetName)) {
		return nil, fmt.Errorf("nothing was destroyed: destroy would not keep to the plans in %s; use `apply -destroy` "+
			"for those, or leave out --out-dir", dir)
	}
	generation := a.generation(tfargs.Parse(args).Destroys(a.Env))
	queue, err := a.session.Select(ctx, load.PurposeOf(args...), a.Selection, generation, a.Request.Plans.OutDir)
	if err != nil {
		return nil, err
	}
	return queue, a.checkConfigName(queue, tfargs.Parse(args))
}

// checkConfigName looks for a --config that no unit has. They would all run with their usual files.
func (a *app) checkConfigName(queue *tree.Queue, typed tfargs.Command) error {
	name := a.Unit.ConfigName
	hasIt := func(node *tree.Node) bool { return util.IsFile(filepath.Join(node.Dir, name)) }
	if name == "" || len(queue.Units) == 0 || slices.ContainsFunc(queue.Units, hasIt) {
		return nil
	}
	if a.WasTyped("config") && typed.ChangesState() && !slices.ContainsFunc(queue.Tree.UnitsBelow(a.WorkingDir), hasIt) {
		return fmt.Errorf("nothing was run: no unit in or below %s has the %s of --config; correct the name, or leave out "+
			"the flag", a.WorkingDir, name)
	}
	a.log.Warnf("None of these units has a %s, so they run with their usual configurations", name)
	return nil
}

func (a *app) request(args []string) run.Request {
	request := a.Request
	request.Args = args
	return request
}

// finish writes the report files of a run, however it has ended, and returns how the command ends.
func (a *app) finish(outcome run.Outcome, err error) error {
	if a.ReportFile != "" {
		err = errors.Join(err, report.WriteFile(a.ReportFile, a.ReportFormat, outcome.Rows()))
	}
	if a.ReportSchemaFile != "" {
		err = errors.Join(err, report.WriteSchema(a.ReportSchemaFile))
	}
	if err != nil || outcome.Code == 0 {
		return err
	}
	return ExitStatus(outcome.Code)
}

// confirmDespiteDependents lists the other units that depend on those to be destroyed, and asks whether to go on.
func (a *app) confirmDespiteDependents(ctx context.Context, doomed []*tree.Node) (bool, error) {
	units, found := a.session.Tree(load.PurposeOf(a.Args...).Offline()), false
	var dirs []string
	for _, node := range doomed {
		// What still depends on a unit that a git range has removed is in the work tree.
		dirs = append(dirs, a.session.Copies.InWorkTree(node.Dir))
	}
	for i, node := range doomed {
		dependents, err := a.dependents(ctx, units, load.Ref{Dir: dirs[i], File: node.File})
		if err != nil {
			return false, err
		}
		dependents = slices.DeleteFunc(dependents, func(dir string) bool { return slices.Contains(dirs, dir) })
		if len(dependents) > 0 {
			found = true
			out := a.log.Prose(a.log.Stderr())
			fmt.Fprintf(out, "These units depend on %s:\n  %s\n", dirs[i], strings.Join(dependents, "\n  "))
		}
	}
	if !found {
		return true, nil
	}
	return a.session.Asker.Confirm(ctx, "Destroy it all the same?")
}

// dependents returns the folders of the units that depend on one, at any depth. They are looked for in its git
// repository, or else below the outermost file that it includes.
func (a *app) dependents(ctx context.Context, units *tree.Tree, ref load.Ref) ([]string, error) {
	root, ok := gitrepo.Root(ref.Dir)
	if !ok {
		u, err := a.session.Open(ctx, ref, a.purpose(eval.UnknownOutputs))
		if err != nil {
			return nil, err
		}
		root = ref.Dir
		if a.Many() && util.Within(a.WorkingDir, root) {
			root = a.WorkingDir
		}
		if root = u.Top(root); root == ref.Dir {
			a.log.Warnf("Dependents are looked for only in %s, which is outside git and includes no file above it", root)
		}
	}
	nodes, err := units.DependentsOf(ctx, ref.Dir, root)
	if own := units.Known(ref.Dir); own != nil {
		nodes = append(nodes, units.BorrowersOf(append(slices.Clip(nodes), own))...)
	}
	return tree.Dirs(nodes), err
}
