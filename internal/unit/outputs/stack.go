package outputs

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// stackOutputs returns the outputs of a stack's units, one level down for each label and key.
func (r *Reader) stackOutputs(ctx context.Context, dependent *load.Unit, file string) (eval.Outputs, error) {
	stack, err := r.Session.Stack(ctx, load.RefOf(file), dependent.Purpose)
	if err != nil {
		return eval.Outputs{}, err
	}
	if err := r.checkNested(stack, filepath.Dir(file)); err != nil {
		return eval.Outputs{}, err
	}
	units, err := r.outputsOfKind(ctx, dependent, stack, "unit")
	if err != nil {
		return eval.Outputs{}, err
	}
	stacks, err := r.outputsOfKind(ctx, dependent, stack, "stack")
	if err != nil {
		return eval.Outputs{}, err
	}
	for _, label := range slices.Sorted(maps.Keys(stacks)) {
		switch unit, taken := units[label]; {
		case hasAny(unit) && hasAny(stacks[label]):
			return eval.Outputs{}, fmt.Errorf("a unit and a stack have the label %q, and both have outputs; rename one", label)
		case !taken || hasAny(stacks[label]):
			units[label] = stacks[label]
		}
	}
	return grouped(units), nil
}

// checkNested refuses a nested stack whose file is no longer that of its local template, as after a pull. The outputs
// would lack the units that have been added.
func (r *Reader) checkNested(stack eval.Stack, dir string) error {
	for _, member := range stack.Members {
		if !member.IsStack || member.FromOrigin {
			continue
		}
		template := util.Abs(dir, source.Remap(member.Source, r.Session.Settings.Source.Map, dir))
		wanted, templateErr := fsread.File(filepath.Join(template, eval.StackFile))
		if have, err := fsread.File(member.File()); templateErr == nil && err == nil && !bytes.Equal(have, wanted) {
			return fmt.Errorf("%s: the template of stack %s has changed since %s was generated; run `terragrunt stack "+
				"generate`", member.At, eval.Quoted(member.Label), member.Dir)
		}
	}
	return nil
}

// outputsOfKind returns the outputs of a stack file's unit or stack blocks, by label.
func (r *Reader) outputsOfKind(
	ctx context.Context, dependent *load.Unit, stack eval.Stack, kind string,
) (map[string]eval.Outputs, error) {
	byLabel, byKey := map[string]eval.Outputs{}, map[string]map[string]eval.Outputs{}
	for _, label := range stack.Expanded[kind] {
		byKey[label] = map[string]eval.Outputs{}
	}
	for _, member := range stack.Members {
		if member.Kind() != kind || member.File() == dependent.File {
			continue
		}
		if !util.IsFile(member.File()) {
			if member.IsStack && member.NoValidation {
				continue
			}
			return nil, NotGeneratedError(member)
		}
		outputs, err := r.OutputsFor(ctx, dependent, member.File())
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", kind, eval.Quoted(member.Label), err)
		}
		if path := eval.LabelPath(member.Label); len(path) > 1 && byKey[path[0]] != nil {
			byKey[path[0]][path[1]] = outputs
		} else {
			byLabel[member.Label] = outputs
		}
	}
	for label, elements := range byKey {
		byLabel[label] = grouped(elements)
	}
	return byLabel, nil
}

// grouped returns the outputs of a stack, or of an expanded block, that has these members.
func grouped(members map[string]eval.Outputs) eval.Outputs {
	group := eval.Outputs{Values: make(map[string]cty.Value, len(members)), Members: members, Stack: true}
	for name, member := range members {
		group.Planned = group.Planned || member.Planned
		group.Values[name] = cty.ObjectVal(member.Values)
		if member.Pending {
			group.Values[name] = cty.DynamicVal
		}
	}
	return group
}

func hasAny(outputs eval.Outputs) bool {
	if outputs.Stack {
		return slices.ContainsFunc(slices.Collect(maps.Values(outputs.Members)), hasAny)
	}
	return len(outputs.Values) > 0 || outputs.Pending
}

// NotGeneratedError is the error for a member of a stack that is not on disk.
func NotGeneratedError(member *eval.Member) error {
	return fmt.Errorf("%s: %s %s has not been generated in %s; run `terragrunt stack generate`",
		member.At, member.Kind(), eval.Quoted(member.Label), member.Dir)
}
