package rundir

import (
	"maps"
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

// Lost returns the names of those that are no longer as the hooks of a plan or an apply have left them. A file is
// outdated, not undone, if its origin has changed since.
func (d *Dir) Lost(built map[string]plans.Build) (undone, outdated []string) {
	block := d.Unit.Terraform()
	hooks := cache.Hooks(slices.Concat(steps.HooksOf(block, "plan").Keys(), steps.HooksOf(block, "apply").Keys()))
	for _, name := range slices.Sorted(maps.Keys(built)) {
		switch {
		case !d.InCache || d.seen.Holds(d.Root, name, built[name], hooks):
		case d.seen.HasOrigin(d.Root, name, built[name]):
			undone = append(undone, name)
		default:
			outdated = append(outdated, name)
		}
	}
	return undone, outdated
}
