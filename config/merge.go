package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/schema"
)

// Strategy is an include's merge_strategy.
type Strategy string

// The strategies.
const (
	Shallow Strategy = "shallow"
	Deep    Strategy = "deep"
	NoMerge Strategy = "no_merge"
)

// Merge returns child laid over the parent that it includes. It changes neither, and for NoMerge returns child itself.
// It fails when a shallow merge meets a generate label in both; the result is usable even then.
func Merge(parent, child *Config, strategy Strategy) (*Config, error) {
	if strategy == NoMerge {
		return child, nil
	}
	if strategy != Shallow && strategy != Deep {
		return child, fmt.Errorf("there is no merge strategy %q", strategy)
	}
	merged := overlay(parent, child)
	merged.Locals, merged.Skip = child.Locals, child.Skip
	merged.Terraform = combine(parent.Terraform, child.Terraform, mergeTerraform)
	merged.Dependencies = combine(parent.Dependencies, child.Dependencies, mergePaths)
	merged.Generate = byLabel(parent.Generate, child.Generate, generateName, nil)
	if strategy == Deep {
		merged.Inputs = byKey(parent.Inputs, child.Inputs, deepValue)
		merged.Dependency = byLabel(parent.Dependency, child.Dependency, dependencyName, mergeDependency)
		merged.Feature = byLabel(parent.Feature, child.Feature, featureName, mergeFeature)
		merged.Errors = combine(parent.Errors, child.Errors, mergeErrors)
		merged.Engine = combine(parent.Engine, child.Engine, mergeEngine)
		merged.RetryableErrors = concat(parent.RetryableErrors, child.RetryableErrors)
		return merged, nil
	}
	merged.Inputs = byKey(parent.Inputs, child.Inputs, nil)
	merged.Dependency = byLabel(parent.Dependency, child.Dependency, dependencyName, nil)
	merged.Feature = byLabel(parent.Feature, child.Feature, featureName, nil)
	for _, own := range child.Generate {
		if slices.ContainsFunc(parent.Generate, func(g Generate) bool { return g.Name == own.Name }) {
			return merged, fmt.Errorf(`both files have generate %q; rename one, `+
				`or set merge_strategy = "deep" to replace the included one`, own.Name)
		}
	}
	return merged, nil
}

// overlay returns a copy of the struct child with the parent's value in each field that it leaves unset. That is
// the rule for every setting that has no other.
func overlay[T any](parent, child *T) *T {
	merged := new(*child)
	inherited, own := reflect.ValueOf(parent).Elem(), reflect.ValueOf(merged).Elem()
	for i := range own.NumField() {
		if value := inherited.Field(i); !value.IsZero() && own.Field(i).IsZero() {
			own.Field(i).Set(value)
		}
	}
	return merged
}

func generateName(g Generate) string        { return g.Name }
func dependencyName(d Dependency) string    { return d.Name }
func hookName(h Hook) string                { return h.Name }
func errorHookName(h ErrorHook) string      { return h.Name }
func argumentsName(e ExtraArguments) string { return e.Name }
func retryName(r Retry) string              { return r.Name }
func ignoreName(i Ignore) string            { return i.Name }
func featureName(f Feature) string          { return f.Name }

func mergeTerraform(parent, child Terraform) Terraform {
	merged := *overlay(&parent, &child)
	merged.IncludeInCopy = concat(child.IncludeInCopy, parent.IncludeInCopy)
	merged.ExcludeFromCopy = concat(child.ExcludeFromCopy, parent.ExcludeFromCopy)
	merged.ExtraArguments = byLabel(parent.ExtraArguments, child.ExtraArguments, argumentsName, nil)
	merged.BeforeHooks = byLabel(parent.BeforeHooks, child.BeforeHooks, hookName, nil)
	merged.AfterHooks = byLabel(parent.AfterHooks, child.AfterHooks, hookName, nil)
	merged.ErrorHooks = byLabel(parent.ErrorHooks, child.ErrorHooks, errorHookName, nil)
	return merged
}

func mergePaths(parent, child Dependencies) Dependencies {
	paths := slices.Clone(parent.Paths)
	for _, path := range child.Paths {
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return Dependencies{Paths: paths}
}

func mergeDependency(parent, child Dependency) Dependency {
	merged := *overlay(&parent, &child)
	merged.MockOutputs = parent.MockOutputs
	if !child.MockOutputs.IsNull() {
		merged.MockOutputs = deepValue(parent.MockOutputs, child.MockOutputs)
		if !parent.MockOutputs.IsNull() {
			// As in Terragrunt, a merge loses the types.
			merged.MockOutputs = schema.Plain(merged.MockOutputs)
		}
	}
	merged.MockOutputsAllowedCommands = concat(parent.MockOutputsAllowedCommands, child.MockOutputsAllowedCommands)
	return merged
}

func mergeFeature(parent, child Feature) Feature {
	if schema.IsMapping(parent.Default) {
		child.Default = deepValue(parent.Default, child.Default)
	}
	return child
}

func mergeErrors(parent, child Errors) Errors {
	union := func(a, b []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(concat(a, b))))
	}
	return Errors{
		Retry: byLabel(parent.Retry, child.Retry, retryName, func(parent, child Retry) Retry {
			return Retry{
				Name:             child.Name,
				RetryableErrors:  union(parent.RetryableErrors, child.RetryableErrors),
				MaxAttempts:      cmp.Or(max(child.MaxAttempts, 0), parent.MaxAttempts),
				SleepIntervalSec: cmp.Or(max(child.SleepIntervalSec, 0), parent.SleepIntervalSec),
			}
		}),
		Ignore: byLabel(parent.Ignore, child.Ignore, ignoreName, func(parent, child Ignore) Ignore {
			return Ignore{
				Name:            child.Name,
				IgnorableErrors: union(parent.IgnorableErrors, child.IgnorableErrors),
				Message:         cmp.Or(child.Message, parent.Message),
				Signals:         byKey(parent.Signals, child.Signals, nil),
			}
		}),
	}
}

func mergeEngine(parent, child Engine) Engine {
	if child.Meta.IsNull() {
		child.Meta = parent.Meta
	}
	return *overlay(&parent, &child)
}

// deepValue joins two mappings by key and two sequences end to end; otherwise the child wins.
func deepValue(parent, child cty.Value) cty.Value {
	switch {
	case schema.IsMapping(parent) && schema.IsMapping(child):
		return cty.ObjectVal(byKey(parent.AsValueMap(), child.AsValueMap(), deepValue))
	case schema.IsSequence(parent) && schema.IsSequence(child):
		if !parent.Length().IsKnown() || !child.Length().IsKnown() {
			return cty.DynamicVal
		}
		return cty.TupleVal(concat(parent.AsValueSlice(), child.AsValueSlice()))
	case !parent.IsKnown() && (schema.IsMapping(child) || schema.IsSequence(child)):
		// The parent may yet turn out to be something that the child adds to.
		return cty.DynamicVal
	}
	return child
}

// combine merges two optional blocks.
func combine[T any](parent, child *T, merge func(parent, child T) T) *T {
	if parent == nil || child == nil {
		return cmp.Or(child, parent)
	}
	return new(merge(*parent, *child))
}

// byLabel puts each of the child's blocks in the place of the parent's with that label, or else at the end.
// A nil merge means that the child's replaces the parent's whole.
func byLabel[T any](parent, child []T, label func(T) string, merge func(parent, child T) T) []T {
	merged := slices.Grow(slices.Clone(parent), len(child))
	for _, block := range child {
		i := slices.IndexFunc(merged, func(other T) bool { return label(other) == label(block) })
		switch {
		case i < 0:
			merged = append(merged, block)
		case merge == nil:
			merged[i] = block
		default:
			merged[i] = merge(merged[i], block)
		}
	}
	return merged
}

// byKey is byLabel for maps.
func byKey(parent, child map[string]cty.Value, merge func(parent, child cty.Value) cty.Value) map[string]cty.Value {
	if parent == nil {
		return child
	}
	merged := maps.Clone(parent)
	for key, value := range child {
		if inherited, ok := parent[key]; ok && merge != nil {
			value = merge(inherited, value)
		}
		merged[key] = value
	}
	return merged
}

// concat joins two optional lists. The result is nil only if both are.
func concat[T any](first, second []T) []T {
	if first == nil {
		return second
	}
	return append(slices.Clip(first), second...)
}
