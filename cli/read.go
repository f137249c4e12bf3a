package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/terragrunt/terragrunt/internal/invocation"
	"github.com/terragrunt/terragrunt/internal/invocation/commands"
	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
)

// reader fills an invocation from a rewritten line and the environment.
type reader struct {
	inv   *invocation.Invocation
	table commands.Table
	line  line
}

// setting is a flag with the values that were typed for it, or else those of its variables.
type setting struct {
	flag   flags.Flag
	values []string
	// variable is the first that is set, unless the flag was typed.
	variable flags.Variable
}

func (r reader) read(typed typedValues, words []string) error {
	settings := r.settings(typed)
	for _, s := range settings {
		if err := s.store(); err != nil {
			return fmt.Errorf("%s: %w", r.label(s), err)
		}
		if s.flag.Resolve != nil {
			r.inv.Resolvers = append(r.inv.Resolvers, s.flag.Resolve)
		}
	}
	if r.line.unknown && !r.inv.AnyCommand {
		return unknownCommand(r.table, r.line.name)
	}
	r.takeCommand()
	r.takeEmptySelection(settings)
	settle(r.inv)
	if err := r.takeWords(words); err != nil {
		return err
	}
	if err := r.checkDeprecations(settings); err != nil {
		return err
	}
	command := r.line.command
	if err := checkUsage(r.inv, command); err != nil {
		return err
	}
	if command.Settle != nil {
		if err := command.Settle(r.inv); err != nil {
			return err
		}
	}
	if command.RunsTerraform() && tfargs.Parse(r.inv.Args).Has("help") {
		// Every unit would print the same help, so Terraform runs in one folder.
		r.inv.All, r.inv.Selection.Graph = false, false
	}
	command.Bind(r.inv)
	return nil
}

// settings returns the flags that are set, weakest first. Several flags may store into one field, as --json and
// --format do, and this order lets a flag win over another flag's variable.
func (r reader) settings(typed typedValues) []setting {
	var fromLegacyVariables, fromVariables, fromFlags []setting
	for _, group := range r.table.Accepted(r.line.command) {
		for _, f := range group.Flags {
			switch s, found := fromEnv(f, r.inv.Env); {
			case typed[f.Name] != nil:
				fromFlags = append(fromFlags, setting{flag: f, values: *typed[f.Name]})
			case found && s.variable.IsLegacy():
				fromLegacyVariables = append(fromLegacyVariables, s)
			case found:
				fromVariables = append(fromVariables, s)
			}
		}
	}
	return slices.Concat(fromLegacyVariables, fromVariables, fromFlags)
}

// fromEnv returns the value of a flag's first variable that is set. A list has the items of all of them, and those of
// the first come last, so that they win.
func fromEnv(f flags.Flag, env map[string]string) (s setting, found bool) {
	for _, variable := range slices.Backward(f.Variables) {
		value := env[variable.Name]
		switch {
		case value == "":
			continue
		case f.NamesUnits && strings.TrimSpace(value) == "":
			s.values = append(s.values, value)
		case f.SplitsAtSpaces:
			s.values = append(s.values, strings.Fields(value)...)
		case f.Kind == flags.ManyValues:
			s.values = append(s.values, splitList(value)...)
		default:
			s.values = []string{value}
		}
		s.flag, s.variable, found = f, variable, true
	}
	return s, found
}

func splitList(value string) []string {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (s setting) store() error {
	for _, value := range s.values {
		if s.flag.Kind == flags.NoValue {
			on, err := strconv.ParseBool(value)
			if err != nil {
				return fmt.Errorf("%q is not one of true, false, t, f, 1, 0", value)
			}
			value = strconv.FormatBool(on != s.variable.Opposite)
		}
		if err := s.flag.Set(value); err != nil {
			return err
		}
	}
	return nil
}

// label names a setting as the user wrote it.
func (r reader) label(s setting) string {
	for _, u := range r.line.uses {
		if u.flag.Name == s.flag.Name {
			return flags.Dashed(u.name)
		}
	}
	return s.variable.Name
}

// takeCommand adds what the command's spelling stands for.
func (r reader) takeCommand() {
	inv, c := r.inv, r.line.command
	inv.Name, inv.LegacyName = r.line.name, c.Legacy
	for _, u := range r.line.uses {
		if !u.ignored {
			inv.Typed = append(inv.Typed, invocation.TypedFlag{Name: u.flag.Name, Value: u.value})
		}
	}
	// status takes every unit unless --graph names fewer.
	takesAll := c.All && (!inv.Selection.Graph || c.Forwarding != commands.ForwardsPlanFlags)
	inv.All = inv.All || takesAll || c.RunsTerraform() && len(inv.Selection.Queries) > 0
	inv.Selection.Graph = inv.Selection.Graph || c.Graph
	// A shortcut has no legacy spelling of its own, so its flags decide.
	inv.Legacy = inv.Compat == invocation.LegacyCompat || c.Legacy ||
		c.Terraform != "" && !inv.Many() && slices.ContainsFunc(r.line.uses, use.isLegacy)
}

// takeEmptySelection has a legacy command take no unit if a variable of 0.67 that names units is set, and names none.
func (r reader) takeEmptySelection(settings []setting) {
	isSet := func(v flags.Variable) bool {
		_, set := r.inv.Env[v.Name]
		return set && v.IsLegacy()
	}
	_, isEmpty := flags.First(r.table.Accepted(r.line.command), func(f *flags.Flag) bool {
		hasItems := func(s setting) bool { return s.flag.Name == f.Name && len(s.values) > 0 }
		return f.NamesUnits && f.Legacy != "" && slices.ContainsFunc(f.Variables, isSet) &&
			!slices.ContainsFunc(settings, hasItems)
	})
	if selection := &r.inv.Selection; isEmpty && r.inv.Legacy && !selection.Graph {
		selection.IncludeDirs, selection.StrictInclude = nil, true
	}
}

func (r reader) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.inv.Warnings, warning) {
		r.inv.Warnings = append(r.inv.Warnings, warning)
	}
}
