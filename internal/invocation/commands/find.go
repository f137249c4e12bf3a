package commands

import (
	"context"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/terragrunt/terragrunt/internal/invocation"
	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/ui/listing"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// listingOptions are the flags of find and list.
type listingOptions struct {
	format string
	// as holds the words of the Terraform command whose order and exclusions to show.
	as                                           []string
	dag, external, noHidden                      bool
	dependencies, include, exclude, reading, why bool
}

func findCommand(s *flags.Shared) Command {
	o := &listingOptions{}
	own := o.flags(
		flags.Text("format", &o.format, "FORMAT", "text (default) or json.").OneOf("text", "json"),
		flags.Format("json", &o.format).Alias("j"),
		flags.Switch("include", &o.include, "In JSON, show the included files."),
		flags.Switch("exclude", &o.exclude, "In JSON, show the exclude block."),
		flags.Switch("reading", &o.reading, "In JSON, show the files that are read."),
		flags.Switch("why", &o.why, "Say which change or dependency selected each unit."),
	)
	return Command{
		Name: "find", Aliases: []string{"fd"}, Summary: "Print units and stacks, for scripts.", Operands: ignoredOperands,
		Groups: []flags.Group{own, s.Filter, s.Discovery, sourceMap(s), s.Feature, s.Backend},
		Settle: o.settle, run: o.find, Examples: []string{"find --json --dependencies", "find --why --filter '...[main]'"},
	}
}

func listCommand(s *flags.Shared) Command {
	o := &listingOptions{}
	own := o.flags(
		flags.Text("format", &o.format, "FORMAT", "text (default), long, tree or dot.").OneOf("text", "long", "tree", "dot"),
		flags.Format("tree", &o.format).Alias("T"),
		flags.Format("long", &o.format).Alias("l"),
	)
	return Command{
		Name: "list", Aliases: []string{"ls"}, Summary: "Print units and stacks, for people.", Operands: ignoredOperands,
		Groups: []flags.Group{
			own.Scoped("LIST"), s.Filter, s.Discovery.Scoped("LIST"), sourceMap(s),
			s.Feature.Scoped("LIST"), s.Backend.Scoped("LIST"),
		},
		Settle: o.settle, run: o.list, Examples: []string{"list --tree --dag", "list -l --as destroy"},
	}
}

// sourceMap has the flag that decides which local modules a unit reads.
func sourceMap(s *flags.Shared) flags.Group {
	return flags.Group{Title: s.Discovery.Title, Flags: []flags.Flag{s.Flag("source-map")}}
}

// flags returns one command's own flags, then those of both.
func (o *listingOptions) flags(own ...flags.Flag) flags.Group {
	return flags.Own(append(own,
		flags.Switch("dependencies", &o.dependencies, "Show direct dependencies, in formats that have room."),
		flags.Switch("dag", &o.dag, "Sort in dependency order."),
		flags.CommandLine("queue-construct-as", &o.as, "Sort and exclude as a run of this command would.").Alias("as"),
		flags.Switch("external", &o.external, "Add dependencies outside the working folder."),
		flags.Switch("no-hidden", &o.noHidden, "Leave out folders whose names start with a dot."),
		flags.Inert("hidden", flags.NoValue).Deprecated(flags.DeprecatedHiddenFlag),
	)...)
}

func (o *listingOptions) settle(inv *invocation.Invocation) error {
	o.dag = o.dag || o.as != nil
	if o.external {
		inv.Selection.Queries = append(inv.Selection.Queries, "{./**}...")
	}
	return nil
}

func (o *listingOptions) find(ctx context.Context, a *app) error {
	asJSON := o.format == "json"
	entries, err := o.entries(ctx, a, asJSON && (o.dependencies || o.include || o.exclude || o.reading))
	if err != nil {
		return err
	}
	entries = withoutExcluded(entries)
	if !asJSON {
		return listing.FindText(a.log.Stdout(), entries, a.log.Color())
	}
	for i := range entries {
		if !o.dependencies {
			entries[i].Dependencies = nil
		}
	}
	return listing.FindJSON(a.log.Stdout(), entries)
}

func (o *listingOptions) list(ctx context.Context, a *app) error {
	entries, err := o.entries(ctx, a, o.dependencies)
	if err != nil {
		return err
	}
	out, colour := a.log.Stdout(), a.log.Color()
	switch {
	case o.format == "dot":
		return listing.DOT(out, entries)
	case o.format == "long":
		return listing.ListLong(out, withoutExcluded(entries), o.dependencies, colour)
	case o.format == "tree" && o.dag:
		return listing.ListDAGTree(out, withoutExcluded(entries), colour)
	case o.format == "tree":
		return listing.ListTree(out, withoutExcluded(entries), colour)
	}
	width := 0
	if file, ok := a.session.Stdout.(*os.File); ok {
		width, _, _ = term.GetSize(int(file.Fd())) // It stays 0 when that is no terminal.
	}
	return listing.ListText(out, withoutExcluded(entries), width, colour)
}

func withoutExcluded(entries []listing.Entry) []listing.Entry {
	return slices.DeleteFunc(entries, func(entry listing.Entry) bool { return entry.Excluded })
}

// entries returns the selection in the order asked for. Configurations are evaluated only for details or order.
func (o *listingOptions) entries(ctx context.Context, a *app, details bool) ([]listing.Entry, error) {
	purpose := a.purpose(eval.UnknownOutputs)
	if o.as != nil {
		purpose = load.PurposeOf(o.as...).Offline()
	}
	units, nodes, err := a.selected(ctx, purpose)
	if err != nil {
		return nil, err
	}
	if o.noHidden {
		nodes = slices.DeleteFunc(nodes, isHidden)
	}
	if o.as != nil {
		stackNodes := slices.DeleteFunc(slices.Clone(nodes), func(node *tree.Node) bool { return !node.IsStack })
		nodes = append(units.Runnable(ctx, nodes), stackNodes...)
	}
	excluded := map[*tree.Node]bool{}
	if o.dag {
		queue := units.QueueOf(ctx, nodes)
		destroying := tfargs.Parse(o.as).Destroys(nil)
		if nodes, err = queue.InRounds(destroying); err != nil {
			return nil, err
		}
		if o.as != nil {
			excluded = queue.Excluded(purpose.Command, destroying)
		}
	} else if details {
		units.Prefetch(ctx, nodes)
	}

	entries := make([]listing.Entry, len(nodes))
	for i, node := range nodes {
		entries[i] = listing.Entry{Path: node.Name(), Stack: node.IsStack, Excluded: excluded[node]}
		if o.why {
			entries[i].Why = node.Why
		}
		if details || o.dag {
			o.describe(ctx, units, node, &entries[i])
		}
	}
	units.WarnOfErrors(ctx)
	return entries, nil
}

func isHidden(node *tree.Node) bool {
	return slices.ContainsFunc(strings.Split(node.Name(), "/"), func(step string) bool {
		return strings.HasPrefix(step, ".") && step != "." && step != ".."
	})
}

// describe adds a node's dependencies to its entry, and the details that were asked for.
func (o *listingOptions) describe(ctx context.Context, units *tree.Tree, node *tree.Node, entry *listing.Entry) {
	outline := units.Outline(ctx, node)
	for _, other := range units.Dependencies(ctx, node) {
		// A stack's units stand for it, once they have been generated.
		isGenerated := func(member *tree.Node) bool { return !member.Missing }
		if !other.IsStack || !slices.ContainsFunc(units.Outline(ctx, other).Members, isGenerated) {
			entry.Dependencies = append(entry.Dependencies, other.Name())
		}
	}
	if o.include {
		entry.Include = map[string]string{}
		for label, file := range outline.Includes {
			entry.Include[label] = util.Rel(node.Base, file)
		}
	}
	if block := outline.Exclude; o.exclude && block != nil {
		entry.Exclude = &listing.Exclude{
			If: block.If, Actions: block.Actions, NoRun: block.NoRun, ExcludeDependencies: block.ExcludeDependencies,
		}
	}
	if o.reading {
		for _, file := range units.Reading(ctx, node) {
			entry.Reading = append(entry.Reading, util.Rel(node.Base, file))
		}
	}
}
