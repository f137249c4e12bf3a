package run

import (
	"context"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/terragrunt/terragrunt/internal/run/review"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/manifest"
	"github.com/terragrunt/terragrunt/internal/unit/receipt"
)

// This file decides which units --skip-unchanged passes over.

// typedFor returns a job's command without the plan file that --out-dir has added.
func (r *run) typedFor(j job) tfargs.Command {
	if file, _ := j.command.Value("out"); file != "" && file == r.planFile(j.Node) {
		return j.command.Without("out")
	}
	return j.command
}

// maySkip reports whether nothing but a change keeps a loaded unit from being skipped.
func (r *run) maySkip(j job, u *load.Unit) bool {
	if !r.Receipts.On || r.Receipts.OnlyWrite || r.Plans.JSONOutDir != "" && j.command.Name == "plan" {
		return false
	}
	whyNot := receipt.WhyNotSkipped(u, r.typedFor(j), r.Receipts)
	if whyNot == "" && r.Plans.OutDir != "" {
		// The apply of the folder would have to skip it too.
		whyNot = receipt.WhyNotSkipped(u, tfargs.Parse([]string{"apply"}), r.Receipts)
	}
	if whyNot != "" {
		u.Log.Debugf("Not skipping this unit, since %s", whyNot)
	}
	return whyNot == ""
}

// unchanged returns the receipt by which a loaded unit is skipped, or nil.
func (r *run) unchanged(ctx context.Context, j job, u *load.Unit) *receipt.Receipt {
	if !r.maySkip(j, u) {
		return nil
	}
	verdict := receipt.Find(ctx, u, j.command).Compare(ctx, u, j.command, r.Receipts)
	switch {
	case verdict.Fault != nil:
		u.Log.Warnf("Running this unit, since %v", verdict.Fault)
	case verdict.Standing != receipt.Applied:
		u.Log.Debugf("Not skipping this unit, which is %s: %s", verdict.Standing, strings.Join(verdict.Reasons, ", "))
	case u.Binary().CheckConstraint(ctx) == nil:
		return verdict.Receipt
	}
	return nil
}

// stillUnchanged is unchanged for an apply. A unit that its plan has skipped is skipped again, or else refused.
func (r *run) stillUnchanged(ctx context.Context, j job, u *load.Unit) (*receipt.Receipt, error) {
	file := r.planFile(j.Node)
	if file == "" || len(r.command.Operands()) > 0 {
		return r.unchanged(ctx, j, u), nil
	}
	record, err := plans.ReadRecord(file)
	if err != nil || record == nil || record.Receipt == "" {
		return nil, nil //nolint:nilerr // The apply of the plan reports it.
	}
	if _, err := u.Place(); err != nil {
		return nil, err
	}
	if err := command.CheckMaker(u, file, record); err != nil && r.queue.Many {
		return nil, err
	} else if err != nil {
		return nil, nil //nolint:nilerr // The folder has another unit's record, so this one is applied as usual.
	}
	if r.destroying && !r.queue.Many {
		return nil, errNoDestroyPlans(u.Dir)
	}
	verdict := receipt.Find(ctx, u, j.command).Compare(ctx, u, j.command, receipt.Settings{})
	if verdict.Receipt != nil && string(verdict.Receipt.Salt) == record.Receipt {
		// As a saved plan would, the record stands for the variables that the user gave the plan and leaves out now.
		changed := slices.DeleteFunc(verdict.Differing, func(name string) bool {
			return manifest.IsGivenToCommand(name) && !manifest.IsTypedIn(name, j.command)
		})
		if record.Configured != nil {
			configured, err := verdict.Receipt.Configured(u)
			if err != nil {
				return nil, err
			}
			changed = append(changed, configured.Differing(record.Configured)...)
		}
		verdict.Reasons = manifest.Shown(changed)
		if len(changed) == 0 {
			return verdict.Receipt, nil
		}
	} else if verdict.Receipt != nil {
		verdict.Reasons = []string{"it has been applied since"}
	}
	return nil, review.NotApplied(j.Task, "its plan skipped it as unchanged, which it no longer is: %s",
		strings.Join(verdict.Reasons, ", "))
}

// skipped returns the result of a unit that is skipped by a receipt.
func skipped(u *load.Unit, found *receipt.Receipt) command.Result {
	u.Log.Infof("Skipping this unit, which is as it was applied %s", humanize.Time(found.Time))
	return command.Result{Unchanged: true, Declared: found.Outputs}
}

// removeReceipt comes before a command that changes a state. A receipt that stays does not match the changed state.
func (r *run) removeReceipt(ctx context.Context, j job, runner *command.Runner) {
	if err := receipt.Remove(ctx, runner.Unit.Unit, j.command); err != nil && r.Receipts.On {
		runner.Unit.Log.Warnf("This unit's receipt was not removed: %v", err)
	}
}
