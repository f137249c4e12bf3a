package rundir

import (
	"slices"

	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// Built returns the copies that the hooks before a plan have changed, for its record.
func (d *Dir) Built() map[string]plans.Build {
	before := steps.Hooks{Before: steps.HooksOf(d.Unit.Terraform(), "plan").Before}.Keys()
	if !d.InCache || len(before) == 0 {
		return nil
	}
	return d.seen.BuiltBy(d.Root, cache.Hooks(before))
}

// Lost returns the names of those that have been put back since, and of those that may have been changed otherwise.
func (d *Dir) Lost(built map[string]plans.Build) (undone, doubtful []string) {
	if !d.InCache || len(built) == 0 {
		return nil, nil
	}
	block := d.Unit.Terraform()
	afterPlan := steps.Hooks{After: steps.HooksOf(block, "plan").After}.Keys()
	expected := cache.Hooks(slices.Concat(afterPlan, steps.HooksOf(block, "apply").Keys()))
	return d.seen.Lost(d.Root, built, append(expected, cache.Planner))
}
