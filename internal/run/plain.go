package run

import (
	"context"

	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/util"
)

// plainAction runs a command as it is. The other actions build on it.
type plainAction struct{ *run }

func (plainAction) begin(context.Context, *schedule.Schedule) error { return nil }
func (plainAction) finish(context.Context, *Outcome) error          { return nil }

func (a plainAction) early() (command.Options, bool) {
	return command.Options{}, a.command.Name == "validate"
}

// ended has the unit's outputs read again, since the command may have changed them. Its copies in other
// checkouts have the same state.
func (a plainAction) ended(t *schedule.Task) {
	for _, node := range append(a.queue.CopiesOf(t.Node), t.Node) {
		a.session.Outputs.Changed(node.Ref, t.Declared)
		if a.command.Name == "apply" && !a.jobs.destroying && t.Declared != nil {
			a.session.Outputs.Applied(node.Ref)
		}
	}
}

func (a plainAction) work(ctx context.Context, j job) (command.Result, error) {
	if file := j.purpose.PlanFile; a.queue.Places != nil && !util.IsFile(file) {
		if record, _ := plans.ReadRecord(file); record != nil && record.Kind != plans.Unfinished {
			a.session.Log.For(j.Dir).Infof("There is no plan to show, as this unit was deferred, had nothing to do, or " +
				"is an encrypted preview")
			return command.Result{}, nil
		}
	}
	runner, err := a.starter.start(ctx, &j)
	if err == nil && j.command.Name == "import" {
		err = a.members.Check(ctx, j.File)
	}
	if err != nil {
		return command.Result{}, err
	}
	if j.command.Name == "destroy" {
		a.skipper.removeReceipt(ctx, j, runner)
	}
	return runner.Execute(ctx, j.command, command.Options{})
}
