// Package flags declares flags with their variables and legacy names, and holds the flags that several commands take,
// the experiments and the strict controls. Parsing, help, completion and the reference page all derive from these rows.
package flags

import (
	"slices"
	"strings"
)

// LegacyPrefix starts the flags of Terragrunt 0.67. Any current flag may be written with it too.
const LegacyPrefix = "terragrunt-"

const (
	variablePrefix       = "TG_"
	legacyVariablePrefix = "TERRAGRUNT_"
)

// Kind says how a flag is written.
type Kind int

const (
	// NoValue is a switch. It never takes the next word, and =false turns it off.
	NoValue Kind = iota
	// OneValue takes one value, once.
	OneValue
	// ManyValues may be repeated, and its variable is split at commas.
	ManyValues
)

// Flag declares one flag. Names have no leading dashes.
type Flag struct {
	Name    string
	Aliases []string
	// Legacy is the flag's name in 0.67, if it had one, with its prefix.
	Legacy string
	// Variables can stand in for the flag. The first that is set counts, or for a list all of them.
	Variables []Variable
	Help      string
	Kind      Kind
	// Placeholder stands for the value in help.
	Placeholder string
	// Choices are the usual values, when there is a fixed set.
	Choices []string
	// Set checks one value and stores it. A switch gets "true" or "false". The error quotes nothing that may be a secret.
	Set func(text string) error
	// Resolve makes the stored value absolute. It is nil unless the value is a path.
	Resolve func(shellDir, workingDir string)
	// Control is the strict control that refuses the flag, when it is deprecated in its own right.
	Control string
	// Hidden keeps a flag that exists only for old scripts out of help and completion.
	Hidden bool
	// SplitsAtSpaces says that the variable of a list is split at spaces, since its values hold commas.
	SplitsAtSpaces bool
	// NamesUnits marks a list that scripts fill with what has changed, so that a blank one must not mean every unit.
	NamesUnits bool
	// Repeatable allows a switch to be given twice.
	Repeatable bool
}

// Variable is an environment variable that stands in for a flag.
type Variable struct {
	Name string
	// Opposite says that false turns the switch on, and true off.
	Opposite bool
}

// IsLegacy reports whether the variable is named as in 0.67.
func (v Variable) IsLegacy() bool {
	return strings.HasPrefix(v.Name, legacyVariablePrefix)
}

// Group is a set of flags that commands take together.
type Group struct {
	Title string
	Flags []Flag
}

// OwnTitle heads the flags that belong to one command.
const OwnTitle = "Flags"

// Own returns a command's own flags as a group.
func Own(flags ...Flag) Group { return Group{OwnTitle, flags} }

// Spellings returns the flag's name and aliases with their dashes.
func (f Flag) Spellings() []string {
	spellings := []string{Dashed(f.Name)}
	for _, alias := range f.Aliases {
		spellings = append(spellings, Dashed(alias))
	}
	return spellings
}

// Dashed returns a flag's name as it is usually written: one dash for a letter, two for a word.
func Dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// Lookup finds the flag that a name stands for. A name from 0.67 keeps the meaning that it had there, even where it
// also reads as the prefix and a current name.
func Lookup(groups []Group, name string) (Flag, bool) {
	current, prefixed := strings.CutPrefix(name, LegacyPrefix)
	if prefixed {
		if f, found := First(groups, func(f *Flag) bool { return f.Legacy == name || f.Name == name }); found {
			return f, true
		}
	}
	return First(groups, func(f *Flag) bool { return f.Name == current || slices.Contains(f.Aliases, current) })
}

// First returns the first flag that matches.
func First(groups []Group, matches func(*Flag) bool) (Flag, bool) {
	for _, group := range groups {
		for i := range group.Flags {
			if matches(&group.Flags[i]) {
				return group.Flags[i], true
			}
		}
	}
	return Flag{}, false
}

// Was adds the legacy flag --terragrunt-WORD and its variable.
func (f Flag) Was(word string) Flag {
	f.Legacy = LegacyPrefix + word
	return f.Variable(capitals(f.Legacy))
}

// Prefixed adds the legacy flag that is the prefix and the current name, and its variable.
func (f Flag) Prefixed() Flag { return f.Was(f.Name) }

// legacyOnly makes it a flag of 0.67 that has no current name.
func (f Flag) legacyOnly() Flag {
	f = f.NoVariable().Prefixed().Hide()
	f.Name = f.Legacy
	return f
}

// legacyVariable adds TERRAGRUNT_SOME_NAME, without a legacy flag.
func (f Flag) legacyVariable() Flag { return f.Variable(legacyVariablePrefix + capitals(f.Name)) }

// Variable adds a variable, which is weaker than those that the flag has already.
func (f Flag) Variable(name string) Flag {
	f.Variables = append(f.Variables, Variable{Name: name})
	return f
}

func (f Flag) opposite(name string) Flag {
	f.Variables = append(f.Variables, Variable{Name: name, Opposite: true})
	return f
}

// NoVariable removes the flag's variables.
func (f Flag) NoVariable() Flag {
	f.Variables = nil
	return f
}

func (f Flag) namingUnits() Flag {
	f.NamesUnits = true
	return f
}

// Alias adds a name.
func (f Flag) Alias(name string) Flag {
	f.Aliases = append(f.Aliases, name)
	return f
}

// Hide keeps the flag out of help and completion.
func (f Flag) Hide() Flag {
	f.Hidden = true
	return f
}

func (f Flag) repeatable() Flag {
	f.Repeatable = true
	return f
}

// Deprecated hides the flag, and names the strict control that refuses it.
func (f Flag) Deprecated(control string) Flag {
	f.Control = control
	return f.Hide()
}

// Scoped returns the group with TG_SCOPE_SOME_NAME in place of each TG_SOME_NAME.
func (g Group) Scoped(scope string) Group {
	g.Flags = slices.Clone(g.Flags)
	for i, f := range g.Flags {
		own := Variable{Name: variablePrefix + scope + "_" + capitals(f.Name)}
		g.Flags[i].Variables = append([]Variable{own}, f.Variables[1:]...)
	}
	return g
}

// VariableOf returns the variable that a flag has by its name.
func VariableOf(name string) string { return variablePrefix + capitals(name) }

func capitals(name string) string {
	return strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}
