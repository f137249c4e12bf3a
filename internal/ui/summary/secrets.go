package summary

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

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
// the old one any more. It may share lines with the new one, as keys do, so what tells is that it shows fewer secrets.
func formerSecrets(plan *plans.Plan, secrets *secret.Redactor) []string {
	var former []string
	for _, change := range plan.Changes() {
		before, _ := change.Before.UnmarkDeep()
		after, _ := change.After.UnmarkDeep()
		for path, value := range cty.DeepValues(after) {
			count := secrets.Count(schema.Text(value))
			if count == 0 {
				continue
			}
			if old, err := path.Apply(before); err == nil && secrets.Count(schema.Text(old)) < count {
				former = append(former, schema.Text(old))
			}
		}
		former = append(former, removedSecrets(before, after, secrets)...)
	}
	return former
}

// removedSecrets returns the strings that leave a collection which still has a secret, or that had a secret's name.
func removedSecrets(before, after cty.Value, secrets *secret.Redactor) []string {
	isSecret := func(value cty.Value) bool { return secrets.Count(schema.Text(value)) > 0 }
	var removed []string
	for path, value := range cty.DeepValues(before) {
		if _, err := path.Apply(after); err == nil || len(path) < 2 || schema.Text(value) == "" {
			continue
		}
		rest, err := path[:len(path)-1].Apply(after)
		if err != nil || !rest.IsKnown() || rest.IsNull() || !rest.CanIterateElements() {
			continue
		}
		attribute, _ := path[len(path)-1].(cty.GetAttrStep)
		if secret.IsName(attribute.Name) || slices.ContainsFunc(rest.AsValueSlice(), isSecret) {
			removed = append(removed, schema.Text(value))
		}
	}
	return removed
}
