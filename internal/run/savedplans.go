package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/terragrunt/terragrunt/internal/run/review"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// savedPlans is what the records say of the plans that a run over many applies.
type savedPlans struct {
	// destroy says that they are destroy plans, which go in reverse.
	destroy bool
	// reviewed says that some of the saved plans were made with propagation.
	reviewed bool
	// plans are those of them that were not skipped as unchanged.
	plans []review.Plan
	// empty has the folders of the units that had nothing to destroy, and so have no plan.
	empty map[string]bool
}

// planFinder looks at the saved plans of an apply ahead of its units' turns.
type planFinder struct {
	units load.Evaluator
	queue *tree.Queue
	jobs  *jobs
	// env may add flags to the command.
	env map[string]string
	// noOutputs is --no-dependency-outputs.
	noOutputs bool
}

// read reads the records of the plans that a run over many applies, and refuses those that do not go with the command
// or with each other.
func (f planFinder) read(ctx context.Context, tasks []*schedule.Task) (savedPlans, error) {
	saved, typed, hasFolder := savedPlans{empty: map[string]bool{}}, f.jobs.typed, f.jobs.folder.dir != ""
	if !f.queue.Many || !hasFolder && len(typed.Operands()) == 0 {
		return saved, nil
	}
	nodes := make([]*tree.Node, len(tasks))
	for i, t := range tasks {
		nodes[i] = t.Node
	}
	records, failures := make([]*plans.Record, len(tasks)), make([]error, len(tasks))
	files := make([]string, len(tasks))
	tree.Each(nodes, func(i int, _ *tree.Node) {
		if tasks[i].Row.Result != "" {
			return
		}
		files[i], records[i], failures[i] = f.savedPlanOf(ctx, f.jobs.of(tasks[i]))
	})
	var destroys, others, unplanned []string
	var unplannedFlag string
	for i, node := range nodes {
		record, outline := records[i], f.queue.Outline(node)
		switch {
		case record == nil || outline.Skip || outline.Exclude.AppliesTo("apply"):
			continue
		case node.Removed || record.Kind == plans.Unfinished:
		case record.Destroy:
			destroys = append(destroys, node.Name())
		case !outline.PreventDestroy && (record.Receipt == "" || f.jobs.destroying):
			others = append(others, node.Name())
		}
		flag := review.Unplanned(record, typed.WithEnv(f.env))
		if flag != "" && files[i] == f.jobs.folder.file(node) {
			unplanned = append(unplanned, node.Name())
			unplannedFlag = flag
		}
		saved.reviewed = saved.reviewed || record.Kind != ""
		if review.IsReviewed(record) {
			saved.plans = append(saved.plans, review.Plan{Task: tasks[i], File: files[i], Record: record})
		}
		saved.empty[node.Dir] = record.Destroy && record.Kind == "" && record.PlanDigest == ""
	}
	if saved.reviewed && f.noOutputs {
		return saved, errNeedsOutputs
	}
	for i, t := range tasks {
		outline := f.queue.Outline(t.Node)
		if !saved.reviewed || files[i] == "" || outline.Skip || outline.Exclude.AppliesTo("apply") || saved.empty[t.Dir] {
			continue
		}
		if refused := unreviewed(t, files[i], records[i]); refused != nil {
			saved.plans = append(saved.plans, review.Plan{Task: t, File: files[i], Record: &plans.Record{}, Refused: refused})
		}
	}
	if f.jobs.destroying && len(others) > 0 {
		failures = append(failures, errNoDestroyPlans(tree.Listed(others)))
	} else if len(destroys) > 0 && len(others) > 0 {
		failures = append(failures, fmt.Errorf("nothing was applied: the saved plans of %s destroy and those of %s do "+
			"not, and the two kinds go in opposite orders; apply each kind in a run of its own",
			tree.Listed(destroys), tree.Listed(others)))
	}
	if unplanned != nil {
		// Terraform would pass over the flag, and apply those plans whole.
		failures = append(failures, fmt.Errorf("nothing was applied: the saved plans of %s were not made with this %s; "+
			"plan with it, or leave out --out-dir", tree.Listed(unplanned), unplannedFlag))
	}
	saved.destroy = len(destroys) > 0
	return saved, errors.Join(failures...)
}

// errNoDestroyPlans refuses -destroy for units whose saved plans do something else.
func errNoDestroyPlans(units string) error {
	return fmt.Errorf("nothing was applied: -destroy was given, but the saved plans of %s do not destroy; "+
		"plan with -destroy, or leave out the plan or --out-dir", units)
}

// unreviewed refuses what stands in the place of a unit's plan among propagated ones, if that is not one of them.
func unreviewed(t *schedule.Task, file string, record *plans.Record) error {
	switch {
	case record != nil && (record.Kind != "" || record.Receipt != ""):
		return nil
	case record == nil && util.IsFile(plans.RecordPath(file)):
		return review.NotApplied(t, "%s is missing, or is not the plan that was reviewed", file)
	case util.IsFile(file):
		return review.NotApplied(t, "its plan was not made together with the others, which were made with --propagate")
	}
	return nil
}

// savedPlanOf returns the plan that a unit will apply, and its record if it has one. The file is "" if it cannot be
// told before the unit's turn. The unit reports its errors then.
func (f planFinder) savedPlanOf(ctx context.Context, j job) (file string, record *plans.Record, err error) {
	if operands := j.command.Operands(); len(operands) == 1 && filepath.IsAbs(operands[0]) {
		file = operands[0]
		if record, err = plans.ReadRecord(file); record != nil || err != nil || !util.IsFile(file) {
			return file, record, err
		}
	}
	u := f.units.Survey(ctx, j.Ref, j.purpose)
	if u == nil {
		return file, nil, nil
	}
	if _, file = u.Arguments().Compose(j.command); file != "" {
		record, err = command.RecordOf(u, file)
	}
	return file, record, err
}

// appliesDestroyPlan reports whether a command on one unit is the apply of a saved plan that destroys it.
func (f planFinder) appliesDestroyPlan(ctx context.Context, t *schedule.Task) bool {
	if f.jobs.typed.Name != "apply" {
		return false
	}
	j := f.jobs.of(t)
	file, record, _ := f.savedPlanOf(ctx, j) // The unit reports a record that cannot be read.
	if file == "" {
		record, _ = plans.ReadRecord(j.purpose.PlanFile)
	}
	return record != nil && record.Destroy
}
