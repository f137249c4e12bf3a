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
	destroying               bool
	noAutoApprove, propagate bool
}

func (js *jobs) of(t *schedule.Task) job {
	j := job{Task: t, typed: js.typed, destroying: js.destroying, purpose: js.purpose}
	j.command, j.purpose.Planned = js.commandFor(t.Node), js.propagate && !t.Removed
	j.purpose.PlanFile = js.folder.file(t.Node)
	return j
}

// commandFor returns the command as a unit gets it: a run over many cannot stop for Terraform's questions, and
// --out-dir names the plan.
func (js *jobs) commandFor(node *tree.Node) tfargs.Command {
	typed, file, many := js.typed, js.folder.file(node), js.purpose.Many
	lacks := func(flag string, commands ...string) bool {
		_, given := typed.Value(flag)
		return !given && slices.Contains(commands, typed.Name)
	}
	if many && lacks("input", "apply", "init", "plan", "refresh") {
		typed = typed.With("-input=false")
	}
	if many && !js.noAutoApprove && lacks("auto-approve", "apply", "destroy") {
		typed = typed.With("-auto-approve")
	}
	switch {
	case file == "":
	case lacks("out", "plan"):
		typed = typed.With("-out=" + file)
	case many && takesPlan(typed):
		typed = typed.WithOperands(file)
	}
	if node.Removed && len(typed.Operands()) == 0 {
		typed = typed.With("-destroy")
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
