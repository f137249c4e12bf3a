package commands

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/invocation"
	"github.com/terragrunt/terragrunt/internal/invocation/flags"
	"github.com/terragrunt/terragrunt/internal/tools/pipeline"
)

// jobFlags returns the flags of ci that change what a unit does, and that its job therefore needs too.
func jobFlags(inv *invocation.Invocation) []pipeline.Flag {
	var all []pipeline.Flag
	for _, name := range slices.Sorted(maps.Keys(inv.Unit.Features)) {
		all = append(all, pipeline.Flag{Name: "feature", Value: name + "=" + inv.Unit.Features[name]})
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(inv.Experiments))) {
		all = append(all, pipeline.Flag{Name: "experiment", Value: name})
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(inv.StrictControls))) {
		all = append(all, pipeline.Flag{Name: "strict-control", Value: name})
	}
	if inv.Config != "" {
		all = append(all, pipeline.Flag{Name: "config", Value: inv.Config})
	}
	if inv.Compat != "" {
		all = append(all, pipeline.Flag{Name: "compat", Value: inv.Compat})
	}
	switches := map[string]bool{
		"backend-bootstrap":              inv.Unit.State.Bootstrap,
		"backend-require-bootstrap":      inv.Unit.State.RequireExisting,
		"disable-bucket-update":          inv.Unit.State.NoUpdate,
		"experiment-mode":                inv.ExperimentMode,
		"strict-mode":                    inv.StrictMode,
		"no-stack-generate":              inv.NoStackGenerate,
		"no-stack-validate":              inv.Generation.NoValidate,
		"no-discovery-auth-provider-cmd": inv.Unit.Auth.SkipInDiscovery,
	}
	for _, name := range slices.Sorted(maps.Keys(switches)) {
		if switches[name] {
			all = append(all, pipeline.Flag{Name: name})
		}
	}
	return all
}

// settle refuses a typed flag that the jobs would not obey. Its variable passes, as that may be set for the jobs too,
// or for other commands.
func (o *ciOptions) settle(inv *invocation.Invocation) error {
	format := inv.Args[0]
	o.Flags = jobFlags(inv)
	for _, typed := range inv.Typed {
		if reason := o.whyUnobeyed(inv, format, typed.Name); reason != "" {
			return fmt.Errorf("ci %s cannot take %s: %s", format, flags.Dashed(typed.Name), reason)
		}
	}
	return nil
}

// jobsAndConfig says why jobs do not do what a run over many does under --config.
const jobsAndConfig = "a job runs one unit, which reads a dependency's terragrunt.hcl unless config_path names a file"

// whyUnobeyed says why a format can do nothing with a flag that is set, or returns "".
func (o *ciOptions) whyUnobeyed(inv *invocation.Invocation, format, name string) string {
	isForJobs := slices.ContainsFunc(o.Flags, func(f pipeline.Flag) bool { return f.Name == name })
	switch {
	case name == "queue-ignore-errors" && inv.Request.IgnoreErrors,
		name == "queue-ignore-dag-order" && inv.Request.IgnoreOrder:
		return "a job starts only when those of its dependencies have succeeded; use run --all"
	case name == "filter-allow-destroy" && inv.Request.AllowDestroy:
		return "no job can run a unit that was removed; use run --all"
	case name == "config":
		return jobsAndConfig + "; use run --all"
	case name == "auth-provider-cmd", name == "source-map", strings.HasPrefix(name, "iam-assume-role"):
		return fmt.Sprintf("it is not copied into the jobs; set %s, here and for the jobs", flags.VariableOf(name))
	case name == "workflow" && format != "atlantis":
		return "only Atlantis has such workflows"
	case pipeline.HasCommands(format):
		return ""
	case name == "setup":
		return "its output holds no commands"
	case isForJobs:
		return fmt.Sprintf("its output holds no commands to pass it on; set %s, here and for the jobs",
			flags.VariableOf(name))
	}
	return ""
}
