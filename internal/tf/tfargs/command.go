// Package tfargs holds Terraform's command line as an immutable value.
//
// Terraform stops reading flags at the first operand, so words cannot simply be appended to what the user typed. A
// Command knows which words are flags, values and operands, and writes them in the order that Terraform accepts.
package tfargs

import (
	"slices"
	"strconv"
	"strings"
)

const (
	separator = "--"
	noColor   = "-no-color"
)

// Command is a Terraform command with its arguments. Its methods never change it, and name flags without a dash.
type Command struct {
	// Name is the command, such as "plan". It is empty when there were only flags.
	Name string
	// Sub is the subcommand, such as "list" in "state list", or empty.
	Sub string
	// KeepsName says that an apply with -destroy is not to be turned into a destroy.
	KeepsName bool

	extra, user arguments
}

// Parse reads Terraform's words. The command is the first word that is neither a flag nor a flag's value.
func Parse(words []string) Command {
	c := Command{user: scan(words)}
	operands := c.user.operands
	if len(operands) > 0 {
		c.Name, operands = operands[0], operands[1:]
	}
	if len(operands) > 0 && isSubcommand(c.Name, operands[0]) {
		c.Sub, operands = operands[0], operands[1:]
	}
	c.user.operands = operands
	return c
}

func isSubcommand(command, word string) bool {
	switch command {
	case "state", "workspace", "env", "metadata":
		return word != ""
	case "providers":
		return word == "lock" || word == "mirror" || word == "schema"
	}
	return false
}

// Words returns what to start Terraform with: the command, then Args.
func (c Command) Words() []string {
	if c.Name == "" {
		return c.Args()
	}
	return append([]string{c.Name}, c.Args()...)
}

// Args returns the words after the command: the subcommand, Flags, then Operands.
func (c Command) Args() []string {
	var words []string
	if c.Sub != "" {
		words = append(words, c.Sub)
	}
	words = append(words, c.Flags()...)
	if c.extra.separated || c.user.separated {
		words = append(words, separator)
	}
	// A flag that lacks its value goes last, where it cannot take another word for one and Terraform reports it.
	return slices.Concat(words, c.Operands(), c.extra.unfinished, c.user.unfinished)
}

// Flags returns the flags with their values: the extra ones, then the user's. Only the last -no-color stays. An
// unknown flag that stood right before the operands comes last.
func (c Command) Flags() []string {
	var words, last []string
	all, isNoColor := c.flags(), func(f flag) bool { return f.words[0] == noColor }
	for i, f := range all {
		switch {
		case isNoColor(f) && slices.ContainsFunc(all[i+1:], isNoColor):
		case f.leadsOperands:
			last = append(last, f.words...)
		default:
			words = append(words, f.words...)
		}
	}
	return append(words, last...)
}

// Operands returns the words that are neither flags nor their values: the extra ones, then the user's.
func (c Command) Operands() []string {
	return slices.Concat(c.extra.operands, c.user.operands)
}

// Has reports whether a switch is on, or a flag with a value is present. The last use decides, and -x=false is off.
func (c Command) Has(name string) bool {
	value, found := c.Value(name)
	if !found || TakesValue(name) {
		return found
	}
	on, err := strconv.ParseBool(value)
	return on || err != nil
}

// AllowsMove reports whether an init says what to do about a changed state location.
func (c Command) AllowsMove() bool {
	return c.Has("reconfigure") || c.Has("migrate-state") || c.Has("force-copy") || c.SkipsBackend()
}

// SkipsBackend reports whether an init has -backend=false, and so leaves Terraform's record of the backend as it was.
func (c Command) SkipsBackend() bool {
	_, given := c.Value("backend")
	return given && !c.Has("backend")
}

// Value returns the value of a flag's last use, which is empty for a bare switch, and whether the flag is present.
func (c Command) Value(name string) (string, bool) {
	values := c.Values(name)
	if len(values) == 0 {
		return "", false
	}
	return values[len(values)-1], true
}

// Values returns the value of each use of a flag, in order.
func (c Command) Values(name string) []string {
	var values []string
	for _, f := range c.flags() {
		if f.name == name {
			values = append(values, f.value)
		}
	}
	return values
}

// With returns the command with flags, written with their dashes, after the user's.
func (c Command) With(flags ...string) Command {
	c.user = c.user.join(scan(flags))
	return c
}

// WithExtra returns the command with the words of extra_arguments, after any that were added earlier. Their flags go
// before the user's, so that the user's win, and their operands go after all flags.
func (c Command) WithExtra(words []string) Command {
	c.extra = c.extra.join(scan(words))
	return c
}

// Only returns the command with no flags but the named ones.
func (c Command) Only(names ...string) Command {
	return c.dropping(func(name string) bool { return !slices.Contains(names, name) })
}

// IsForOneState reports whether the command makes no sense in several units at once.
func (c Command) IsForOneState() bool {
	return slices.Contains([]string{"import", "taint", "untaint", "console", "force-unlock"}, c.Name)
}

// ChangesState reports whether the command writes to the state.
func (c Command) ChangesState() bool {
	if c.Name == "state" {
		return slices.Contains([]string{"mv", "rm", "push", "replace-provider"}, c.Sub)
	}
	if c.Name == "init" {
		return c.Has("migrate-state") || c.Has("force-copy")
	}
	return slices.Contains([]string{"apply", "destroy", "import", "refresh", "taint", "untaint"}, c.Name)
}

// UsesBackend reports whether the command needs an initialised backend.
func (c Command) UsesBackend() bool {
	return !slices.Contains([]string{"validate", "fmt", "get", "version", "login", "logout", "metadata", "test"}, c.Name)
}

// WithDefaults returns the command with flags ahead of all others, so that any other wins over them.
func (c Command) WithDefaults(flags []string) Command {
	c.extra = scan(flags).join(c.extra)
	return c
}

// WithOperands returns the command with these operands in place of all that it had, extra ones included.
func (c Command) WithOperands(operands ...string) Command {
	c.extra.operands, c.user.operands = nil, slices.Clone(operands)
	return c
}

// Without returns the command with no use of the named flags, in any spelling, nor their values.
func (c Command) Without(names ...string) Command {
	return c.dropping(func(name string) bool { return slices.Contains(names, name) })
}

func (c Command) dropping(drop func(name string) bool) Command {
	c.extra, c.user = c.extra.dropping(drop), c.user.dropping(drop)
	return c
}

func (c Command) flags() []flag {
	return slices.Concat(c.extra.flags, c.user.flags)
}

// CoversAll reports whether a plan or an apply brings every resource and output in line with the code.
func (c Command) CoversAll() bool {
	// With the last four Terraform only prints its version or its help, and succeeds.
	others := append([]string{"destroy", "v", "version", "h", "help"}, narrowingFlags...)
	return (c.Name == "plan" || c.Name == "apply") && !slices.ContainsFunc(others, c.Has)
}

var narrowingFlags = []string{"target", "target-file", "exclude", "exclude-file", "invoke", "refresh-only"}

// Scope returns the sorted values of each flag that narrows a plan or forces a replacement in it, by name. Terraform
// passes over these flags when it applies a saved plan.
func (c Command) Scope() map[string][]string {
	scope := map[string][]string{}
	for _, flag := range append(slices.Clone(narrowingFlags), "replace") {
		switch {
		case flag == "refresh-only" && c.Has(flag):
			scope[flag] = nil
		case flag != "refresh-only" && c.Values(flag) != nil:
			scope[flag] = slices.Compact(slices.Sorted(slices.Values(c.Values(flag))))
		}
	}
	return scope
}

// SelectsWorkspace reports whether the command is `workspace select` or `workspace new`.
func (c Command) SelectsWorkspace() bool {
	return c.Name == "workspace" && (c.Sub == "select" || c.Sub == "new")
}

// Assignment splits the value of a -var, as Terraform does.
func Assignment(text string) (name, value string) {
	name, value, _ = strings.Cut(text, "=")
	return strings.TrimSpace(name), value
}
