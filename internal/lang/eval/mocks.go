package eval

import (
	"fmt"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/lang/funcs"
)

// withMocks returns a dependency's outputs as its block presents them, or null if there are none, and whether any is a
// mock.
func withMocks(block config.Dependency, actual Outputs, applied, allowed bool) (cty.Value, bool, error) {
	depth, err := mockDepth(block)
	mocks := block.MockOutputs
	switch {
	case err != nil && allowed && !mocks.IsNull() && applied:
		// Configurations in use have strategies that do not exist, and get by while there is nothing to merge.
		return cty.NilVal, false, err
	case actual.Pending || !mocks.IsKnown():
		return cty.DynamicVal, false, nil
	case !allowed:
		mocks = cty.NilVal
	}
	if actual.Stack {
		outputs, mocked := withStackMocks(actual, mocks, depth)
		return outputs, mocked, nil
	}
	if !applied {
		return mocks, !mocks.IsNull(), nil
	}
	outputs, mocked := addMissing(cty.ObjectVal(actual.Values), mocks, depth)
	if depth != 0 && !mocks.IsNull() {
		// Terragrunt's merge loses the types, and configurations rely on that, as by indexing a set.
		outputs = schema.Plain(outputs)
	}
	return outputs, mocked, nil
}

// withStackMocks lets the mock under each unit's label stand in for that unit.
func withStackMocks(stack Outputs, mocks cty.Value, depth int) (cty.Value, bool) {
	filled, found, mocked := map[string]cty.Value{}, !stack.hasUnits(), false
	var byLabel map[string]cty.Value
	if schema.IsMapping(mocks) {
		byLabel = mocks.AsValueMap()
	}
	for label, actual := range stack.Values {
		value, usedMock := addMissing(actual, byLabel[label], depth)
		member := stack.Members[label]
		if member.Stack {
			value, usedMock = withStackMocks(member, byLabel[label], depth)
		} else if actual.IsKnown() && actual.LengthInt() == 0 && !member.Applied {
			// An empty state is proof enough for a mock, so a plan that fails changes nothing.
			if isOff, _ := member.hasOnlyNulls(nil, byLabel[label]); !isOff {
				value, usedMock = byLabel[label], !byLabel[label].IsNull()
			}
		}
		found, mocked = found || !value.IsNull() && member.hasUnits(), mocked || usedMock
		if value.IsNull() {
			value = cty.EmptyObjectVal
		}
		filled[label] = value
	}
	if !found {
		return mocks, !mocks.IsNull()
	}
	return cty.ObjectVal(filled), mocked
}

// hasUnits reports whether the outputs are a unit's, or those of a stack with a unit in it. Without one there is
// nothing to apply, and so nothing that a mock could stand in for.
func (o Outputs) hasUnits() bool {
	for label := range o.Values {
		if o.Stack && o.Members[label].hasUnits() {
			return true
		}
	}
	return !o.Stack
}

// mockDepth returns how many levels of keys the mocks may add to real outputs; -1 is any number.
func mockDepth(block config.Dependency) (int, error) {
	if block.MockOutputsMergeStrategy == nil {
		if block.MockOutputsMergeWithState != nil && *block.MockOutputsMergeWithState {
			return 1, nil
		}
		return 0, nil
	}
	switch strategy := *block.MockOutputsMergeStrategy; strategy {
	case "no_merge":
		return 0, nil
	case "shallow":
		return 1, nil
	case "deep_map_only":
		return -1, nil
	default:
		return 0, fmt.Errorf("mock_outputs_merge_strategy_with_state must be no_merge, shallow or deep_map_only, not %q",
			strategy)
	}
}

// addMissing returns the real outputs with the mocks that depth allows added, and whether there are any such.
func addMissing(actual, mocks cty.Value, depth int) (cty.Value, bool) {
	if depth == 0 || !schema.IsMapping(actual) || !schema.IsMapping(mocks) {
		return actual, false
	}
	entries, added := map[string]cty.Value{}, false
	maps.Copy(entries, actual.AsValueMap())
	for key, mock := range mocks.AsValueMap() {
		value, used := mock, true
		if existing, ok := entries[key]; ok {
			value, used = addMissing(existing, mock, depth-1)
		}
		entries[key], added = value, added || used
	}
	if !added {
		return actual, false
	}
	return cty.ObjectVal(entries), true
}

// withoutMissingOutputs fills in, for render, the parts of an expression's value that are unknown because a dependency
// has not been applied. It evaluates the expression again with empty outputs, so that try gives its fallback and merge
// its other arguments.
func withoutMissingOutputs(expr hcl.Expression, scope *hcl.EvalContext, value cty.Value) cty.Value {
	changed := false
	empty := func(path cty.Path, part cty.Value) (cty.Value, error) {
		if part.IsKnown() || len(path) < 2 || !path[len(path)-1:].Equals(cty.GetAttrPath("outputs")) {
			return part, nil
		}
		changed = true
		return cty.EmptyObjectVal, nil
	}
	for _, name := range []string{"dependency", "include"} {
		if variable, ok := scope.Variables[name]; ok && !variable.IsWhollyKnown() {
			scope.Variables[name], _ = cty.Transform(variable, empty) // Only the callback could fail.
		}
	}
	if !changed {
		return value
	}
	without, _ := expr.Value(scope) // What fails here stays unknown.
	return preferKnown(funcs.Unmark(value), funcs.Unmark(without))
}

func preferKnown(value, other cty.Value) cty.Value {
	if !value.IsKnown() {
		return other
	}
	if value.IsWhollyKnown() || !schema.IsMapping(value) || !schema.IsMapping(other) {
		return value
	}
	entries := value.AsValueMap()
	for key, alternative := range other.AsValueMap() {
		if own, ok := entries[key]; ok {
			entries[key] = preferKnown(own, alternative)
		}
	}
	return cty.ObjectVal(entries)
}
