package review

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/ui/summary"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// outputsBehind returns the outputs that some uses of a unit's inputs lead to.
func outputsBehind(u *load.Unit, uses []tfcode.Use) []eval.OutputPath {
	var names []eval.OutputPath
	for _, use := range uses {
		names = append(names, u.Trace(append([]string{"inputs"}, use...)...).Outputs...)
	}
	return names
}

// Behind returns the outputs of dependencies that lie behind each attribute which forces a replacement. The planner may
// be nil.
func (p *Planner) Behind(
	ctx context.Context, t *schedule.Task, runner *command.Runner, plan *plans.Plan,
) map[summary.Attribute][]plans.Wait {
	u, replacements := runner.Unit.Unit, plan.Replacements()
	if len(replacements) == 0 || len(u.Resolved()) == 0 {
		return nil
	}
	behind, flow := map[summary.Attribute][]plans.Wait{}, runner.Flow(ctx)
	var found util.Memo[[3]string, []plans.Wait]
	for _, r := range replacements {
		for _, name := range r.Attributes {
			behind[summary.Attribute{Address: r.Address, Name: name}], _ = found.Do([3]string{r.Module, r.Resource, name},
				func() ([]plans.Wait, error) {
					return p.blamed(t, u, flow.IntoAttribute(r.Module, r.Resource, name)), nil
				})
		}
	}
	return behind
}

// blamed returns those of the outputs behind some uses that are known to change, or else the only one that there is.
func (p *Planner) blamed(t *schedule.Task, u *load.Unit, uses []tfcode.Use) []plans.Wait {
	var all, changing []plans.Wait
	for _, name := range outputsBehind(u, uses) {
		for _, dependency := range u.Resolved() {
			if !name.IsOf(dependency.Name) {
				continue
			}
			dir := filepath.Dir(dependency.Path)
			output := plans.Wait{Unit: util.Rel(t.Base, dir), Output: name.Output()}
			all = append(all, output)
			if p.changes(dir, name.Output()) {
				changing = append(changing, output)
			}
		}
	}
	if len(changing) == 0 && len(uses) == 1 && len(all) == 1 {
		return all
	}
	return sorted(changing)
}

// changes reports whether a unit that has been planned changes an output, or with "" any.
func (p *Planner) changes(dir, output string) bool {
	if p == nil || p.planned[dir] == nil {
		return false
	}
	other := p.planned[dir]
	return other.kind == plans.Deferred || slices.Contains(other.changed, output) || output == "" && len(other.changed) > 0
}

func sorted(waits []plans.Wait) []plans.Wait {
	slices.SortFunc(waits, func(a, b plans.Wait) int {
		return cmp.Or(cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Output, b.Output))
	})
	return slices.Compact(waits)
}
