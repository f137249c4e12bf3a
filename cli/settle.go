package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/invocation"
	"github.com/terragrunt/terragrunt/internal/invocation/commands"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
)

// settle adds what one shared flag implies for another.
func settle(inv *invocation.Invocation) {
	if inv.Strict("deprecated-configs") {
		inv.StrictControls = append(inv.StrictControls, "require-explicit-bootstrap", "skip-dependencies-inputs")
	}
	if inv.Log.Level == "fatal" || inv.Log.Level == "panic" {
		// These levels are how 0.67 turns the logs off.
		inv.Log.Level, inv.Log.Disabled = "error", true
	}
	if inv.Log.Format != "" && !inv.WasTyped("log-custom-format") {
		// Terratest sets both variables, and reads the named format.
		inv.Log.CustomFormat = ""
	}
	inv.Log.NoColor = inv.Log.NoColor || inv.TerraformNoColor || inv.Env["NO_COLOR"] != ""
	inv.Unit.Engines = !inv.NoEngine && (inv.Unit.Engines || inv.Experiment("iac-engine"))
	inv.Unit.State.DirectReads = inv.Unit.State.DirectReads || inv.Experiment("dependency-fetch-output-from-state")
	inv.Unit.State.OptedIn = inv.Experiment("azure-backend")
	inv.Unit.FollowLinks = inv.Experiment("symlinks")
	inv.Selection.IncludeExternal = inv.Selection.IncludeExternal && !inv.Selection.ExcludeExternal
	inv.Request.Plans.Summary = inv.Request.Plans.Summary || inv.Request.Plans.Propagate || len(inv.Request.Plans.Deny) > 0
	if inv.ReportFile != "" && inv.ReportFormat == "" {
		inv.ReportFormat = "csv"
		if filepath.Ext(inv.ReportFile) == ".json" {
			inv.ReportFormat = "json"
		}
	}
}

// checkUsage refuses shared flags that make no sense together, or with the command.
func checkUsage(inv *invocation.Invocation, command commands.Command) error {
	var terraform tfargs.Command
	if command.RunsTerraform() {
		terraform = tfargs.Parse(inv.Args)
	} else if command.Forwarding == commands.ForwardsPlanFlags {
		terraform = tfargs.Parse([]string{"plan"}).With(inv.Args...)
	}
	switch {
	case inv.All && inv.Selection.Graph:
		return errors.New("--graph cannot go with --all, nor with --filter, which implies it")
	case inv.Many() && terraform.IsForOneState():
		return fmt.Errorf("%s cannot run in many units at once; run it in the unit's folder, "+
			"without --all, --graph or --filter", terraform.Name)
	case inv.Request.Plans.Propagate && terraform.Destroys(inv.Env):
		return errors.New("--propagate cannot go with destroy or -destroy")
	case len(inv.Request.Plans.Deny) > 0 && (terraform.Name == "apply" || terraform.Name == "destroy") &&
		!inv.AppliesInRounds() && !deniesOnlyInPlans(inv, terraform):
		return fmt.Errorf("--deny and TG_DENY are for plans, and this %s would not heed them; give them to the plan, or "+
			"use apply --all --propagate", terraform.Name)
	case inv.Request.ByUnit && (!inv.Many() || terraform.Name != "output"):
		return errors.New("--by-unit is for 'output --all'")
	}
	for _, file := range inv.Request.Plans.SummaryFiles {
		if ext := filepath.Ext(file); ext != ".md" && ext != ".json" {
			return fmt.Errorf("--plan-summary-file: %q must end in .md or .json", file)
		}
	}
	return nil
}

// deniesOnlyInPlans reports whether the rules are just those of TG_DENY, as it is set for a whole pipeline, while the
// command applies only saved plans. Those were checked when they were made.
func deniesOnlyInPlans(inv *invocation.Invocation, terraform tfargs.Command) bool {
	appliesSaved := len(terraform.Operands()) > 0 || inv.Request.Plans.OutDir != ""
	isTyped := func(rule plans.Rule) bool { return !slices.Contains(strings.Fields(inv.Env["TG_DENY"]), rule.String()) }
	return terraform.Name == "apply" && appliesSaved && !slices.ContainsFunc(inv.Request.Plans.Deny, isTyped)
}
