// Package commands holds Terragrunt's commands. Each one's file declares its names, help, own flags and function, and
// NewTable lists them all.
package commands

import (
	"context"
	"fmt"

	"github.com/terragrunt/terragrunt/internal/invocation"
	"github.com/terragrunt/terragrunt/internal/invocation/flags"
)

// Command declares one way to start a command line.
type Command struct {
	// Name and each alias may be several words.
	Name    string
	Aliases []string
	// Section is the heading in help. A command without one is not listed.
	Section  string
	Summary  string
	Examples []string
	Operands Operands
	// Groups are the flags that it takes, besides the global ones.
	Groups     []flags.Group
	Forwarding Forwarding
	// Terraform is the Terraform command that the name stands for, if any.
	Terraform  string
	All, Graph bool
	// Legacy is set for a spelling that asks for the behaviour of 0.67.
	Legacy bool
	// Intolerant refuses the flags of 0.67 that it does not take, where passing over one would mislead.
	Intolerant bool
	// Refused does the same for just these flags.
	Refused []flags.Group
	// Deprecation is set for a spelling that 1.0 no longer has.
	Deprecation *Deprecation
	// Settle, if set, adds what the command's own flags imply, and refuses those that make no sense together.
	Settle func(*invocation.Invocation) error

	// oneUnit says that without --all or --graph, --config is one file's path. Otherwise it also names units' files.
	oneUnit bool
	// run is nil for the commands that package cli answers from the table.
	run func(context.Context, *app) error
}

// Forwarding says which words a command hands to another program.
type Forwarding int

const (
	// ForwardsNothing is for commands that are Terragrunt's alone.
	ForwardsNothing Forwarding = iota
	// ForwardsVariables hands -var and -var-file to Terraform.
	ForwardsVariables
	// ForwardsPlanFlags hands the flags after "--" to Terraform's plan.
	ForwardsPlanFlags
	// ForwardsProgram takes a program and its arguments, whose flags need "--" before them.
	ForwardsProgram
	// ForwardsOperands takes a Terraform command and its arguments, whose flags need "--" before them.
	ForwardsOperands
	// ForwardsAll hands Terraform every word that is not Terragrunt's.
	ForwardsAll
)

// Operands says which operands a command of Terragrunt's own takes.
type Operands struct {
	// Usage shows them in help.
	Usage    string
	Min, Max int
	// Choices are the values of the first, when there is a fixed set.
	Choices []string
	// Tolerant ignores operands past Max with a warning, for scripts that Terragrunt lets pass them.
	Tolerant bool
}

var ignoredOperands = Operands{Tolerant: true}

// Deprecation says what replaced a command.
type Deprecation struct {
	Replacement string
	// Controls each refuse the command.
	Controls []string
	// Warn is set where 0.67 warned already. Its other spellings stay quiet.
	Warn bool
}

// Names returns the command's name and aliases.
func (c Command) Names() []string { return append([]string{c.Name}, c.Aliases...) }

// RunsTerraform reports whether the command's words are a Terraform command.
func (c Command) RunsTerraform() bool {
	return c.Forwarding == ForwardsOperands || c.Forwarding == ForwardsAll
}

// impliedAll lets --all be typed on a command that takes every unit anyway.
func impliedAll() flags.Flag { return flags.Inert("all", flags.NoValue).Alias("a").NoVariable() }

// ExitStatus ends a command with a code when all that there is to say has been said.
type ExitStatus int

func (e ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }
