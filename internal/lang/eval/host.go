package eval

import (
	"cmp"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Host does for one unit what evaluation cannot do by reading files. Outputs may be called concurrently.
type Host interface {
	// Run runs a program for run_cmd and returns its standard output.
	Run(Program) (string, error)
	// Decrypt returns the plain text of a sops file.
	Decrypt(path string) (string, error)
	// AWS returns a fact about the identity that the unit acts as.
	AWS(AWSFact) (string, error)
	// WorkingDir returns the folder in which the unit's Terraform runs.
	WorkingDir() (string, error)
	// Sibling returns the request for evaluating another unit for the same command, with that unit's own credentials.
	Sibling(configPath string) (Request, error)
	// Outputs returns the outputs of the unit or stack that has this configuration file, for the block with this label.
	Outputs(label, configPath string) (Outputs, error)
}

// Program is a call of run_cmd.
type Program struct {
	Dir   string
	Words []string
	// Quiet keeps the output from being shown. Global shares the result between folders, and Uncached with nobody.
	Quiet, Global, Uncached bool
}

// AWSFact names what a get_aws_ function asks for.
type AWSFact int

// The facts.
const (
	AWSAccountID AWSFact = iota
	AWSAccountAlias
	AWSCallerARN
	AWSCallerUserID
)

// Outputs are what a dependency gives.
type Outputs struct {
	// Values are the outputs by name. For a stack they are, by label, an object of each unit's outputs.
	Values map[string]cty.Value
	Stack  bool
	// Planned values are those that the dependency will have once its plan is applied.
	Planned bool
	// Applied says that mocks may not stand in for Values although there are none.
	Applied bool
	// IsOff says that the unit is known to have been applied with no resources, and null for every output.
	IsOff bool
	// Members has the same for each of a stack's Values. A nested stack, and an expanded block, is a Stack in turn.
	Members map[string]Outputs
	// Pending means that not even the names of the outputs are known yet.
	Pending bool
	// IsNull reports whether an output that Values lacks is proven to have been applied as null, which Terraform
	// leaves out of the state. It is asked only about an output that an
	// expression names, and once for each. It is nil where there can be no proof, as for a unit that was never applied.
	IsNull func(name string) (bool, error)
}

// Request says what to evaluate, and for which command.
type Request struct {
	// Path is the absolute path of the configuration file.
	Path string
	Env  map[string]string
	Host Host
	// Command and Args are what get_terraform_command and get_terraform_cli_args return.
	Command string
	Args    []string
	// UserCommand is the command that the user typed, which decides whether mocks are allowed.
	UserCommand string
	Outputs     OutputPolicy
	// WithoutCredentials makes unknown what needs credentials: get_aws_*, sops, and a run_cmd that fails.
	WithoutCredentials bool
	// Quiet keeps the use of mocks from being reported, for an evaluation that is only a guess.
	Quiet bool
}

// OutputPolicy says how dependencies' outputs are obtained. Under none is a dependency read that only gives order.
type OutputPolicy int

// The policies.
const (
	// FetchOutputs reads them, and fails when there are neither outputs nor allowed mocks.
	FetchOutputs OutputPolicy = iota
	// FetchOutputsIfAny is for commands that only show. Where outputs are absent or cannot be read it warns, falls back
	// on any mocks, and otherwise leaves them unknown. An output that a dependency lacks is unknown too.
	FetchOutputsIfAny
	// UnknownOutputs never reads them.
	UnknownOutputs
	// MockOutputs is for commands that reach no backend. It never reads them, uses the mocks that the command may use,
	// and otherwise leaves them unknown.
	MockOutputs
)

// Reads are the files that an evaluation used, by absolute path. A path may repeat, and need not exist.
type Reads struct {
	// Marked are included and read configurations, variable and sops files, and what the mark_ functions name.
	Marked []string
	// Other are all the rest, such as the arguments of file and templatefile.
	Other []string
	// Globs are absolute patterns, with forward slashes, whose matches mattered.
	Globs []string
	// Commands are the calls of run_cmd, whose words may name more files.
	Commands []Command
}

// Command is a call of run_cmd in a folder. Line has its words, with spaces between them.
type Command struct{ Dir, Line string }

func (c Command) compare(other Command) int {
	return cmp.Or(strings.Compare(c.Dir, other.Dir), strings.Compare(c.Line, other.Line))
}

func (r *Reads) add(more Reads) {
	r.Marked = append(r.Marked, more.Marked...)
	r.Other = append(r.Other, more.Other...)
	r.Globs = append(r.Globs, more.Globs...)
	r.Commands = append(r.Commands, more.Commands...)
}
