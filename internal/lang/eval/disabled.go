package eval

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/schema"
)

// A disabled dependency or generate block does without most of its attributes. Whether it is disabled is known only
// once the files are merged, so those attributes are evaluated like any other, and their errors are withdrawn then.

// isOptional reports whether a disabled block may do without the attribute.
func isOptional(blockType, attribute string) bool {
	return blockType == "dependency" && attribute != "enabled" ||
		blockType == "generate" && attribute != "disable" && attribute != "if_disabled"
}

// mayBeDisabled reports whether the expression is the contents of a generate block that sets disable.
func (d *document) mayBeDisabled(expr *expression) bool {
	return slices.ContainsFunc(d.body.blocks["generate"], func(generate *block) bool {
		return generate.attributes["contents"] == expr && generate.attributes["disable"] != nil
	})
}

// isDisabledContents reports whether the expression is the contents of a generate block that has been evaluated, and is
// disabled.
func (f *frame) isDisabledContents(expr *expression) bool {
	return slices.ContainsFunc(f.own.Generate, func(own config.Generate) bool {
		syntax := labelled(f.doc.body.blocks["generate"], own.Name)
		return own.Disable && syntax != nil && syntax.attributes["contents"] == expr
	})
}

// withdrawUnneeded drops the errors of the attributes that disabled blocks do without, and hides those attributes from
// Unknowns. It must not be called while an expression is being evaluated.
func (e *Evaluation) withdrawUnneeded() {
	for _, f := range e.frames {
		// Merging may evaluate more, and so add to the list.
		for i := 0; i < len(f.unknowns); i++ {
			unknown := f.unknowns[i]
			if !unknown.unneeded && isOptional(unknown.Block, unknown.Attribute) && f.group.doesWithout(unknown) {
				f.unknowns[i].unneeded = true
				e.diags = slices.DeleteFunc(e.diags, func(diag *hcl.Diagnostic) bool {
					return slices.Contains(unknown.diags, diag)
				})
			}
		}
	}
}

// doesWithout reports whether, in the group that f is the outermost frame of, the attribute's block is disabled and
// has no use for it.
func (f *frame) doesWithout(unknown Unknown) bool {
	if unknown.Block == "generate" {
		return slices.ContainsFunc(f.grouped(Generate).Generate, func(block config.Generate) bool {
			needsPath := unknown.Attribute == "path" && cmp.Or(block.IfDisabled, "skip") != "skip"
			return block.Name == unknown.Label && block.Disable && !needsPath
		})
	}
	disabled := slices.ContainsFunc(f.grouped(Edges).Dependency, func(block config.Dependency) bool {
		return block.Name == unknown.Label && !block.IsEnabled()
	})
	// The mocks of a disabled block are its outputs.
	return disabled && (unknown.Attribute != "mock_outputs" || !f.usesOutputsOf(unknown.Label))
}

// withoutUnneeded takes the attribute generate, and empties the contents of its disabled blocks where they are unknown.
// That is how a file that was read shows those whose errors it has withdrawn.
func withoutUnneeded(blocks cty.Value) cty.Value {
	if !schema.IsMapping(blocks) || blocks.IsWhollyKnown() {
		return blocks
	}
	byLabel := blocks.AsValueMap()
	for label, block := range byLabel {
		if disable, ok := schema.At(block, []string{"disable"}); !ok || !disable.RawEquals(cty.True) {
			continue
		}
		if contents, ok := schema.At(block, []string{"contents"}); ok && !contents.IsKnown() {
			attributes := block.AsValueMap()
			attributes["contents"] = cty.StringVal("")
			byLabel[label] = cty.ObjectVal(attributes)
		}
	}
	return cty.ObjectVal(byLabel)
}

// checkMocks reports again the withdrawn errors of a dependency's mocks, when its outputs are used after all.
func (d *dependency) checkMocks() error {
	f, before := d.group, len(d.group.diags)
	for _, member := range f.frames {
		for i, unknown := range member.unknowns {
			if member.group == f && unknown.unneeded && unknown.Label == d.Name && unknown.Attribute == "mock_outputs" {
				f.diags, member.unknowns[i].diags = append(f.diags, unknown.diags...), nil
			}
		}
	}
	if len(f.diags) == before {
		return nil
	}
	return f.Err()
}

// withUnknownAttributes takes the value of the frame's blocks of one type, by label, and makes those of their optional
// attributes unknown that have no value. A Config would show them as empty.
func (f *frame) withUnknownAttributes(field *schema.Field, blocks cty.Value) cty.Value {
	for _, merged := range f.mergedFrames() {
		for _, unknown := range merged.unknowns {
			if unknown.Block != field.Name || !isOptional(unknown.Block, unknown.Attribute) {
				continue
			}
			blocks = withUnknownAt(blocks, append(LabelPath(unknown.Label), field.Nested.Field(unknown.Attribute).Key))
		}
	}
	return blocks
}

// withUnknownAt makes unknown what some keys lead to in nested objects, if they lead anywhere.
func withUnknownAt(value cty.Value, keys []string) cty.Value {
	if len(keys) == 0 {
		return cty.DynamicVal
	}
	if !schema.IsMapping(value) || !hasKey(value, keys[0]) {
		return value
	}
	entries := value.AsValueMap()
	entries[keys[0]] = withUnknownAt(entries[keys[0]], keys[1:])
	return cty.ObjectVal(entries)
}
