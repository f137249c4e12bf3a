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

// skipper decides which units --skip-unchanged passes over.
type skipper struct {
	receipt.Settings
	// savesJSON is set under --json-out-dir.
	savesJSON bool
}

// maySkip reports whether nothing but a change keeps a loaded unit from being skipped.
func (s skipper) maySkip(j job, u *load.Unit) bool {
	if !s.On || s.OnlyWrite || s.savesJSON && j.command.Name == "plan" {
		return false
	}
	asked := j.command
	if j.ownFile() != "" {
		asked = asked.Without("out")
	}
	whyNot := receipt.WhyNotSkipped(u, asked, s.Settings)
	if whyNot == "" && j.purpose.PlanFile != "" {
		// The apply of the folder would have to skip it too.
		whyNot = receipt.WhyNotSkipped(u, tfargs.Parse([]string{"apply"}), s.Settings)
	}
	if whyNot != "" {
		u.Log.Debugf("Not skipping this unit, since %s", whyNot)
	}
	return whyNot == ""
}

// unchanged returns the receipt by which a loaded unit is skipped, or nil.
func (s skipper) unchanged(ctx context.Context, j job, u *load.Unit) *receipt.Receipt {
	if !s.maySkip(j, u) {
		return nil
	}
	verdict := receipt.Find(ctx, u, j.command).Compare(ctx, u, j.command, s.Settings)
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
func (s skipper) stillUnchanged(ctx context.Context, j job, u *load.Unit) (*receipt.Receipt, error) {
	file := j.purpose.PlanFile
	if file == "" || len(j.typed.Operands()) > 0 {
		return s.unchanged(ctx, j, u), nil
	}
	record, err := plans.ReadRecord(file)
	if err != nil || record == nil || record.Receipt == "" {
		return nil, nil //nolint:nilerr // The apply of the plan reports it.
	}
	if _, err := u.Place(); err != nil {
		return nil, err
	}
	if err := command.CheckMaker(u, file, record); err != nil && j.purpose.Many {
		return nil, err
	} else if err != nil {
		return nil, nil //nolint:nilerr // The folder has another unit's record, so this one is applied as usual.
	}
	if review.Unplanned(record, j.command.WithEnv(u.BaseEnv)) != "" {
		// A run over many has been refused, and one unit is applied as usual.
		return nil, nil
	}
	if j.destroying && !j.purpose.Many {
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
func (s skipper) removeReceipt(ctx context.Context, j job, runner *command.Runner) {
	if err := receipt.Remove(ctx, runner.Unit.Unit, j.command); err != nil && s.On {
		runner.Unit.Log.Warnf("This unit's receipt was not removed: %v", err)
	}
}
