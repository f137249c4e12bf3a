package invocation

import (
	"slices"
	"time"
)

// Global holds the flags of every command, apart from those for logs.
type Global struct {
	WorkingDir     string
	NonInteractive bool
	Experiments    []string
	ExperimentMode bool
	StrictControls []string
	StrictMode     bool
}

// Strict reports whether the strict control of this name is on.
func (g Global) Strict(name string) bool {
	return g.StrictMode || slices.Contains(g.StrictControls, name)
}

// Experiment reports whether the experiment of this name is on.
func (g Global) Experiment(name string) bool {
	return g.ExperimentMode || slices.Contains(g.Experiments, name)
}

// Log says how to log.
type Log struct {
	// Level is stderr, stdout, error, warn, info, debug or trace; never empty.
	Level string
	// Format is pretty, key-value, json or bare; empty when none was asked for.
	Format string
	// CustomFormat is text with placeholders, which is not checked here.
	CustomFormat string
	Disable      bool
	ShowAbsPaths bool
	// NoColor turns off Terragrunt's own colours.
	NoColor bool
	// TerraformJSON wraps Terraform's output in JSON records, whatever the Format.
	TerraformJSON bool
}

// Unit says how a unit is read and prepared.
type Unit struct {
	Config          string
	TFPath          string
	DownloadDir     string
	InputsDebug     bool
	AuthProviderCmd string
	// NoDiscoveryAuth leaves out AuthProviderCmd while units are discovered.
	NoDiscoveryAuth bool
	IAM             IAM
	Features        map[string]string
}

// IAM is the AWS role to assume.
type IAM struct {
	Role             string
	Duration         time.Duration
	SessionName      string
	WebIdentityToken string
}

// RunFlags say how Terraform is run.
type RunFlags struct {
	Source        string
	SourceMap     map[string]string
	SourceUpdate  bool
	NoAutoInit    bool
	NoAutoRetry   bool
	NoAutoApprove bool
	ForwardStdout bool
	// NoColor says that Terraform is to have -no-color. Invocation.Args has it already.
	NoColor                  bool
	DestroyDependenciesCheck bool
	// FetchOutputFromState is also set by the experiment of that name. It is never set with NoFetchOutputFromState.
	FetchOutputFromState   bool
	NoFetchOutputFromState bool
	ProviderCache          bool
	ProviderCacheDir       string
	NoAutoProviderCacheDir bool
	// Engine says that the engine experiment is on, by its flag or by its name, and NoEngine is not.
	Engine   bool
	NoEngine bool
	// AnyCommand lets an unknown first word through to Terraform.
	AnyCommand bool
}

// Backend says what may be done to the storage of remote state.
type Backend struct {
	Bootstrap           bool
	RequireBootstrap    bool
	DisableBucketUpdate bool
	// Force lets BackendDelete and BackendMigrate work on a bucket that is not versioned.
	Force bool
}

// Queue says which of many units run, and how.
type Queue struct {
	// Parallelism is at least 1, or 0 for no limit.
	Parallelism      int
	FailFast         bool
	IgnoreErrors     bool
	IgnoreDAGOrder   bool
	IncludeExternal  bool
	ExcludeExternal  bool
	IncludeDirs      []string
	ExcludeDirs      []string
	StrictInclude    bool
	ExcludesFile     string
	UnitsReading     []string
	UnitsThatInclude []string
	GraphRoot        string
}

// Filter holds the sources of filter queries.
type Filter struct {
	// Queries are not parsed here. They include the one that --external stands for.
	Queries      []string
	Affected     bool
	AllowDestroy bool
	File         string
	NoFile       bool
}

// Report says what is told of a run.
type Report struct {
	SummaryDisable bool
	SummaryPerUnit bool
	File           string
	// Format is csv or json whenever there is a File: as asked for, else by the file's extension.
	Format     string
	SchemaFile string
	LogDir     string
	// ByUnit is set only for the command output over many units.
	ByUnit bool
}

// Plans says how plans are made, saved and summarised.
type Plans struct {
	OutDir     string
	JSONOutDir string
	Propagate  bool
	// Summary is also set by Propagate.
	Summary bool
	// SummaryFiles each end in .md or .json.
	SummaryFiles []string
}
