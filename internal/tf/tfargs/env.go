package tfargs

import (
	"maps"
	"strings"

	"github.com/mattn/go-shellwords"
)

const argsVariable = "TF_CLI_ARGS"

// FromEnv returns what Terraform adds to a command from TF_CLI_ARGS and TF_CLI_ARGS_<command>. As in Terraform, the
// former's words come last and so win. The command may include its subcommand, as in "state list".
func FromEnv(env map[string]string, command string) Command {
	c := Parse(strings.Fields(command))
	specific := argsVariable + "_" + strings.NewReplacer("-", "_", " ", "_").Replace(command)
	return c.With(split(env[specific])...).With(split(env[argsVariable])...)
}

// WithoutEnvWords returns a copy of an environment that adds no word to any command, for a call of our own.
func WithoutEnvWords(env map[string]string) map[string]string {
	kept := maps.Clone(env)
	maps.DeleteFunc(kept, func(name, _ string) bool { return strings.HasPrefix(name, argsVariable) })
	return kept
}

// VariablePrefix starts the name of a variable of the environment that sets one of Terraform's.
const VariablePrefix = "TF_VAR_"

// WithEnv returns the command as Terraform reads it, with the words of TF_CLI_ARGS* in front. It is for asking about:
// to start Terraform with it would give those words twice.
func (c Command) WithEnv(env map[string]string) Command {
	c.extra = FromEnv(env, strings.TrimSpace(c.Name+" "+c.Sub)).user.join(c.extra)
	return c
}

// Destroys reports whether the command is destroy or has -destroy, on its own line or from the environment.
func (c Command) Destroys(env map[string]string) bool {
	return c.Name == "destroy" || c.WithEnv(env).Has("destroy")
}

// split splits a variable into words with the library that Terraform uses. A line that it cannot read is split at
// white space, so that a -destroy in it is still seen; Terraform will refuse that line.
func split(line string) []string {
	words, err := shellwords.Parse(line)
	if err != nil {
		return strings.Fields(line)
	}
	return words
}
