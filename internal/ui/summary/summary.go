// Package summary presents the plans of a run as a table, as JSON and as Markdown. It shows no sensitive value.
package summary

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/util"
)

// formatVersion is that of the JSON summary.
const formatVersion = 1

// Result is how the planning of a unit ended.
type Result string

// The results of a unit. It is Skipped when a dependency failed.
const (
	Changes   Result = "changes"
	NoChanges Result = "no-changes"
	Deferred  Result = "deferred"
	Failed    Result = "failed"
	Skipped   Result = "skipped"
)

// Unit is one unit's part of a summary.
type Unit struct {
	// Path is shown as it is: relative, with forward slashes.
	Path   string
	Result Result
	// Kind is "" without propagation.
	Kind plans.Kind
	// Plan is nil when the unit has none.
	Plan     *plans.Plan
	WaitsFor []plans.Wait
	// Dependencies are the Paths of the units that this one depends on directly.
	Dependencies []string
	// Error is the first one of a unit that has failed, or that of the data source for which it is deferred.
	Error string
	// Denied is what --deny has found in its plan.
	Denied []plans.Resource
	// Behind has the outputs that lie behind an attribute which forces a replacement.
	Behind map[Attribute][]plans.Wait
}

// Attribute is a top-level attribute of a resource.
type Attribute struct{ Address, Name string }

// Dependent is a unit outside the run that uses outputs which the run changes.
type Dependent struct {
	Path string       `json:"path"`
	Uses []plans.Wait `json:"uses"`
	// Filter is a query that would take it in.
	Filter string `json:"filter"`
}

// Move is a unit that a git range has renamed.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Summary describes a run. Its units may come in any order, and are shown in that of their paths.
type Summary struct {
	Units   []Unit
	LeftOut []Dependent
	// LeftRunning has the paths of the units that a git range has removed, and that are not to be destroyed.
	LeftRunning []string
	Moved       []Move
	// IsDrift asks for what differs in each resource, and why.
	IsDrift bool
	// UsesOldOutputs says that the units were planned with their dependencies' present outputs, although --propagate
	// could have given them the planned ones.
	UsesOldOutputs bool
	// Secrets, which may be nil, knows further values to hide. Those of each unit's Plan are hidden in all units anyway.
	Secrets *secret.Redactor
}

// CheckPath refuses a path whose extension names no format that WriteFile knows.
func CheckPath(path string) error {
	if format := extension(path); format != ".md" && format != ".json" {
		return fmt.Errorf("cannot tell the format of the plan summary %s; end its name in .md or .json", path)
	}
	return nil
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// WriteFile writes the summary in the format that the extension names, creating the folder if need be.
func (s Summary) WriteFile(path string) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	if extension(path) == ".md" {
		return util.WriteFile(path, s.Markdown(), 0o644)
	}
	content, err := s.JSON()
	if err != nil {
		return err
	}
	return util.WriteFile(path, content, 0o644)
}

// JSON returns the summary for programs.
func (s Summary) JSON() ([]byte, error) {
	content, err := json.MarshalIndent(s.report(), "", "  ")
	if err != nil {
		return nil, fmt.Errorf("encoding the plan summary: %w", err)
	}
	return append(content, '\n'), nil
}

// report is a summary sorted, counted and masked: what all formats show, in the shape of the JSON one.
type report struct {
	FormatVersion int          `json:"format_version"`
	Rows          []row        `json:"units"`
	Totals        plans.Counts `json:"totals"`
	LeftOut       []Dependent  `json:"left_out,omitempty"`
	LeftRunning   []string     `json:"left_running,omitempty"`
	Moved         []Move       `json:"moved,omitempty"`

	secrets                 *secret.Redactor
	isDrift, usesOldOutputs bool
}

type row struct {
	Path   string     `json:"path"`
	Result Result     `json:"result"`
	Kind   plans.Kind `json:"kind,omitempty"`
	// Counts is nil for a unit without a plan.
	*plans.Counts
	Resources []resource       `json:"resources,omitzero"`
	WaitsFor  []plans.Wait     `json:"waits_for,omitempty"`
	Error     string           `json:"error,omitempty"`
	Denied    []plans.Resource `json:"denied,omitempty"`

	plan         *plans.Plan
	dependencies []string
	// differences are the Resources of a drift, and those that only -refresh-only finds.
	differences []resource
	// causes says why each replaced resource is, by its address in the plan.
	causes map[string]string
	// origins has the addresses in the plan of the replacements that follow from no other change.
	origins map[string]bool
}

type resource struct {
	plans.Resource
	ForcedBy []forcing `json:"forced_by,omitempty"`
	// Attributes and Cause are for drift.
	Attributes []string    `json:"attributes,omitzero"`
	Cause      plans.Cause `json:"cause,omitempty"`

	// why is ForcedBy in words.
	why      string
	isOrigin bool
}

// forcing is an attribute that forces a replacement, with the outputs behind it.
type forcing struct {
	Attribute string       `json:"attribute"`
	Outputs   []plans.Wait `json:"outputs,omitempty"`
}

func (s Summary) report() report {
	r := report{
		FormatVersion: formatVersion, Rows: []row{}, LeftOut: s.LeftOut, LeftRunning: s.LeftRunning, Moved: s.Moved,
		secrets: s.allSecrets(), isDrift: s.IsDrift, usesOldOutputs: s.UsesOldOutputs,
	}
	for _, unit := range s.Units {
		r.add(unit)
	}
	slices.SortStableFunc(r.Rows, func(a, b row) int { return cmp.Compare(a.Path, b.Path) })
	return r
}

func (r *report) add(unit Unit) {
	waits := slices.SortedFunc(slices.Values(unit.WaitsFor), func(a, b plans.Wait) int {
		return cmp.Or(cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Output, b.Output))
	})
	added := row{
		Path: unit.Path, Result: unit.Result, Kind: unit.Kind, WaitsFor: slices.Compact(waits),
		Error: shorten(r.secrets.Quoted(unit.Error)),
		plan:  unit.Plan, dependencies: slices.Compact(slices.Sorted(slices.Values(unit.Dependencies))),
	}
	for _, denied := range unit.Denied {
		denied.Address = plans.ShowAddress(denied.Address, r.secrets)
		added.Denied = append(added.Denied, denied)
	}
	if unit.Plan != nil {
		counts := unit.Plan.Counts()
		added.Counts = &counts
		r.addResources(&added, unit)
		r.Totals.Add += counts.Add
		r.Totals.Change += counts.Change
		r.Totals.Replace += counts.Replace
		r.Totals.Destroy += counts.Destroy
	}
	r.Rows = append(r.Rows, added)
}

func (r *report) addResources(to *row, unit Unit) {
	forcedBy := map[string][]forcing{}
	to.Resources, to.causes, to.origins = []resource{}, map[string]string{}, map[string]bool{}
	for _, replacement := range unit.Plan.Replacements() {
		to.origins[replacement.Address] = replacement.IsDirect
		for _, name := range replacement.Attributes {
			behind := unit.Behind[Attribute{replacement.Address, name}]
			if len(behind) > 0 {
				to.origins[replacement.Address] = false
			}
			forcedBy[replacement.Address] = append(forcedBy[replacement.Address], forcing{name, behind})
		}
		to.causes[replacement.Address] = cmp.Or(forcingText(forcedBy[replacement.Address]), replacement.Reason)
	}
	shown := func(one plans.Resource) resource {
		described := resource{Resource: one}
		if one.Action == plans.Replace {
			described.ForcedBy, described.why = forcedBy[one.Address], to.causes[one.Address]
			described.isOrigin = to.origins[one.Address]
		}
		described.Address = plans.ShowAddress(one.Address, r.secrets)
		return described
	}
	for _, one := range unit.Plan.Resources() {
		to.Resources = append(to.Resources, shown(one))
	}
	if r.isDrift {
		for _, difference := range unit.Plan.Differences() {
			one := shown(difference.Resource)
			one.Attributes, one.Cause = difference.Attributes, difference.Cause
			to.differences = append(to.differences, one)
		}
		copy(to.Resources, to.differences[len(to.differences)-len(to.Resources):])
	}
}
