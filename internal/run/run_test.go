package run

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/terragrunt/terragrunt/internal/stack/tree"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/plans/planstest"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/ui/report"
	"github.com/terragrunt/terragrunt/internal/ui/summary"
	"github.com/terragrunt/terragrunt/internal/unit/load"
)

func TestCommandFor(t *testing.T) {
	top := t.TempDir()
	for _, c := range []struct {
		typed, outDir, want          string
		many, removed, noAutoApprove bool
	}{
		{typed: "apply", want: "apply"},
		{typed: "apply", many: true, want: "apply -input=false -auto-approve"},
		{typed: "apply", many: true, noAutoApprove: true, want: "apply -input=false"},
		{typed: "apply -input -auto-approve=false", many: true, want: "apply -input -auto-approve=false"},
		{typed: "destroy", many: true, want: "destroy -auto-approve"},
		{typed: "output", many: true, outDir: "saved", want: "output"},
		{typed: "plan", outDir: "new", want: "plan -out=/new/app/tfplan.tfplan"},
		{typed: "plan -out=own", outDir: "new", want: "plan -out=own"},
		{typed: "show", many: true, outDir: "new", want: "show /new/app/tfplan.tfplan"},
		{typed: "apply", many: true, outDir: "saved", want: "apply -input=false -auto-approve /saved/app/tfplan.tfplan"},
		{typed: "apply own", outDir: "saved", want: "apply own"},
		{typed: "apply", outDir: "saved", want: "apply"},
		{typed: "plan", many: true, removed: true, want: "plan -input=false -destroy"},
		{typed: "apply own", many: true, removed: true, want: "apply -input=false -auto-approve own"},
	} {
		request := Request{Args: strings.Fields(c.typed), NoAutoApprove: c.noAutoApprove}
		if c.outDir != "" {
			request.Plans.OutDir = filepath.Join(top, c.outDir)
		}
		r := newRun(NewSession(load.Process{Log: log.Discard()}, load.Settings{}, top), &tree.Queue{Many: c.many}, request)
		node := &tree.Node{Ref: load.Ref{Dir: filepath.Join(top, "app")}, Base: top, Removed: c.removed}
		got := strings.Join(r.jobs.commandFor(node).Words(), " ")
		assert.Equal(t, c.want, filepath.ToSlash(strings.ReplaceAll(got, top, "")), "%+v", c)
	}
}

func TestWorse(t *testing.T) {
	for codes, want := range map[[2]int]int{
		{0, 0}: 0, {0, 2}: 2, {2, 0}: 2, {2, 2}: 2, {2, 1}: 1, {1, 2}: 1, {1, 0}: 1, {2, 7}: 7, {7, 1}: 7,
	} {
		assert.Equal(t, want, worse(codes[0], codes[1]), "%v", codes)
	}
}

func TestPlanResult(t *testing.T) {
	unchanged := summary.Unit{Plan: planstest.Parse(t, `{"format_version": "1.2", "planned_values": {}}`)}
	changed := summary.Unit{Plan: planstest.Parse(t, `{"format_version": "1.2", "resource_changes": [
		{"address": "a.b", "mode": "managed", "change": {"actions": ["create"]}}]}`)}
	deferred, succeeded := summary.Unit{Kind: plans.Deferred}, report.Row{Result: report.Succeeded}
	for _, c := range []struct {
		row     report.Row
		planned summary.Unit
		want    summary.Result
	}{
		{succeeded, unchanged, summary.NoChanges},
		{succeeded, summary.Unit{}, summary.NoChanges},
		{succeeded, changed, summary.Changes},
		{succeeded, deferred, summary.Deferred},
		{report.Row{Result: report.EarlyExit}, summary.Unit{}, summary.Skipped},
		{report.Row{Result: report.Failed}, deferred, summary.Failed},
		{report.Row{Result: report.Succeeded, Reason: report.ErrorIgnored}, unchanged, summary.Failed},
	} {
		assert.Equal(t, c.want, planResult(c.row, c.planned), "%+v", c)
	}
}
