// Package status tells, by their receipts, which units an apply with --skip-unchanged would run. It starts no plan and
// no init.
package status

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/receipt"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// Row is where one unit stands.
type Row struct {
	Path     string           `json:"path"`
	Standing receipt.Standing `json:"status"`
	Reasons  []string         `json:"reasons"`
	// Applied is the time of the receipt of a unit that is applied.
	Applied time.Time `json:"-"`
}

// Of returns a row for each unit of a queue that an apply would run, by path. args are the flags of that apply.
func Of(
	ctx context.Context, units load.Evaluator, logger *log.Logger, queue *tree.Queue, args []string,
	asked receipt.Settings,
) []Row {
	// A unit may wait for one that is not selected.
	nodes := slices.DeleteFunc(tree.ByPath(slices.Collect(maps.Values(queue.Nodes))), func(node *tree.Node) bool {
		return node.IsStack || node.Missing || node.Removed
	})
	verdicts, own := make([]checked, len(nodes)), map[string]*checked{}
	tree.Each(nodes, func(i int, node *tree.Node) { verdicts[i] = check(ctx, units, node, args, asked) })
	for i, node := range nodes {
		own[node.Dir] = &verdicts[i]
	}
	excluded := queue.Excluded("apply", false)
	rounds, _ := queue.Graph.Rounds() // A queue has no cycle.
	for _, dir := range slices.Concat(rounds...) {
		if node := queue.Nodes[dir]; excluded[node] || queue.Outline(node).Skip {
			delete(own, dir)
		} else if one := own[dir]; one != nil {
			one.awaitAll(queue, node, own)
		}
	}
	rows := []Row{}
	for _, node := range queue.Units {
		one := own[node.Dir]
		if one == nil {
			continue
		}
		row := Row{Path: node.Name(), Standing: one.Standing, Reasons: []string{}}
		for _, reason := range one.Reasons {
			row.Reasons = append(row.Reasons, strings.Join(strings.Fields(logger.Shown(reason)), " "))
		}
		if one.Standing == receipt.Applied {
			row.Applied = one.Receipt.Time
		}
		rows = append(rows, row)
	}
	return rows
}

// checked is the verdict on a unit by itself.
type checked struct {
	receipt.Verdict
	// unloaded says that only the failure to load the unit has kept it from being compared with its receipt.
	unloaded bool
}

func check(ctx context.Context, units load.Evaluator, node *tree.Node, args []string, asked receipt.Settings) checked {
	purpose := load.PurposeOf(append([]string{"apply"}, args...)...)
	purpose.Many, purpose.StoredOnly = true, true
	typed := tfargs.Parse(purpose.Args)
	failed := func(err error) receipt.Verdict {
		return receipt.Verdict{Standing: receipt.Unknown, Reasons: []string{steps.Describe(err)}}
	}
	u, err := units.Open(ctx, node.Ref, purpose)
	if err != nil {
		return checked{Verdict: failed(err)}
	}
	// Where the state is seldom rests on what has failed.
	err = u.Load()
	if err != nil {
		u.ClearErrors()
		if u.Evaluate(eval.Early|eval.RoleSession|load.PlaceParts) != nil || !u.Knows(eval.Source|eval.DownloadDir) {
			return checked{Verdict: failed(err), unloaded: true}
		}
	}
	verdict := receipt.Find(ctx, u, typed)
	if err != nil && verdict.Standing == receipt.Applied {
		return checked{Verdict: failed(err), unloaded: true}
	}
	return checked{Verdict: verdict.Compare(ctx, u, typed, asked)}
}

// awaitAll marks a unit as waiting if nothing has changed in it, but an apply will run a unit whose outputs it uses.
func (c *checked) awaitAll(queue *tree.Queue, node *tree.Node, own map[string]*checked) {
	if c.Standing != receipt.Applied && !c.unloaded {
		return
	}
	words := map[receipt.Standing]string{
		receipt.Changed: "has changed", receipt.New: "is new", receipt.Waiting: "is waiting",
	}
	var reasons []string
	for _, edge := range queue.Outline(node).Edges {
		dependencies := []*tree.Node{edge.Node}
		if edge.Node.IsStack {
			dependencies = queue.Outline(edge.Node).Members
		}
		for _, dependency := range dependencies {
			if other := own[dependency.Dir]; edge.Name != "" && other != nil && words[other.Standing] != "" {
				reasons = append(reasons, fmt.Sprint(dependency.Name(), " ", words[other.Standing]))
			}
		}
	}
	if reasons != nil {
		c.Standing, c.Reasons = receipt.Waiting, slices.Compact(slices.Sorted(slices.Values(reasons)))
	}
}
