package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/base/shellword"
	"github.com/terragrunt/terragrunt/internal/invocation"
	"github.com/terragrunt/terragrunt/internal/run"
	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/stack/filter"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

const (
	// maxCause is the number of characters after which a unit's first error is cut.
	maxCause = 400
	// maxFilters is the number of units past which the next command keeps the user's own selection.
	maxFilters = 25
)

// selecting are the flags that the filters of a next command take the place of.
var selecting = []string{
	"all", "graph", "graph-root", "filter", "filter-affected", "filters-file", "queue-include-dir", "queue-strict-include",
	"queue-include-units-reading", "units-that-include",
}

// endWithCause ends a run over many units that has failed with each failure's cause, the units that did not start, and
// the steps that next gives for all of those. It returns how the command ends.
func (a *app) endWithCause(
	ctx context.Context, outcome run.Outcome, err error, next func(run.Outcome, []*tree.Node) []string,
) error {
	failure, ok := errors.AsType[*run.Error](err)
	if !ok || ctx.Err() != nil {
		return err
	}
	lines := []string{steps.Explain(err)}
	var rest, waiting []*tree.Node
	for _, t := range outcome.Tasks() {
		if t.Err != nil {
			cause := a.log.ShownFromHere(a.log.Secrets().Quoted(steps.FirstError(t.Err)))
			cause = strings.TrimPrefix(cause, t.Name()+" is ")
			lines = append(lines, fmt.Sprintf("  %s: %.*s", t.Row.Name, maxCause, cause))
		} else if t.Failed() {
			waiting = append(waiting, t.Node)
		}
		if t.Failed() {
			rest = append(rest, t.Node)
		}
	}
	if len(waiting) > 0 {
		lines = append(lines, "Did not start: "+strings.Join(tree.Names(waiting), ", "))
	}
	a.log.Conclude(lines[0], append(lines[1:], next(outcome, rest)...))
	return ExitStatus(failure.Code)
}

func (a *app) nextSteps(outcome run.Outcome, rest []*tree.Node) []string {
	needsReview := func(t *schedule.Task) bool { return t.Row.Reason == report.NeedsReview }
	hasError := func(t *schedule.Task) bool { return t.Row.Reason == report.RunError }
	typed, tasks, asked := tfargs.Parse(a.Args), outcome.Tasks(), a.Request.Plans
	if typed.Name != "apply" || asked.OutDir == "" || len(typed.Operands()) > 0 {
		switch {
		case !slices.ContainsFunc(tasks, hasError):
			return nil
		case typed.Name == "plan" && (asked.Propagate || len(asked.SummaryFiles) > 0):
			// Alone, the rest would be planned with its dependencies' old outputs, and the summary would lose their changes.
			return a.step("To continue", a.givenFlags(), a.Args)
		}
		return a.step("To continue", a.narrowed(a.givenFlags(), rest), a.Args)
	}
	var lines []string
	if slices.ContainsFunc(tasks, hasError) {
		// The units of a reviewed folder that have been applied are passed over. Terraform would refuse other plans.
		flags := a.givenFlags()
		if !outcome.WasReviewed {
			flags = a.narrowed(flags, rest)
		}
		lines = a.step("To continue", flags, a.Args)
	}
	if slices.ContainsFunc(tasks, needsReview) {
		lines = append(lines, a.planningStep(outcome.PlannedWith, rest)...)
	}
	return lines
}

// planningStep returns the step that plans some units as the folder's plans were made.
func (a *app) planningStep(with run.PlanFlags, rest []*tree.Node) []string {
	plan, typed := tfargs.Parse([]string{"plan"}).With(with.Terraform...), tfargs.Parse(a.Args)
	if len(plan.Values("var")) > 0 {
		typed = typed.Without("var")
	}
	plan = plan.With(typed.Only("var", "no-color", "lock-timeout").Flags()...)
	flags := a.narrowed(a.givenFlags(), rest)
	if !a.Selection.Graph && slices.ContainsFunc(rest, (*tree.Node).IsExternal) {
		flags = withFlag(flags, "queue-include-external", "true")
	}
	for _, rule := range with.Deny {
		flags = withFlag(flags, "deny", rule)
	}
	if !plan.Has("destroy") {
		flags = withFlag(flags, "propagate", "true")
	}
	return a.step("To plan the rest", flags, plan.Words())
}

// step returns a `run` over many units under its heading.
func (a *app) step(heading string, flags []invocation.TypedFlag, terraform []string) []string {
	has := func(name string) bool {
		return slices.ContainsFunc(flags, func(f invocation.TypedFlag) bool { return f.Name == name })
	}
	command := []string{"run"}
	if a.Selection.Graph && !has("filter") && !has("graph") {
		command = append(command, "--graph")
	} else if !has("all") && !has("graph") {
		command = append(command, "--all")
	}
	return a.underHeading(heading, a.commandLine(command, flags, terraform))
}

// givenFlags returns the typed flags, and the filters that variables gave. Where the next command is pasted those may
// not be set, and it would take more units.
func (a *app) givenFlags() []invocation.TypedFlag {
	flags := slices.Clone(a.Typed)
	for _, query := range a.Selection.Queries {
		flags = withFlag(flags, "filter", query)
	}
	if a.Selection.Affected {
		flags = withFlag(flags, "filter-affected", "true")
	}
	return flags
}

// withFlag adds a flag, unless it is there with that value.
func withFlag(flags []invocation.TypedFlag, name, value string) []invocation.TypedFlag {
	if flag := (invocation.TypedFlag{Name: name, Value: value}); !slices.Contains(flags, flag) {
		return append(flags, flag)
	}
	return flags
}

// underHeading makes a comment of a command line with a hidden value, or pasting it would apply the stars.
func (a *app) underHeading(heading, line string) []string {
	line = a.log.Shown(line)
	if strings.Contains(line, secret.Hidden) {
		return []string{heading + ", put your values in the place of " + secret.Hidden + " in:", "  # " + line}
	}
	return []string{heading + ":", "  " + line}
}

// narrowed returns flags that select just these units. It keeps the user's selection where that is the plainer one.
func (a *app) narrowed(typed []invocation.TypedFlag, units []*tree.Node) []invocation.TypedFlag {
	hasNoPath := func(node *tree.Node) bool { return node.Commit != "" && !node.DestroyPlanned || node.IsExternal() }
	if len(units) > maxFilters || slices.ContainsFunc(units, hasNoPath) {
		return slices.Clone(typed)
	}
	flags := slices.DeleteFunc(slices.Clone(typed), func(f invocation.TypedFlag) bool {
		return slices.Contains(selecting, f.Name)
	})
	// Without the named file, the usual one would count again.
	if a.Selection.FiltersFile != "" && !a.Selection.NoFiltersFile {
		flags = append(flags, invocation.TypedFlag{Name: "no-filters-file", Value: "true"})
	}
	destroys := false
	for _, node := range units {
		query := filter.ForPath(util.Rel(a.WorkingDir, node.Dir))
		if node.Removed {
			query, destroys = fmt.Sprintf("[%s...HEAD] | %s", node.Commit, filter.ForPath(node.Name())), true
		}
		flags = append(flags, invocation.TypedFlag{Name: "filter", Value: query})
	}
	if destroys && !a.Request.AllowDestroy {
		flags = append(flags, invocation.TypedFlag{Name: "filter-allow-destroy", Value: "true"})
	}
	return flags
}

func (a *app) commandLine(command []string, flags []invocation.TypedFlag, terraform []string) string {
	words := append([]string{"terragrunt"}, command...)
	if a.Legacy && a.Compat != invocation.LegacyCompat {
		words = append(words, "--compat", invocation.LegacyCompat)
		flags = slices.DeleteFunc(slices.Clone(flags), func(f invocation.TypedFlag) bool { return f.Name == "compat" })
	}
	for _, f := range flags {
		if f.Value == "true" {
			words = append(words, "--"+f.Name)
		} else {
			words = append(words, "--"+f.Name+"="+f.Value)
		}
	}
	if len(terraform) > 0 {
		words = slices.Concat(words, []string{"--"}, terraform)
	}
	return shellword.Join(secret.Words(words))
}
