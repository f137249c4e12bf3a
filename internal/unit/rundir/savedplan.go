package rundir

import (
	"slices"

	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/util"
)

// This file says which saved plan a command is about, since the folder has to stay as that plan knew it.

// namedPlan returns the absolute path of the plan that an apply names, be it typed, in extra_arguments or in
// TF_CLI_ARGS, or "".
func (d *Dir) namedPlan() string {
	if d.Unit.Purpose.Command != "apply" {
		return ""
	}
	_, plan := d.Unit.Arguments().Compose(tfargs.Parse(d.Unit.Purpose.Args))
	return plan
}

// mayApplyPlan reports whether the command is an apply that names a saved plan, or may get one from --out-dir.
func (d *Dir) mayApplyPlan() bool {
	return d.namedPlan() != "" || d.Unit.Purpose.Command == "apply" && d.Unit.Purpose.PlanFile != ""
}

// appliesOwnPlan reports whether the plan that it names lies in the cache, and is no copy of one in the unit's folder.
func (d *Dir) appliesOwnPlan() bool {
	plan := d.namedPlan()
	return util.IsFile(plan) && util.Within(d.Root, plan) && !util.IsFile(util.Abs(d.Unit.Dir, util.Rel(d.Run, plan)))
}

// usesLastPlan reports whether the command shows or applies the plan that was last made from what is in the folder. A
// hook may have built files for it, which a fetch could undo.
func (d *Dir) usesLastPlan() bool {
	typed := tfargs.Parse(d.Unit.Purpose.Args)
	if typed.Name != "apply" && typed.Name != "show" {
		return false
	}
	files := typed.Operands()
	if len(files) == 0 {
		files = []string{d.Unit.Purpose.PlanFile, d.namedPlan()}
	}
	return slices.ContainsFunc(files, func(file string) bool { return file != "" && d.Unit.Arguments().IsLastPlan(file) })
}
