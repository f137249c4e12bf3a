package invocation

import "time"

// ExecFlags are the flags of Exec.
type ExecFlags struct {
	InDownloadDir bool
}

// StackFlags are the flags of the stack commands. Runs over many units have the first two as well.
type StackFlags struct {
	NoGenerate bool
	NoValidate bool
	// OutputFormat is hcl, json or raw for StackOutput.
	OutputFormat string
	// Force lets StackClean delete local state.
	Force bool
}

// ListingFlags are the flags of Find, List and DagGraph.
type ListingFlags struct {
	// Format is text or json for Find; text, long, tree or dot for List; dot or mermaid for DagGraph.
	Format string
	// DAG is also set by As.
	DAG bool
	// As holds the words of the Terraform command whose order and exclusions to show.
	As           []string
	Dependencies bool
	Include      bool
	Exclude      bool
	Reading      bool
	Why          bool
	NoHidden     bool
	// External has already added its query to Filter.Queries.
	External bool
}

// HCLFmtFlags are the flags of HCLFmt.
type HCLFmtFlags struct {
	Check       bool
	Diff        bool
	Stdin       bool
	File        string
	ExcludeDirs []string
}

// HCLValidateFlags are the flags of HCLValidate and ValidateInputs.
type HCLValidateFlags struct {
	JSON           bool
	ShowConfigPath bool
	// Inputs has already turned the command into ValidateInputs.
	Inputs bool
	Strict bool
}

// RenderFlags are the flags of Render. The legacy render-json has the Format json and Write.
type RenderFlags struct {
	// Format is hcl or json.
	Format string
	Write  bool
	// Out is empty for the default file, whose name depends on Format and on Invocation.Legacy.
	Out                string
	WithMetadata       bool
	NoDependentModules bool
}

// ScaffoldFlags are the flags of Scaffold and Catalog.
type ScaffoldFlags struct {
	// Vars are NAME=VALUE, as typed.
	Vars               []string
	VarFiles           []string
	OutputFolder       string
	RootFileName       string
	NoIncludeRoot      bool
	NoShell            bool
	NoHooks            bool
	NoDependencyPrompt bool
	IgnoreFile         string
}

// ProviderPatchFlags are the flags of ProviderPatch.
type ProviderPatchFlags struct {
	// Overrides maps an attribute to its value, as typed. There is at least one.
	Overrides map[string]string
}

// DriftFlags are the flags of Drift.
type DriftFlags struct {
	Fix          bool
	AllowDestroy bool
	// Every is 0 for a single round.
	Every time.Duration
}

// CIFlags are the flags of CI, whose one operand is matrix, github, gitlab or atlantis.
type CIFlags struct {
	// Command holds the words of the Terraform command that the jobs run; never none.
	Command  []string
	Setup    []string
	Workflow string
}

// CacheFlags are the flags of CacheSize and CacheClean.
type CacheFlags struct {
	// Providers takes in the shared provider cache.
	Providers bool
}
