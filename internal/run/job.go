package run

import (
	"io"
	"slices"

	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/receipt"
)

// job is a task with what its unit is opened and run with.
type job struct {
	*schedule.Task
	// typed is the run's command, and command that with what the run adds for this unit.
	typed, command tfargs.Command
	destroying     bool
	purpose        load.Purpose
	// tee is the unit's file under --log-dir, or nil.
	tee io.Writer
	// draft is set by prepare under --skip-unchanged, for an apply or a plan that is saved.
	draft *receipt.Draft
}

// jobs makes the job of each task of a run.
type jobs struct {
	// purpose is that of the run as a whole.
	purpose load.Purpose
	typed   tfargs.Command
	folder  *planFolder
	// destroying turns the order round.
	destroying bool
	propagate  bool
}

func (js *jobs) of(t *schedule.Task) job {
	j := job{Task: t, typed: js.typed, destroying: js.destroying, purpose: js.purpose}
	j.command, j.purpose.Planned = js.commandFor(t.Node), js.propagate && !t.Removed
	j.purpose.PlanFile = js.folder.file(t.Node)
	if t.Removed {
		j.purpose.Added = append(slices.Clip(j.purpose.Added), "-destroy")
	}
	return j
}

// unattendedFlags returns what a run over many adds to its command, as it cannot stop for Terraform's questions.
func unattendedFlags(typed tfargs.Command, noAutoApprove bool) []string {
	var added []string
	if lacks(typed, "input", "apply", "init", "plan", "refresh") {
		added = append(added, "-input=false")
	}
	if !noAutoApprove && lacks(typed, "auto-approve", "apply", "destroy") {
		added = append(added, "-auto-approve")
	}
	return added
}

// lacks reports whether the command is one of those named, and has not been given the flag.
func lacks(typed tfargs.Command, flag string, commands ...string) bool {
	_, given := typed.Value(flag)
	return !given && slices.Contains(commands, typed.Name)
}

// commandFor returns the command as a unit gets it, with the run's flags and the plan that --out-dir names.
func (js *jobs) commandFor(node *tree.Node) tfargs.Command {
	typed, file, many := js.typed.With(js.purpose.Added...), js.folder.file(node), js.purpose.Many
	switch {
	case file == "":
	case lacks(typed, "out", "plan"):
		typed = typed.With("-out=" + file)
	case many && takesPlan(typed):
		typed = typed.WithOperands(file)
	}
	if node.Removed && len(typed.Operands()) == 0 {
		// A destroy would have other hooks and arguments than the apply that was asked for.
		typed = typed.With("-destroy")
		typed.KeepsName = true
	}
	return typed
}

func takesPlan(typed tfargs.Command) bool {
	return (typed.Name == "apply" || typed.Name == "show") && len(typed.Operands()) == 0
}

// ownFile returns the file under --out-dir that the job's plan is saved to, or "".
func (j job) ownFile() string {
	if file, _ := j.command.Value("out"); file == j.purpose.PlanFile {
		return file
	}
	return ""
}
