package eval

import (
	"cmp"
	"maps"
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/base/schema"
)

// Object returns the entries of the configuration object: the shape that render prints, that read_terragrunt_config
// returns, and that an exposed include has.
func Object(cfg *config.Config) map[string]cty.Value {
	entries := configSchema().Entries(reflect.ValueOf(cfg).Elem())
	entries["dependency"] = dependencyEntry(cfg, nil)
	return entries
}

// dependencyEntry returns the dependency blocks by label, with the inputs and outputs that the variable dependency
// gives them. expanded is as for nestElements.
func dependencyEntry(cfg *config.Config, variable map[string]cty.Value, expanded ...string) cty.Value {
	byLabel := make(map[string]cty.Value, len(cfg.Dependency))
	for _, dependency := range cfg.Dependency {
		entries := configSchema().Field("dependency").Nested.Entries(reflect.ValueOf(dependency))
		entries["inputs"], entries["outputs"] = schema.Null(), schema.Null()
		attributes, ok := schema.At(cty.ObjectVal(variable), LabelPath(dependency.Name))
		if ok && !attributes.IsKnown() {
			entries["inputs"], entries["outputs"] = cty.DynamicVal, cty.DynamicVal
		} else if ok {
			maps.Copy(entries, attributes.AsValueMap())
		}
		byLabel[dependency.Name] = cty.ObjectVal(entries)
	}
	return nestElements(byLabel, expanded...)
}

// includeVariable returns as much of the exposed includes as the expression refers to.
func (f *frame) includeVariable(expr *expression) cty.Value {
	byLabel := map[string]cty.Value{}
	for _, included := range f.includes {
		if !included.exposed {
			continue
		}
		entries := map[string]cty.Value{}
		for _, reference := range expr.references {
			rest, ok := included.intoInclude(reference)
			key, named := hclfile.Step(rest, 0)
			if ok && key == "dependency" {
				included.checkNotReplaced(rest[1:], f.located(reference.SourceRange()))
			}
			for _, field := range configSchema().Fields {
				if ok && (!named || field.Key == key) {
					included.show(field, entries)
				}
			}
		}
		if f.hasBareInclude() {
			return cty.ObjectVal(entries)
		}
		byLabel[included.label] = cty.ObjectVal(entries)
	}
	if len(f.includes) < len(f.doc.includes) && f.diags.HasErrors() {
		// An include has failed, and that has been reported.
		return cty.DynamicVal
	}
	return cty.ObjectVal(byLabel)
}

// NoteExposedReads adds to Reads all that the exposed includes read, whether or not the unit refers to it.
func (e *Evaluation) NoteExposedReads() {
	for _, included := range e.top.includes {
		if included.exposed {
			included.merged(All)
		}
	}
}

// checkNotReplaced reports a reference that can reach the outputs of an include's dependency whose label the unit has
// given to another. They are never read, and a try around them must not fall back. rest follows the word dependency.
func (f *frame) checkNotReplaced(rest hcl.Traversal, at hcl.Range) {
	for _, block := range f.merged(Edges).Dependency {
		inBlock, toBlock := follow(rest, block.Name)
		if _, toOutputs := follow(inBlock, "outputs"); toBlock && toOutputs && f.isReplaced(block) {
			f.fail(at, "Replaced dependency", "The unit gives the dependency %s another config_path, so the one of this "+
				"include is not read. Use the unit's own, or give one of the two another label.", Quoted(block.Name))
		}
	}
}

// isReplaced reports whether the unit has given the label of one of the frame's blocks to another dependency.
func (f *frame) isReplaced(block config.Dependency) bool {
	d := cmp.Or(f.group, f).dependencies[block.Name]
	return d != nil && !d.isAt(block.ConfigPath)
}

// hasBareInclude reports whether the file's only include has no label, so that the variable include is that one.
func (f *frame) hasBareInclude() bool { return len(f.includes) == 1 && f.includes[0].label == "" }

// show adds one entry of an exposed include's configuration object to entries.
func (f *frame) show(field *schema.Field, entries map[string]cty.Value) {
	value, ok := f.shown[field.Key]
	// A dependency may have got its outputs since it was last shown.
	if !ok || field.Name == "dependency" {
		value = f.entry(f.merged(partOf(field.Name)), field)
		f.shown[field.Key] = value
	}
	if value.Type() != cty.NilType {
		entries[field.Key] = value
	}
}

// entry returns what another file sees of one field of the frame's merged configuration, or cty.NilVal if nothing.
func (f *frame) entry(cfg *config.Config, field *schema.Field) cty.Value {
	switch owner := reflect.ValueOf(cfg).Elem(); {
	case f.losesUnknowns(partOf(field.Name)):
		return cty.DynamicVal
	case field.Name == "dependency" && len(cfg.Dependency)+len(expandedDependencies(f.mergedFrames())) > 0:
		variable := f.dependencyVariable().AsValueMap()
		for _, block := range cfg.Dependency {
			if f.isReplaced(block) {
				delete(variable, LabelPath(block.Name)[0])
			}
		}
		blocks := dependencyEntry(cfg, variable, expandedDependencies(f.mergedFrames())...)
		return f.withUnknownAttributes(field, blocks)
	case field.Shown(owner):
		return f.withUnknownAttributes(field, field.Value(owner))
	}
	return cty.NilVal
}

// losesUnknowns reports whether the part has an unknown that a Config cannot hold, and would show as empty.
func (f *frame) losesUnknowns(part Parts) bool {
	for _, merged := range f.mergedFrames() {
		for _, unknown := range merged.unknowns {
			if unknown.Part&part != 0 && (unknown.Whole || part != Inputs) && !isOptional(unknown.Block, unknown.Attribute) {
				return true
			}
		}
	}
	return false
}
