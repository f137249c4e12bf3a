package commands

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tools/orphans"
)

type orphansOptions struct{ json, detailedExitCode bool }

func orphansCommand(s *flags.Shared, unit flags.Group) Command {
	o := &orphansOptions{}
	own := flags.Own(
		flags.Switch("json", &o.json, "Print the states as JSON."),
		flags.Switch("detailed-exitcode", &o.detailedExitCode, "Exit with 2 if there are any."),
		s.Flag("filter"), impliedAll(),
	)
	return Command{
		Name: "backend orphans", Summary: "List the states that belong to no unit.",
		Groups: []flags.Group{own, unit, s.Feature, s.Backend}, run: o.run,
		Examples: []string{"backend orphans", "backend orphans --json --detailed-exitcode"},
	}
}

func (o *orphansOptions) run(ctx context.Context, a *app) error {
	purpose := a.purpose(eval.UnknownOutputs)
	found, err := orphans.Find(ctx, a.session.Tree(purpose), purpose, a.Selection)
	if err != nil {
		return err
	}
	if o.json {
		text, err := json.Marshal(append([]orphans.Orphan{}, found...))
		if err != nil {
			return err
		}
		a.printf("%s\n", text)
	} else {
		a.printf("%s", orphanTable(found))
	}
	if len(found) == 0 {
		a.log.Infof("There are no orphans")
		return nil
	}
	a.log.Warnf("No unit here uses these states, but another repository, branch or environment variable may own them")
	if o.detailedExitCode {
		return ExitStatus(2)
	}
	return nil
}

func orphanTable(found []orphans.Orphan) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, orphan := range found {
		if i == 0 {
			_, _ = fmt.Fprintln(table, "LOCATION\tRESOURCES\tLAST CHANGE")
		}
		count := "unreadable"
		if orphan.Resources != nil {
			count = fmt.Sprint(*orphan.Resources)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", orphan.Location, count, orphan.Changed.UTC().Format(time.RFC3339))
	}
	_ = table.Flush()
	return text.String()
}
