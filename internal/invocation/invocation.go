// Package invocation describes what a command line asks for.
//
// By the time anyone reads an Invocation, legacy spellings are translated, flags have won over variables, and values are
// checked. A field keeps its zero value when nothing set it or the command has no such flag. Paths are as typed.
package invocation

// Command says which of Terragrunt's commands to carry out.
type Command int

// The commands. Package cli answers InfoStrict, Completion, Help and Version itself.
const (
	Run Command = iota + 1
	Exec
	StackGenerate
	StackRun
	StackOutput
	StackClean
	BackendBootstrap
	BackendDelete
	BackendMigrate
	Find
	List
	DagGraph
	HCLFmt
	HCLValidate
	// ValidateInputs is "hcl validate --inputs", which has All, and "validate-inputs", which has Legacy.
	ValidateInputs
	Render
	InfoPrint
	ModuleGroups
	Scaffold
	Catalog
	ProviderPatch
	Drift
	CI
	CacheSize
	CacheClean
	InfoStrict
	Completion
	Help
	Version
)

// Invocation is one command line, with its environment variables.
type Invocation struct {
	Command Command
	// Name is the command as typed, such as "plan", "hcl format" or "render-json"; under run-all, such as
	// "run-all render-json".
	Name string
	// Legacy asks for the behaviour of Terragrunt 0.67 where the generations differ.
	Legacy bool
	// All asks for every unit below the working folder. StackRun and Drift always have it.
	All bool
	// Graph asks for the working folder's unit and its dependents. It never goes with All.
	Graph bool
	// Args depends on the command:
	//   - Run, StackRun: Terraform's words, never none, with the command first and -no-color if that was asked for.
	//   - Drift: more flags for plan, without the word "plan".
	//   - ValidateInputs: Terraform's -var and -var-file flags.
	//   - Exec: the program and its arguments, never none.
	//   - The rest: their operands, of which there are as many as the command takes.
	Args []string
	// Warnings are for the caller to log. None is repeated.
	Warnings []string

	Global  Global
	Log     Log
	Unit    Unit
	Run     RunFlags
	Backend Backend
	Queue   Queue
	Filter  Filter
	Report  Report
	Plans   Plans

	Exec          ExecFlags
	Stack         StackFlags
	Listing       ListingFlags
	HCLFmt        HCLFmtFlags
	HCLValidate   HCLValidateFlags
	Render        RenderFlags
	Scaffold      ScaffoldFlags
	ProviderPatch ProviderPatchFlags
	Drift         DriftFlags
	CI            CIFlags
	Cache         CacheFlags
}
