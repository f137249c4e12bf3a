package summary

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
)

// This file collects the secrets that a summary hides.

// allSecrets returns a redactor for Secrets, for those of every plan, and for the values that these replace.
func (s Summary) allSecrets() *secret.Redactor {
	planned := slices.DeleteFunc(slices.Clone(s.Units), func(unit Unit) bool { return unit.Plan == nil })
	secrets := s.Secrets.With()
	for _, unit := range planned {
		secrets.Add(unit.Plan.Secrets()...)
	}
	var former []string
	for _, unit := range planned {
		former = append(former, formerSecrets(unit.Plan, secrets)...)
	}
	secrets.AddWhole(former...)
	return secrets
}

// formerSecrets returns the values that a secret replaces. Once the unit that owns it has been applied, nothing marks
// the old one any more. It may share lines with the new one, as keys do, so what tells is that it shows fewer secrets,
// or that the new one is secret as a whole.
func formerSecrets(plan *plans.Plan, secrets *secret.Redactor) []string {
	var former []string
	for _, change := range plan.Changes() {
		before, _ := change.Before.UnmarkDeep()
		after, _ := change.After.UnmarkDeep()
		for path, value := range cty.DeepValues(after) {
			now := textOrNumber(value)
			count := secrets.Count(now)
			if count == 0 {
				continue
			}
			old, err := path.Apply(before)
			if err != nil {
				continue
			}
			if was := textOrNumber(old); secrets.Count(was) < count || secrets.Value(now) == secret.Sensitive {
				former = append(former, was)
			}
		}
		if change.IsOutput {
			// An output's value is like one attribute of a resource.
			before, after = cty.TupleVal([]cty.Value{before}), cty.TupleVal([]cty.Value{after})
		}
		former = append(former, removedSecrets(before, after, secrets)...)
	}
	return former
}

// textOrNumber returns a string or a number as it is shown, and "" for any other value.
func textOrNumber(value cty.Value) string {
	if value.Type() == cty.Number && value.IsKnown() && !value.IsNull() {
		return schema.PrimitiveText(value)
	}
	return schema.Text(value)
}

// removedSecrets returns the strings that are removed or become null, if they had a secret's name, or if the collection
// that they leave has a secret in a like place. It looks into strings of JSON too.
func removedSecrets(before, after cty.Value, secrets *secret.Redactor) []string {
	var removed []string
	// hasSecret has the answer for each collection and place in its elements.
	hasSecret := map[string]bool{}
	for path, value := range cty.DeepValues(before) {
		text := schema.Text(value)
		if text == "" {
			continue
		}
		rest, gone := deepest(after, path)
		if len(gone) == 0 {
			if now := schema.Text(rest); now != text {
				removed = append(removed, removedSecrets(fromJSON(text), fromJSON(now), secrets)...)
			}
			continue
		}
		hasSecretThere := func(sibling cty.Value) bool {
			there, missing := deepest(sibling, gone[1:])
			return len(missing) == 0 && secrets.Count(schema.Text(there)) > 0
		}
		// A resource that goes as a whole, or one of its own attributes, leaves no collection.
		if !rest.IsKnown() || rest.IsNull() || !rest.CanIterateElements() || len(gone) == len(path) {
			continue
		}
		place := fmt.Sprintf("%#v %#v", path[:len(path)-len(gone)], gone[1:])
		if _, known := hasSecret[place]; !known {
			hasSecret[place] = slices.ContainsFunc(rest.AsValueSlice(), hasSecretThere)
		}
		if hasSecret[place] || secret.IsName(lastName(path)) {
			removed = append(removed, text)
		}
	}
	return removed
}

// deepest follows a path as far as it leads to values that are not null, and returns the last and the rest of the path.
func deepest(value cty.Value, path cty.Path) (cty.Value, cty.Path) {
	for i, step := range path {
		next, err := step.Apply(value)
		if err != nil || next.IsNull() {
			return value, path[i:]
		}
		value = next
	}
	return value, nil
}

func lastName(path cty.Path) string {
	attribute, _ := path[len(path)-1].(cty.GetAttrStep)
	return attribute.Name
}

// fromJSON returns the collection that a text encodes, as the only element of a tuple, or else an empty tuple.
func fromJSON(text string) cty.Value {
	var decoded ctyjson.SimpleJSONValue
	if decoded.UnmarshalJSON([]byte(text)) != nil || !decoded.CanIterateElements() {
		return cty.EmptyTupleVal
	}
	return cty.TupleVal([]cty.Value{decoded.Value})
}
