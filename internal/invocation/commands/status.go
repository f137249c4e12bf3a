package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/run/status"
	"github.com/terragrunt/terragrunt/internal/unit/receipt"
)

type statusOptions struct{ json, detailedExitCode bool }

func statusCommand(s *flags.Shared) Command {
	o := &statusOptions{}
	own := flags.Own(
		flags.Switch("json", &o.json, "Print JSON."),
		flags.Switch("detailed-exitcode", &o.detailedExitCode, "Exit with 2 unless every unit is applied."),
		s.Flag("receipt-max-age"), s.Flag("source"), s.Flag("source-map"), s.Flag("graph"), s.Flag("graph-root"),
		impliedAll(),
	)
	return Command{
		Name: "status", Summary: "Show which units have changed since they were applied.",
		Operands: Operands{Usage: "[-- VARIABLE FLAGS]"}, Forwarding: ForwardsPlanFlags, All: true,
		Groups: []flags.Group{own, s.Filter, s.Queue, s.Stacks, s.Discovery, s.Unit, s.Feature}, run: o.run,
		Examples: []string{"status", "status --json --filter './prod/**'"},
	}
}

func (o *statusOptions) run(ctx context.Context, a *app) error {
	queue, err := a.runnable(ctx, append([]string{"apply"}, a.Args...))
	if err != nil {
		return err
	}
	rows := status.Of(ctx, a.session, a.log, queue, a.Args, a.Request.Receipts)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if o.json {
		encoder := json.NewEncoder(a.log.Stdout())
		encoder.SetIndent("", "  ")
		err = encoder.Encode(rows)
	} else {
		table := tabwriter.NewWriter(a.log.Stdout(), 0, 0, 4, ' ', 0)
		for _, row := range rows {
			fmt.Fprintf(table, "%s\t%s\t%s\n", row.Path, row.Standing, describe(row))
		}
		err = table.Flush()
	}
	isOpen := func(row status.Row) bool { return row.Standing != receipt.Applied }
	if err == nil && o.detailedExitCode && slices.ContainsFunc(rows, isOpen) {
		return ExitStatus(2)
	}
	return err
}

// describe returns the last column of a row.
func describe(row status.Row) string {
	const most = 8
	switch {
	case row.Standing == receipt.Applied:
		return humanize.Time(row.Applied)
	case len(row.Reasons) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(row.Reasons[:most], ", "), len(row.Reasons)-most)
	}
	return strings.Join(row.Reasons, ", ")
}
