package eval

import (
	"errors"
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/base/schema"
)

// place says where in a file decoding stands.
type place struct {
	stage stage
	part  Parts
	block string
	// only limits a block to these attributes, unless it is nil.
	only []string
}

// decode fills in the given parts of the frame's own configuration.
func (f *frame) decode(parts Parts) {
	if parts&^f.done == 0 {
		return
	}
	if parts&^f.done&Locals != 0 {
		f.own.Locals = f.unmarkEach(f.allLocals())
	}
	own := reflect.ValueOf(&f.own).Elem()
	for _, field := range configSchema().Fields {
		at := place{stage: lateStage, part: partOf(field.Name)}
		if field.Computed || f.done&at.part != 0 {
			continue
		}
		if parts&at.part == 0 {
			at.part, at.only = excerptOf(field.Name)
			if parts&^f.done&at.part == 0 {
				continue
			}
		}
		switch {
		case at.part == Features:
			at.stage = includeStage
		case at.part&Early != 0:
			at.stage = earlyStage
		}
		own.Field(field.Index).SetZero()
		settling := f.settlingFeatures
		f.settlingFeatures = settling || at.part == Features
		f.decodeField(f.doc.body, field, own, at)
		f.settlingFeatures = settling
	}
	f.done |= parts
}

// decodeBlock returns a pointer to the struct that a block stands for.
func (f *frame) decodeBlock(syntax *block, described *schema.Block, at place) reflect.Value {
	defer f.within(syntax)()
	pointer, diags, unknowns := described.New(syntax.label), len(f.diags), len(f.unknowns)
	for _, field := range described.Fields {
		if at.only == nil || slices.Contains(at.only, field.Name) {
			f.decodeField(syntax, field, pointer.Elem(), at)
		}
	}
	if len(f.diags) == diags && len(f.unknowns) == unknowns && !f.doc.diags.HasErrors() {
		f.check(syntax, pointer.Interface())
	}
	return pointer
}

func (f *frame) decodeField(syntax *block, field *schema.Field, owner reflect.Value, at place) {
	target, inner := owner.Field(field.Index), at
	inner.block = field.Name
	for _, nested := range syntax.blocks[field.Name] {
		if f.replacedByAutoinclude(field.Name, nested.label) {
			continue
		}
		for _, element := range f.expand(nested) {
			if pointer := f.decodeBlock(element, field.Nested, inner); target.Kind() == reflect.Slice {
				target.Set(reflect.Append(target, pointer.Elem()))
			} else {
				target.Set(pointer)
			}
		}
	}
	expr := syntax.attributes[field.Name]
	if expr == nil {
		return
	}
	if at.block == "generate" && field.Name == "contents" && owner.Interface().(config.Generate).Disable {
		at.stage = disabledStage
	}
	if at.part == Exclude && f.hasLateLocals() && f.refuseLateLocals(expr) {
		return
	}
	before := len(f.diags)
	value, own := f.attempt(expr, at.stage)
	f.diags, value = append(f.diags, own...), f.unmark(value)
	if at.part == Inputs && len(f.diags) > before {
		value = f.dropReplacedInputs(expr, value, before)
	}
	if field.Name == "config_path" && value.IsNull() {
		return // That is no fault in a block that is disabled, or whose path a deep merge gives.
	}
	if field.Name == "generate" && at.block == "" {
		value = withoutUnneeded(value)
	}
	err := field.Assign(owner, value)
	isUnknown := errors.Is(err, schema.ErrUnknown)
	if err != nil && !isUnknown {
		f.fail(expr.Range(), "Unsuitable value for "+field.Name, "%s.", capitalised(err.Error()))
		own = append(own, f.diags[len(f.diags)-1])
		f.blameElement(expr, own)
	}
	if own != nil && isOptional(at.block, field.Name) {
		// What there is of the value is not fit to be shown.
		target.SetZero()
	} else if !isUnknown {
		return
	}
	if field.Name == "source" && at.part == Terraform {
		at.part |= Source
	}
	f.unknowns = append(f.unknowns, Unknown{
		Part: at.part, Block: at.block, Label: syntax.label, Attribute: field.Name,
		Range: f.located(expr.Range()), Whole: !value.IsKnown(), Uses: f.outputsUsed(expr), diags: own,
	})
}

func (f *frame) replacedByAutoinclude(blockType, label string) bool {
	return blockType == "dependency" && f == f.top && f.auto != nil &&
		labelled(f.auto.doc.body.blocks[blockType], label) != nil
}

// dropReplacedInputs drops the unit's inputs that its autoinclude replaces, and their errors from index first on:
// such an input usually names a value that the stack no longer needs to give.
func (f *frame) dropReplacedInputs(expr *expression, inputs cty.Value, first int) cty.Value {
	literal, ok := expr.Expression.(*hclsyntax.ObjectConsExpr)
	if !ok || f != f.top || f.auto == nil || !schema.IsMapping(inputs) {
		return inputs
	}
	kept := inputs.AsValueMap()
	for _, item := range literal.Items {
		key, diags := item.KeyExpr.Value(nil)
		if diags.HasErrors() || key.Type() != cty.String {
			continue
		}
		if _, replaced := f.auto.own.Inputs[key.AsString()]; replaced {
			delete(kept, key.AsString())
			others := slices.DeleteFunc(f.diags[first:], func(diag *hcl.Diagnostic) bool {
				return diag.Subject != nil && item.ValueExpr.Range().Overlaps(*diag.Subject)
			})
			f.diags = f.diags[:first+len(others)]
		}
	}
	return cty.ObjectVal(kept)
}

func (e *Evaluation) outputsUsed(expr *expression) []OutputPath {
	var paths []OutputPath
	for _, reference := range expr.references {
		if isDependency(reference) {
			path, _ := e.outputPath(hclfile.Steps(reference[1:]))
			paths = append(paths, path)
		}
	}
	return paths
}

// outputPath reads the keys that follow the variable dependency. part is "outputs", "inputs" or "".
func (e *Evaluation) outputPath(keys []string) (path OutputPath, part string) {
	if len(keys) > 1 && slices.Contains(expandedDependencies(e.frames), keys[0]) {
		keys = append([]string{ElementName(keys[0], keys[1])}, keys[2:]...)
	}
	if len(keys) > 0 {
		path.Dependency = keys[0]
	}
	if len(keys) > 1 {
		part, path.Keys = keys[1], keys[2:]
	}
	return path, part
}

// unmark returns a plain value, and reports the parts that sensitive had marked.
func (f *frame) unmark(value cty.Value) cty.Value {
	if !value.ContainsMarked() {
		return value
	}
	plain, marked := value.UnmarkDeepWithPaths()
	for _, part := range marked {
		if secret, err := part.Path.Apply(plain); err == nil && f.loader.settings.Secret != nil {
			f.loader.settings.Secret(secret)
		}
	}
	return plain
}

func (f *frame) unmarkEach(values map[string]cty.Value) map[string]cty.Value {
	if len(values) == 0 {
		return nil
	}
	plain := make(map[string]cty.Value, len(values))
	for name, value := range values {
		plain[name] = f.unmark(value)
	}
	return plain
}
