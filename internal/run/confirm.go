package run

import (
	"context"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/ui/prompt"
)

// questions are what the user is asked before a run.
type questions struct {
	log   *log.Logger
	asker *prompt.Asker
	jobs  *jobs
	// confirmDestroy is the request's, and may be nil. listsUnits is false where the user has been asked, or is not to be.
	confirmDestroy func(context.Context, []*tree.Node) (bool, error)
	listsUnits     bool
	finder         planFinder
}

// ask reports whether the user agrees to all that is asked about these units.
func (q questions) ask(ctx context.Context, units *schedule.Schedule) (bool, error) {
	if agreed, err := q.aboutDestroy(ctx, units); err != nil || !agreed {
		return false, err
	}
	return q.aboutUnits(ctx, units)
}

// aboutDestroy asks the request's question about the units that are about to be destroyed, if there are any.
func (q questions) aboutDestroy(ctx context.Context, units *schedule.Schedule) (bool, error) {
	if q.confirmDestroy == nil || q.jobs.typed.Name == "plan" {
		return true, nil
	}
	var doomed []*tree.Node
	for _, t := range units.Tasks {
		destroys := q.jobs.destroying || t.Removed
		if units.Runs(t.Dir) && (destroys || !q.jobs.purpose.Many && q.finder.appliesDestroyPlan(ctx, t)) {
			doomed = append(doomed, t.Node)
		}
	}
	if doomed == nil {
		return true, nil
	}
	return q.confirmDestroy(ctx, doomed)
}

// aboutUnits lists the units of a run over many, and asks before a command that changes them.
func (q questions) aboutUnits(ctx context.Context, units *schedule.Schedule) (bool, error) {
	if !q.jobs.purpose.Many || !q.listsUnits || len(units.Order) == 0 {
		return true, nil
	}
	rounds, err := units.Order.Rounds()
	if err != nil {
		return false, err
	}
	var list strings.Builder
	for _, dir := range slices.Concat(rounds...) {
		list.WriteString("\n  " + units.Task(dir).Row.Name)
		if units.Task(dir).Removed {
			list.WriteString(" (removed: to be destroyed)")
		}
	}
	count := tree.Count(len(units.Order))
	q.log.Infof("Running %s in %s, in this order:%s", q.jobs.typed.Name, count, list.String())
	switch name := q.jobs.typed.Name; {
	case name == "destroy" || name == "apply" && q.jobs.destroying:
		return q.asker.Confirm(ctx, "Destroy everything in "+count+"? This cannot be undone.")
	case name == "apply":
		return q.asker.Confirm(ctx, "Apply "+count+"?")
	case name == "state":
		return q.asker.Confirm(ctx, "Run a state command in "+count+"?")
	}
	return true, nil
}
