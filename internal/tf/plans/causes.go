package plans

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/schema"
)

// Replacement says why a resource is replaced.
type Replacement struct {
	Address string
	// Module is the key of its module, and Resource its type and name, both without the keys of instances.
	Module, Resource string
	// Attributes force it. Each is a top-level name, since a key further in may be a secret.
	Attributes []string
	// Reason is Terraform's other reason, in words, or "".
	Reason string
	// IsDirect says that it is asked for, or forced by new values that are all known. Others may follow from it.
	IsDirect bool
}

// Replacements returns why each resource is replaced, in Terraform's order.
func (p *Plan) Replacements() []Replacement {
	reasons := map[tfjson.ActionReason]string{
		"replace_because_tainted": "it is tainted", "replace_by_request": "-replace asks for it",
		"replace_by_triggers": "replace_triggered_by",
	}
	var replacements []Replacement
	for _, c := range p.changes {
		if c.action != Replace {
			continue
		}
		names, is := forcing(c.Change), attributesIn(after(c.Change))
		isUnknown := func(name string) bool { return !is[name].IsWhollyKnown() }
		replacements = append(replacements, Replacement{
			Address: c.Address, Module: moduleKey(c.ModuleAddress), Resource: c.Type + "." + c.Name,
			Attributes: names, Reason: reasons[c.ActionReason],
			IsDirect: c.ActionReason != "replace_by_triggers" && !slices.ContainsFunc(names, isUnknown),
		})
	}
	return replacements
}

// moduleKey turns module.a["x"].module.b into a.b.
func moduleKey(address string) string {
	return strings.TrimPrefix(strings.ReplaceAll("."+withoutKeys(address), ".module.", "."), ".")
}

func forcing(change *tfjson.Change) []string {
	var names []string
	for _, path := range change.ReplacePaths {
		if steps, _ := path.([]any); len(steps) > 0 {
			names = append(names, fmt.Sprint(steps[0]))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Cause says why infrastructure differs from its code.
type Cause string

// The causes.
const (
	// Outside is a change that was made without Terraform.
	Outside Cause = "outside"
	// Code is code that has not been applied.
	Code Cause = "code"
)

// Difference is a resource that differs from its code.
type Difference struct {
	Resource
	// Attributes are the top-level ones that differ. There are none for a resource that is created or deleted.
	Attributes []string
	Cause      Cause
}

// Differences returns a difference for each of Resources, in that order. Under -refresh-only, which acts on nothing,
// they are the changes that were made outside.
func (p *Plan) Differences() []Difference {
	var differences []Difference
	drifted := map[string]*tfjson.Change{}
	for _, entry := range p.raw.ResourceDrift {
		if entry == nil || entry.Change == nil || !isManaged(entry.Mode) {
			continue
		}
		drifted[entry.Address] = entry.Change
		if p.refreshOnly {
			resource := Resource{entry.Address, actionOf(entry.Change.Actions)}
			differences = append(differences, Difference{resource, changedAttributes(entry.Change), Outside})
		}
	}
	for _, c := range p.changes {
		if c.action == noOp {
			continue
		}
		one := Difference{Resource{c.Address, c.action}, changedAttributes(c.Change), Code}
		if drift := drifted[c.Address]; drift != nil && (drift.Actions.Delete() || undoes(c.Change, drift)) {
			one.Cause = Outside
		}
		differences = append(differences, one)
	}
	for _, invocation := range p.raw.ActionInvocations {
		differences = append(differences, Difference{Resource{invocation.Address, Invoke}, []string{}, Code})
	}
	return differences
}

// undoes reports whether a planned change touches what has drifted. A provider that only reads an unset attribute back
// as an empty one has seen no change.
func undoes(planned, drift *tfjson.Change) bool {
	was, is := attributesIn(before(drift)), attributesIn(after(drift))
	return slices.ContainsFunc(changedAttributes(planned), func(name string) bool {
		return Digest(was[name]) != Digest(is[name]) && (!isBlank(was[name]) || !isBlank(is[name]))
	})
}

func isBlank(value cty.Value) bool {
	return value.IsNull() || value.RawEquals(cty.StringVal("")) || value.CanIterateElements() && value.LengthInt() == 0
}

// changedAttributes returns, sorted, the attributes of an existing resource that get a known value, or that force a
// replacement. Those that only become unknown are mostly computed, and count if there are no others.
func changedAttributes(change *tfjson.Change) []string {
	was, is := attributesIn(before(change)), attributesIn(after(change))
	known, unknown := append([]string{}, forcing(change)...), []string{}
	for _, name := range slices.Sorted(maps.Keys(is)) {
		switch {
		case was == nil || Digest(was[name]) == Digest(is[name]):
		case !is[name].IsKnown():
			unknown = append(unknown, name)
		case !isBlank(was[name]) || !isBlank(is[name]):
			known = append(known, name)
		}
	}
	if len(known) == 0 {
		return unknown
	}
	return slices.Compact(slices.Sorted(slices.Values(known)))
}

func attributesIn(marked cty.Value) map[string]cty.Value {
	if value, _ := marked.UnmarkDeep(); schema.IsMapping(value) {
		return value.AsValueMap()
	}
	return nil
}
