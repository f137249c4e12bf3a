package run

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/generate"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/util"
)

// newTasks returns a task for each unit of the queue. A removed one is excluded unless it is to be destroyed.
func newTasks(queue *tree.Queue, typed tfargs.Command, allowDestroy bool, logger *log.Logger) []*schedule.Task {
	var args []string
	for _, word := range secret.Words(typed.Args()) {
		args = append(args, logger.Secrets().Text(word))
	}
	var tasks []*schedule.Task
	for _, node := range tree.ByPath(slices.AppendSeq(slices.Clone(queue.Units), maps.Keys(queue.Unavailable))) {
		row := report.Row{Name: reportedName(queue, node), Ref: node.Commit, Cmd: typed.Name, Args: args}
		t := &schedule.Task{Node: node, Row: row}
		if err := queue.Unavailable[node]; err != nil {
			t.Fail(err, logger)
		} else if node.Removed && !node.DestroyPlanned && !allowDestroy {
			logger.Warnf("%s was removed, and is left as it is; --filter-allow-destroy destroys it", node.Name())
			t.End(report.Excluded, "")
		}
		tasks = append(tasks, t)
	}
	return tasks
}

// reportedName returns a unit's path from the graph's root, or else from its base. One outside is named in full.
func reportedName(queue *tree.Queue, node *tree.Node) string {
	base := node.Base
	if node.Commit == "" {
		base = cmp.Or(queue.GraphRoot, base)
	}
	switch {
	case node.Dir == base:
		return filepath.Base(node.Dir)
	case util.Within(base, node.Dir):
		return util.Rel(base, node.Dir)
	}
	return node.Dir
}

// ordering is what decides which of a queue's units run, and in which order.
type ordering struct {
	queue   *tree.Queue
	jobs    *jobs
	members *generate.Members
	// excludesAs is the request's, and failsAtProtected the legacy setting.
	excludesAs       string
	failsAtProtected bool
}

// orderUnits leaves out the units that exclude and prevent_destroy keep from the command, and those that have left
// their stack. It orders the rest.
func (o ordering) orderUnits(ctx context.Context, tasks []*schedule.Task) *schedule.Schedule {
	queue, typed, destroying := o.queue, o.jobs.typed, o.jobs.destroying
	excluded := queue.Excluded(cmp.Or(o.excludesAs, typed.Name), destroying && !o.failsAtProtected)
	if destroying && typed.Name == "apply" {
		maps.Copy(excluded, queue.Excluded("destroy", false))
	}
	var protected map[string]bool
	if destroying && o.failsAtProtected {
		protected = queue.NeededByProtected(false)
	}
	var spared map[*tree.Node]bool
	if queue.Many {
		spared = queue.Spared()
	}
	creates := queue.Many && !destroying && (typed.Name == "plan" || typed.Name == "apply")
	for _, t := range tasks {
		switch {
		case t.Row.Result != "":
		case excluded[t.Node] || t.Removed && spared[t.Node]:
			t.End(report.Excluded, report.ExcludeBlock)
		case creates && !t.Removed && o.members.Warn(ctx, t.File):
			t.End(report.Excluded, "")
		}
		t.Protected = protected[t.Dir]
	}
	// Only a change of state can alter the outputs that such a read gives.
	if queue.Many && typed.ChangesState() {
		queue.AddLateReads(ctx, o.jobs.purpose)
	}
	return schedule.New(queue, tasks, destroying)
}
