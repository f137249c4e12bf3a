package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/util"
)

// Resolved is the outputs that one dependency block was given.
type Resolved struct {
	// Name is the block's label. For a block in a file that is read, it has that file's path from the unit in front.
	Name string
	// Path is the dependency's configuration file.
	Path string
	// Outputs is null when there are none.
	Outputs cty.Value
	// Mocked means that Outputs holds at least one mock.
	Mocked bool
}

// NoOutputsError says that a dependency has no outputs, and no mocks that the command may use.
type NoOutputsError struct {
	Name, Path, Command string
	At                  hcl.Range
	// HasResources says that the dependency's state manages something, which rules mocks out.
	HasMocks, HasResources bool
}

func (e *NoOutputsError) Error() string {
	advice := "or give it mock_outputs"
	if e.HasResources {
		advice = "or destroy it; its state has resources, so no mocks stand in for it"
	} else if e.HasMocks {
		advice = fmt.Sprintf("or add %q to mock_outputs_allowed_terraform_commands", e.Command)
	}
	// Wrapper scripts tell this failure from others by its last words.
	return fmt.Sprintf("%s:%d: dependency %s (%s) has no outputs: apply it first, %s (detected no outputs)",
		e.At.Filename, e.At.Start.Line, Quoted(e.Name), e.Path, advice)
}

// dependency is an enabled or disabled dependency block of an evaluation that has been resolved.
type dependency struct {
	config.Dependency
	// group is the outermost frame of the files that declare it, and path its configuration file.
	group *frame
	path  string
	// attributes are those of dependency.NAME. The outputs are unknown until settled is set.
	attributes map[string]cty.Value
	settled    bool
}

// Resolve obtains the outputs of the dependencies that the configuration uses, so that later calls of Config have
// them. A dependency that turns out to be used only later, as by a file that is read, is read by that call of Config.
func (e *Evaluation) Resolve() error {
	if e.request.Outputs == UnknownOutputs {
		return e.Err()
	}
	for _, f := range e.frames {
		if f == f.group && f.getsOutputs() {
			if err := f.resolveGroup(); err != nil {
				return err
			}
		}
	}
	for _, f := range e.frames {
		f.forgetUnknowns()
	}
	maps.DeleteFunc(e.read, func(_ string, read *sharedRead) bool {
		return read.facts.private && !read.value.IsWhollyKnown()
	})
	return e.Err()
}

// Resolved returns every dependency whose outputs have been obtained, those of files that were read included.
func (e *Evaluation) Resolved() []Resolved { return e.resolved }

// dependencyVariable returns the variable dependency. Until Resolve it has the labels, with unknown outputs.
// A file that is read sees the dependencies of its reader besides its own.
func (f *frame) dependencyVariable() cty.Value {
	f.facts.private = true
	byLabel := map[string]cty.Value{}
	if reader := f.readingFile(); reader != nil && reader.paths == nil {
		maps.Copy(byLabel, reader.dependencyVariable().AsValueMap())
	}
	if group := cmp.Or(f.group, f); f.group == nil || group.dependencies != nil {
		byName := make(map[string]cty.Value, len(group.dependencies))
		for name, d := range group.dependencies {
			byName[name] = cty.ObjectVal(d.attributes)
		}
		expanded := expandedDependencies(slices.Concat(f.top.framesOfGroup(), group.framesOfGroup()))
		maps.Copy(byLabel, nestElements(byName, expanded...).AsValueMap())
		return cty.ObjectVal(byLabel)
	}
	unknown := cty.ObjectVal(map[string]cty.Value{"outputs": cty.DynamicVal, "inputs": cty.DynamicVal})
	for _, other := range f.frames {
		for _, declared := range other.doc.body.blocks["dependency"] {
			byLabel[declared.label] = unknown
			if declared.expansion != nil {
				byLabel[declared.label] = f.unresolvedElements(declared.label, unknown)
			}
		}
	}
	return cty.ObjectVal(byLabel)
}

func (f *frame) resolveGroup() error {
	var all, used []*dependency
	for _, block := range f.grouped(Dependencies).Dependency {
		d := &dependency{Dependency: block, group: f, attributes: map[string]cty.Value{"outputs": cty.DynamicVal}}
		all = append(all, d)
		// A file that is read hands all its dependencies' outputs to its reader.
		if f == f.top && f.readingFile() != nil || f.usesOutputsOf(block.Name) {
			used = append(used, d)
		}
	}
	f.withdrawUnneeded()
	if f.Err() == nil {
		for _, d := range all {
			d.locate()
		}
	}
	if err := f.Err(); err != nil {
		return err
	}
	if err := settle(used); err != nil {
		return err
	}
	byLabel := map[string]*dependency{}
	if f != f.top {
		for name, d := range f.top.dependencies {
			declares := func(own *frame) bool { return labelled(own.doc.body.blocks["dependency"], LabelPath(name)[0]) != nil }
			if !slices.ContainsFunc(f.framesOfGroup(), declares) {
				byLabel[name] = d
			}
		}
	}
	for _, d := range all {
		if err := d.addInputs(); err != nil {
			return err
		}
		byLabel[d.Name] = d
	}
	f.dependencies = byLabel
	return nil
}

// locate finds the dependency's configuration, and reports one that is needed and missing.
func (d *dependency) locate() {
	f := d.group
	path, exists := f.loader.Target(util.Abs(f.dir, d.ConfigPath))
	d.path = path
	switch at := f.declaration("dependency", d.Name); {
	case !d.hasOutputs() || d.isUndecided():
	case d.ConfigPath == "":
		f.fail(at, "Empty config_path", "Name the folder of the unit that %s stands for.", Quoted(d.Name))
	case !exists:
		f.diags = append(f.diags, MissingDependency(at, path))
	}
}

// isAt reports whether a config_path leads to the dependency, or is not given.
func (d *dependency) isAt(configPath string) bool {
	if configPath == "" || configPath == d.ConfigPath {
		return true
	}
	path, _ := d.group.loader.Target(util.Abs(d.group.dir, configPath))
	return path == d.path
}

// MissingDependency is the error for a dependency's path that leads to no configuration.
func MissingDependency(at hcl.Range, path string) *hcl.Diagnostic {
	return fault(at, "Missing dependency",
		fmt.Sprintf("There is no unit at %s. Correct the path, or remove the dependency.", path))
}

// hasOutputs reports whether the block lets the unit's real outputs in.
func (d *dependency) hasOutputs() bool {
	return d.IsEnabled() && (d.SkipOutputs == nil || !*d.SkipOutputs)
}

// isUndecided reports whether it is not known yet if the dependency is read, or from where.
func (d *dependency) isUndecided() bool {
	return slices.ContainsFunc(d.group.Unknowns(Dependencies), func(unknown Unknown) bool {
		deciding := []string{"config_path", "enabled", "skip_outputs"}
		return unknown.Label == d.Name && slices.Contains(deciding, unknown.Attribute)
	})
}

func (d *dependency) addInputs() (err error) {
	f := d.group
	if !d.IsEnabled() || !f.usesInputsOf(d.Name) {
		return nil
	}
	advice := "read a dependency's outputs, not its inputs"
	if err := f.loader.settings.Deprecated("skip-dependencies-inputs", advice); err != nil {
		return err
	}
	d.attributes["inputs"], err = f.inputsOf(d.path)
	return err
}

// declaration returns where a top-level block is declared. The unit's own file goes before those that it includes.
func (e *Evaluation) declaration(blockType, label string) hcl.Range {
	for _, f := range e.frames {
		if declared := labelled(f.doc.body.blocks[blockType], LabelPath(label)[0]); declared != nil {
			return e.located(declared.definition)
		}
	}
	return hcl.Range{Filename: e.request.Path}
}

// Edge is one entry of dependencies.paths, or one enabled dependency block.
type Edge struct {
	// Path is absolute, and names a folder or a file as the user did.
	Path string
	// Name is the label of a dependency block; it is empty for dependencies.paths.
	Name string
	At   hcl.Range
}

// Edges returns the dependencies whose paths are known, of a configuration that came from this evaluation.
func (e *Evaluation) Edges(cfg *config.Config) []Edge {
	var edges []Edge
	for _, block := range slices.Concat(cfg.Dependency, e.usedUnmergedDependencies()) {
		if block.IsEnabled() && block.ConfigPath != "" {
			edges = append(edges, Edge{util.Abs(e.dir, block.ConfigPath), block.Name, e.declaration("dependency", block.Name)})
		}
	}
	if cfg.Dependencies == nil {
		return edges
	}
	for _, path := range cfg.Dependencies.Paths {
		edge := Edge{Path: util.Abs(e.dir, path)}
		for _, f := range e.frames {
			if own := f.own.Dependencies; own != nil && slices.Contains(own.Paths, path) {
				edge.At = e.located(f.doc.body.blocks["dependencies"][0].definition)
			}
		}
		edges = append(edges, edge)
	}
	return edges
}

// Borrowed returns the paths of the dependency blocks in the files that have been read so far. They are no Edges, but
// their outputs reach the configuration.
func (e *Evaluation) Borrowed() []string { return e.facts.borrowed }

// usedUnmergedDependencies returns the dependency blocks of includes that are not merged, if the unit uses their
// outputs. It has to wait for those as for its own.
func (e *Evaluation) usedUnmergedDependencies() []config.Dependency {
	var used []config.Dependency
	for _, f := range e.frames {
		if f != f.group || f == e.top || !f.getsOutputs() {
			continue
		}
		for _, block := range f.grouped(Edges).Dependency {
			for user, expr := range e.lateExpressions {
				if user.reachesOutputs(expr, block.Name) {
					used = append(used, block)
					break
				}
			}
		}
	}
	return used
}
