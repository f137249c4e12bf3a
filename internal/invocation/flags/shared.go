package flags

import (
	"slices"

	"github.com/terragrunt/terragrunt/internal/invocation"
	"github.com/terragrunt/terragrunt/internal/run"
	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/receipt"
)

// Shared holds the groups of flags that several commands take.
type Shared struct {
	// Global holds the flags of every command.
	Global []Group
	// Scope is --all and --graph.
	Scope                                                    Group
	Filter, Queue, Stacks, Discovery, Unit, Feature, Backend Group
	// Credentials are those of Unit that say as whom a unit is evaluated and run.
	Credentials []Flag

	running []Group
}

// NewShared returns the shared flags, bound to the fields of inv.
func NewShared(inv *invocation.Invocation) *Shared {
	s := &Shared{
		Global: []Group{globalFlags(&inv.Options), logFlags(inv)}, Filter: filterFlags(inv),
		Queue: queueFlags(&inv.Selection, &inv.Request), Unit: unitFlags(inv), Backend: backendFlags(&inv.Unit),
		Credentials: credentialFlags(&inv.Unit),
	}
	s.Scope = Group{manyTitle, []Flag{
		Switch("all", &inv.All, "Take every unit at or below the working folder.").Alias("a"),
		Switch("graph", &inv.Selection.Graph, "Run in this unit and in all that depend on it."),
	}}
	s.Stacks = Group{findTitle, []Flag{
		Switch("no-stack-generate", &inv.NoStackGenerate, "Use stacks as they are on disk."),
		Switch("no-stack-validate", &inv.Generation.NoValidate, "Only warn when a generated folder has no configuration."),
	}}
	s.Discovery = Group{findTitle, []Flag{
		Switch("no-discovery-auth-provider-cmd", &inv.Unit.Auth.SkipInDiscovery, "Get no credentials while finding units."),
	}}
	s.Feature = Group{moduleTitle, []Flag{
		Pairs("feature", &inv.Unit.Features, "NAME=VALUE", "Set a feature flag.").legacyVariable(),
	}}
	s.running = []Group{
		scheduleFlags(inv), s.Filter, s.Queue, s.Stacks, s.Discovery, planFlags(&inv.Request),
		receiptFlags(&inv.Request.Receipts), reportFlags(inv),
		s.Unit, s.Feature, sourceFlags(&inv.Unit), runFlags(inv), providerFlags(&inv.Unit), s.Backend,
	}
	return s
}

// Running returns a command's own groups, then those of everything that may run Terraform.
func (s *Shared) Running(own ...Group) []Group { return append(own, s.running...) }

// Flag returns one flag of a run by its name, for a command that does not take its whole group.
func (s *Shared) Flag(name string) Flag {
	f, _ := Lookup(s.Running(s.Scope), name)
	return f
}

// Groups with the same title are shown as one.
const (
	globalTitle = "Global flags"
	manyTitle   = "Many units"
	findTitle   = "Finding units"
	moduleTitle = "Features and sources"
	runTitle    = "Running Terraform"
)

func globalFlags(o *invocation.Options) Group {
	return Group{globalTitle, []Flag{
		Text("working-dir", &o.WorkingDir, "DIR", "Work in this folder.").Prefixed(),
		Switch("non-interactive", &o.NonInteractive, "Answer yes to Terragrunt's questions, but not to Terraform's.").
			Prefixed().opposite("TF_INPUT"),
		Text("compat", &o.Compat, "VERSION", "0.67 to behave as that version in any spelling; by default current.").
			OneOf(invocation.LegacyCompat, "current"),
		List("experiment", &o.Experiments, "NAME", "Turn on an experiment.").OneOf(Experiments()...).legacyVariable(),
		Switch("experiment-mode", &o.ExperimentMode, "Turn on every experiment.").legacyVariable(),
		List("strict-control", &o.StrictControls, "NAME", "Refuse one deprecated thing; see 'info strict'.").
			OneOf(ControlNames()...).legacyVariable(),
		Switch("strict-mode", &o.StrictMode, "Refuse everything deprecated.").legacyVariable(),
		Path("profile-cpu", &o.Profiles.CPU, "FILE", "Write Terragrunt's own CPU profile here.").FromShellDir(),
		Path("profile-mem", &o.Profiles.Mem, "FILE", "Write its memory profile here.").FromShellDir(),
		Path("profile-goroutine", &o.Profiles.Goroutine, "FILE", "Write its goroutine profile here.").FromShellDir(),
		Path("profile-dir", &o.Profiles.Dir, "DIR", "Write all three profiles into this folder.").FromShellDir(),
		Inert("no-tips", NoValue),
		Inert("no-tip", ManyValues),
	}}
}

func logFlags(inv *invocation.Invocation) Group {
	l, levels := &inv.Log, []string{"stderr", "stdout", "error", "warn", "info", "debug", "trace"}
	return Group{globalTitle, []Flag{
		Text("log-level", &l.Level, "LEVEL", "stderr, stdout, error, warn, info (default), debug or trace.").
			oneOfOr(levels, "fatal", "panic").anyCase().Prefixed(),
		shorthand("disable-log-formatting", &l.Format, "log-format", "key-value").legacyOnly().Deprecated(legacyLogs),
		shorthand("json-log", &l.Format, "log-format", "json").legacyOnly().Deprecated(legacyLogs),
		Switch("tf-logs-to-json", &l.TerraformAsJSON, "Wrap Terraform's output in JSON records.").
			legacyOnly().Variable("TERRAGRUNT_TF_JSON_LOG").Deprecated(legacyLogs),
		Text("log-format", &l.Format, "FORMAT", "pretty, key-value, json or bare.").
			OneOf("pretty", "key-value", "json", "bare").anyCase().legacyVariable(),
		Text("log-custom-format", &l.CustomFormat, "TEXT", "Lay out log records with placeholders.").legacyVariable(),
		Switch("log-disable", &l.Disabled, "Log nothing.").Prefixed(),
		Switch("log-show-abs-paths", &l.AbsPaths, "Show absolute paths in logs.").Prefixed(),
		Switch("no-color", &inv.TerraformNoColor, "Turn off colours, Terraform's too.").repeatable(),
		Switch("no-color", &l.NoColor, "Turn off Terragrunt's colours only.").legacyOnly().repeatable(),
	}}
}

func unitFlags(inv *invocation.Invocation) Group {
	u := &inv.Unit
	return Group{"The unit", slices.Concat([]Flag{
		Text("config", &inv.Config, "FILE", "Read this file in place of terragrunt.hcl.").Prefixed(),
		program("tf-path", &u.Binary, "Run this OpenTofu or Terraform binary.").Was("tfpath"),
		Path("download-dir", &u.Source.DownloadDir, "DIR", "Keep the cache here, not in .terragrunt-cache.").
			fromShellDirIf(&inv.Legacy).notingRelative(&u.Source.DownloadDir, &u.Source.RelativeDownloadDir).
			Prefixed().Variable("TERRAGRUNT_DOWNLOAD"),
		Switch("inputs-debug", &u.InputsDebug, "Write the inputs to terragrunt-debug.tfvars.json.").Was("debug"),
	}, credentialFlags(u), []Flag{
		Switch("dependency-fetch-output-from-state", &u.State.DirectReads,
			"Read dependencies' outputs from their state, also when the binary is a script.").
			Was("fetch-dependency-output-from-state"),
		Switch("no-dependency-fetch-output-from-state", &u.State.NoDirectReads, "Always ask Terraform for those outputs."),
	})}
}

func credentialFlags(u *load.Settings) []Flag {
	role := &u.Auth.Role
	return []Flag{
		Text("auth-provider-cmd", &u.Auth.Command, "COMMAND", "Get credentials from this command.").Prefixed(),
		Text("iam-assume-role", &role.ARN, "ARN", "Assume this AWS role.").Was("iam-role"),
		seconds("iam-assume-role-duration", &role.Duration, "How long the role's session lasts.").Prefixed(),
		Text("iam-assume-role-session-name", &role.SessionName, "NAME", "Name the role's session.").Prefixed(),
		Text("iam-assume-role-web-identity-token", &role.WebIdentityToken, "TOKEN",
			"Assume the role with this token, or the one in this file.").Was("iam-web-identity-token").legacyVariable(),
	}
}

func sourceFlags(u *load.Settings) Group {
	return Group{moduleTitle, append([]Flag{
		Text("source", &u.Source.Override, "SOURCE", "Take the module from here in place of terraform.source.").Prefixed(),
		Pairs("source-map", &u.Source.Map, "FROM=TO", "Replace one repository wherever a source names it.").Prefixed(),
		Switch("source-update", &u.Source.Update, "Fetch the source afresh; state and plans are kept.").Prefixed(),
	}, OfContentStore()...)}
}

// OfContentStore returns the flags of Terragrunt's store of hashed content, which we do without.
func OfContentStore() []Flag {
	return []Flag{
		Inert("no-cas", NoValue), Inert("cas-clone-depth", OneValue), Inert("cas-offline", NoValue),
		Inert("cas-refresh", NoValue), Inert("cas-probe-ttl", OneValue),
	}
}

func runFlags(inv *invocation.Invocation) Group {
	u := &inv.Unit
	return Group{runTitle, []Flag{
		Switch("no-auto-init", &u.NoAutoInit, "Never run init unasked.").Prefixed().opposite("TERRAGRUNT_AUTO_INIT"),
		Switch("no-auto-retry", &u.NoAutoRetry, "Never retry a failure.").Prefixed().opposite("TERRAGRUNT_AUTO_RETRY"),
		Switch("no-auto-approve", &inv.Request.NoAutoApprove, "Add no -auto-approve in a run over many units.").
			Prefixed().opposite("TERRAGRUNT_AUTO_APPROVE"),
		Switch("no-hooks", &u.NoHooks, "Run no before, after or error hook."),
		Switch("no-dependency-outputs", &u.NoDependencyOutputs, "Read no outputs: use mocks, or leave inputs unset."),
		Switch("tf-forward-stdout", &inv.Log.ForwardStdout, "Pass Terraform's output on with no prefix.").
			Was("forward-tf-stdout"),
		Switch("destroy-dependencies-check", &inv.DestroyDependenciesCheck, "Before a destroy, list the dependents and ask."),
		Switch("allow-shared-state", &u.State.AllowShared, "Go on although two units have one state."),
		Switch(disableCommandValidation, &inv.AnyCommand, "Hand an unknown command to Terraform, as run does.").
			Prefixed().Deprecated(disableCommandValidation),
		Switch("experimental-engine", &u.Engines, "Fail on an engine block, as engines are not supported.").
			legacyVariable().Hide(),
		Switch("no-engine", &inv.NoEngine, "Ignore engine blocks, whatever else is set.").legacyVariable().Hide(),
		Inert("engine-cache-path", OneValue).legacyVariable(),
		Inert("engine-skip-check", NoValue).legacyVariable(),
		Inert("engine-log-level", OneValue).legacyVariable(),
		Inert(noDestroyDependenciesCheck, NoValue).Deprecated(noDestroyDependenciesCheck),
		Inert("use-partial-parse-config-cache", NoValue).Prefixed(),
		Inert("version-manager-file-name", ManyValues),
		Inert("include-module-prefix", NoValue).legacyOnly().Deprecated(legacyLogs),
	}}
}

func providerFlags(u *load.Settings) Group {
	return Group{runTitle, []Flag{
		Switch("fast-providers", &u.Providers.Fast, "Start providers faster, with stored hashes and schemas."),
		Switch("provider-cache", &u.Providers.Shared, "Download each provider once, for all units.").Prefixed(),
		Path("provider-cache-dir", &u.Providers.Dir, "DIR", "Keep the shared providers here.").Prefixed(),
		Switch("no-auto-provider-cache-dir", &u.Providers.NoAuto, "Give OpenTofu no shared provider cache unasked."),
		Inert("provider-cache-hostname", OneValue).Prefixed(),
		Inert("provider-cache-port", OneValue).Prefixed(),
		Inert("provider-cache-token", OneValue).Prefixed(),
		Inert("provider-cache-registry-names", ManyValues).Prefixed(),
	}}
}

func backendFlags(u *load.Settings) Group {
	return Group{"Remote state", []Flag{
		Switch("backend-bootstrap", &u.State.Bootstrap, "Create or update the state's bucket and table when needed."),
		Switch("backend-require-bootstrap", &u.State.RequireExisting, "Fail rather than create a bucket.").
			Was("fail-on-state-bucket-creation"),
		Switch("disable-bucket-update", &u.State.NoUpdate, "Leave an existing bucket's settings alone.").Prefixed(),
	}}
}

func scheduleFlags(inv *invocation.Invocation) Group {
	return Group{manyTitle, []Flag{
		Text("graph-root", &inv.Selection.GraphRoot, "DIR", "Look for dependents here, not in the whole repository.").
			Prefixed(),
		count("parallelism", &inv.Request.Parallelism, "Work on at most N at once.").Prefixed(),
		Switch("fail-fast", &inv.Request.FailFast, "Start no unit once one has failed."),
		Switch("no-work-ahead", &inv.Request.NoWorkAhead, "Start nothing in a unit before its dependencies have ended."),
	}}
}

func queueFlags(s *tree.Selection, r *run.Request) Group {
	return Group{"The queue", []Flag{
		Switch("queue-ignore-errors", &r.IgnoreErrors, "Run a unit although one that it waits for failed.").
			Alias("ignore-dependency-errors").Was("ignore-dependency-errors"),
		Switch("queue-ignore-dag-order", &r.IgnoreOrder, "Let no unit wait for another.").Was("ignore-dependency-order"),
		Switch("queue-include-external", &s.IncludeExternal, "Take dependencies outside the working folder too.").
			Was("include-external-dependencies"),
		Switch(queueExcludeExternal, &s.ExcludeExternal, "Leave those out, without asking.").
			Was("ignore-external-dependencies").Deprecated(queueExcludeExternal),
		List("queue-include-dir", &s.IncludeDirs, "GLOB", "Take only the units in these folders.").Was("include-dir").
			namingUnits(),
		List("queue-exclude-dir", &s.ExcludeDirs, "GLOB", "Leave out the units in these folders.").Was("exclude-dir"),
		Switch(queueStrictInclude, &s.StrictInclude, "Under a legacy command, add no dependencies to the included folders.").
			Was("strict-include").Deprecated(queueStrictInclude),
		Text("queue-excludes-file", &s.ExcludesFile, "FILE", "Read this in place of .terragrunt-excludes.").
			Was("excludes-file"),
		List("queue-include-units-reading", &s.Reading, "FILE", "Take the units that read this file.").legacyVariable().
			namingUnits(),
		List(unitsThatInclude, &s.Reading, "FILE", "Take the units that include this file.").
			Was("modules-that-include").Deprecated(unitsThatInclude).namingUnits(),
	}}
}

func filterFlags(inv *invocation.Invocation) Group {
	s := &inv.Selection
	return Group{"Filters", []Flag{
		List("filter", &s.Queries, "QUERY", "Take what this query selects. On run it implies --all.").namingUnits(),
		Switch("filter-affected", &s.Affected, "Take what differs from the default branch."),
		Switch("filter-allow-destroy", &inv.Request.AllowDestroy, "Destroy the units that a Git range removed."),
		Text("filters-file", &s.FiltersFile, "FILE", "Read queries from this in place of .terragrunt-filters."),
		Switch("no-filters-file", &s.NoFiltersFile, "Read no file of queries."),
		Text("discovery-boundary", &s.Boundary, "DIR", "Let no ... in a query reach outside this folder."),
	}}
}

func planFlags(r *run.Request) Group {
	return Group{"Plans", []Flag{
		Path("out-dir", &r.Plans.OutDir, "DIR", "Save each unit's plan here, and apply it from here.").Prefixed(),
		Path("json-out-dir", &r.Plans.JSONOutDir, "DIR", "Write each unit's plan here as JSON.").Prefixed(),
		Switch("propagate", &r.Plans.Propagate, "Plan each unit with its dependencies' planned outputs."),
		Switch("plan-summary", &r.Plans.Summary, "End a plan with a table of the changes."),
		paths("plan-summary-file", &r.Plans.SummaryFiles, "Write that summary to a .md or .json file."),
		rules("deny", &r.Plans.Deny, "Fail a plan that does this to a resource with such a type or address."),
	}}
}

func receiptFlags(s *receipt.Settings) Group {
	return Group{"Unchanged units", []Flag{
		Switch("skip-unchanged", &s.On, "Start no Terraform in a unit that is as it was last applied."),
		Switch("skip-unchanged-hooks", &s.DespiteHooks, "Let that skip units with hooks too."),
		Duration("receipt-max-age", &s.MaxAge, "Go by no receipt that is older."),
	}}
}

func reportFlags(inv *invocation.Invocation) Group {
	return Group{"Reports", []Flag{
		Switch("summary-disable", &inv.SummaryDisable, "Print no summary after a run."),
		Switch("summary-per-unit", &inv.SummaryPerUnit, "List each unit and its time in the summary."),
		Switch("brief", &inv.Log.Brief, "Hide inits that succeed, and give a unit without changes one line."),
		Path("report-file", &inv.ReportFile, "FILE", "Write each unit's result to this file."),
		Text("report-format", &inv.ReportFormat, "FORMAT", "csv or json; by default the file's extension decides.").
			OneOf("csv", "json"),
		Path("report-schema-file", &inv.ReportSchemaFile, "FILE", "Write the report's JSON Schema to this file."),
		Path("log-dir", &inv.Request.LogDir, "DIR", "Also write each unit's output to DIR/UNIT/COMMAND.log."),
		Switch("by-unit", &inv.Request.ByUnit, "With output --all, print one JSON object keyed by unit."),
	}}
}
