package eval

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/util"
)

// StackDir is the folder beside a stack file that its members are generated in.
const StackDir = ".terragrunt-stack"

// Member is a unit or stack block of a stack file, or one element of such a block.
type Member struct {
	// Label is the ElementName of an element.
	Label  string `tg:"name,label"`
	Source string `tg:"source,required"`
	Path   string `tg:"path,required"`
	// Values is nil when the block gives none.
	Values       map[string]cty.Value `tg:"values"`
	BesideStack  bool                 `tg:"no_dot_terragrunt_stack"`
	NoValidation bool                 `tg:"no_validation"`
	Mutable      bool                 `tg:"mutable"`
	Enabled      *bool                `tg:"enabled"`
	// FromOrigin means that a relative Source starts where the stack file was copied from.
	FromOrigin bool `tg:"update_source_with_cas"`

	IsStack bool
	// Dir is the absolute folder that the member is generated in.
	Dir string
	// Autoinclude is the text of the member's autoinclude file; nil when it has none.
	Autoinclude []byte
	At          hcl.Range

	syntax *block
}

// HasFixedPath reports whether the block's path is a literal, so that only an edit can change it.
func (m *Member) HasFixedPath() bool {
	expr := m.syntax.attributes["path"]
	if expr == nil {
		return false
	}
	_, diags := expr.Value(nil)
	return !diags.HasErrors()
}

// Kind is "unit" or "stack".
func (m *Member) Kind() string {
	if m.IsStack {
		return "stack"
	}
	return "unit"
}

func (m *Member) isDisabled() bool { return m.Enabled != nil && !*m.Enabled }

// File returns the path of the configuration that the member has once it is generated.
func (m *Member) File() string {
	if m.IsStack {
		return filepath.Join(m.Dir, StackFile)
	}
	return ConfigIn(m.Dir)
}

var memberSchema = sync.OnceValue(schema.Of[Member])

func (d *document) readStack(body hcl.Body) {
	label := []string{"name"}
	kinds := []hcl.BlockHeaderSchema{{Type: "unit", LabelNames: label}, {Type: "stack", LabelNames: label}}
	content := d.topLevel(body, &hcl.BodySchema{Blocks: kinds})
	d.body = &block{blocks: map[string][]*block{}}
	for _, syntax := range content.Blocks {
		known, _, diags := syntax.Body.PartialContent(memberSchema().Body)
		d.diags = append(d.diags, diags...)
		member := &block{label: syntax.Labels[0], definition: syntax.DefRange, attributes: d.expressions(known.Attributes)}
		member.expansion, _ = d.takeExpansion(syntax.Body)
		member.syntax, _ = syntax.Body.(*hclsyntax.Body)
		d.body.blocks[syntax.Type] = append(d.body.blocks[syntax.Type], member)
	}
}

// Stack is what a stack file declares.
type Stack struct {
	// Members leaves out those that are disabled.
	Members []*Member
	// Unused has those, and one for each expansion without elements, with their Source if that can be evaluated.
	Unused []*Member
	// Expanded has, by kind, the labels of the blocks with an expansion, which may have no member.
	Expanded map[string][]string
	Reads    Reads
	// IsEmpty says that the file has no block, and that this is its only error.
	IsEmpty bool
}

// declaration is a unit or stack block, with its elements if it has an expansion.
type declaration struct {
	kind    string
	syntax  *block
	members []*Member
}

// Stack evaluates a stack file. An error is hcl.Diagnostics; the reads are good even then.
func (l *Loader) Stack(request Request) (Stack, error) {
	e := l.begin(request, nil)
	stack := e.stack()
	stack.Reads = e.facts.reads
	return stack, e.Err()
}

func (e *Evaluation) stack() Stack {
	doc, err := readDocument(e.request.Path, stackDocument)
	if err != nil {
		e.failToLoad(e.request.Path, err, nil)
		return Stack{}
	}
	// Blocks of other files join this one's, and may call any function.
	doc.functions = tables().contextual
	f := e.newFrame(doc, nil, config.Shallow)
	e.top, f.paths = f, map[string]cty.Value{}
	f.allLocals()

	declarations := f.placeMembers(doc)
	for _, include := range doc.includes {
		declarations = append(declarations, f.includedMembers(include)...)
	}
	f.checkLabels(declarations)
	declarations = f.withAutoincluded(declarations)
	if len(declarations) == 0 && !e.diags.HasErrors() {
		f.fail(hclfile.StartOf(doc.path), "Empty stack", "A stack file needs a unit or stack block.")
		return Stack{IsEmpty: true}
	}

	stack := Stack{Expanded: map[string][]string{}}
	for _, declared := range declarations {
		stack.Members = append(stack.Members, declared.members...)
		if declared.syntax.expansion != nil {
			stack.Expanded[declared.kind] = append(stack.Expanded[declared.kind], declared.syntax.label)
		}
	}
	f.paths = stack.byKindAndLabel(func(member *Member) map[string]cty.Value {
		return map[string]cty.Value{"path": cty.StringVal(filepath.ToSlash(member.Dir))}
	})
	for _, declared := range declarations {
		stack.Unused = append(stack.Unused, f.unusedMembers(declared)...)
	}
	stack.Members = slices.DeleteFunc(stack.Members, (*Member).isDisabled)
	f.checkDestinations(stack.Members)
	for _, member := range stack.Members {
		f.completeMember(member)
	}
	return stack
}

// byKindAndLabel returns the objects unit and stack, which hold each member's attributes under its label.
func (s Stack) byKindAndLabel(attributes func(*Member) map[string]cty.Value) map[string]cty.Value {
	byKind := map[string]map[string]cty.Value{"unit": {}, "stack": {}}
	for _, member := range s.Members {
		byKind[member.Kind()][member.Label] = cty.ObjectVal(attributes(member))
	}
	objects := map[string]cty.Value{}
	for kind, byName := range byKind {
		objects[kind] = nestElements(byName, s.Expanded[kind]...)
	}
	return objects
}

// placeMembers evaluates as much of a file's blocks as it takes to know their folders.
func (f *frame) placeMembers(doc *document) []declaration {
	var declarations []declaration
	for _, kind := range []string{"unit", "stack"} {
		for _, syntax := range doc.body.blocks[kind] {
			declared := declaration{kind: kind, syntax: syntax}
			for _, element := range f.expand(syntax) {
				declared.members = append(declared.members, f.placeMember(doc, kind, element))
			}
			declarations = append(declarations, declared)
		}
	}
	return declarations
}

func (f *frame) placeMember(doc *document, kind string, syntax *block) *Member {
	defer f.within(syntax)()
	member := &Member{Label: syntax.label, IsStack: kind == "stack", At: syntax.definition, syntax: syntax}
	decode := func(names ...string) {
		for _, name := range names {
			f.decodeField(syntax, memberSchema().Field(name), reflect.ValueOf(member).Elem(), place{stage: earlyStage})
		}
	}
	before, unknowns := len(f.diags), len(f.unknowns)
	decode("enabled")
	undecided := len(f.unknowns) > unknowns
	decode("path", "no_dot_terragrunt_stack")
	if !member.isDisabled() {
		decode("source", "no_validation", "mutable", "update_source_with_cas")
	}
	base := f.dir
	if !member.BesideStack {
		base = filepath.Join(f.dir, StackDir)
	}
	member.Dir = filepath.Join(base, member.Path)
	switch {
	case len(f.diags) > before || doc.diags.HasErrors() || member.isDisabled():
	case undecided:
		f.fail(syntax.attributes["enabled"].Range(), "Invalid enabled", "The value must be known at generation.")
	case member.Source == "" || member.Path == "":
		f.fail(member.At, "Incomplete "+kind, "Neither the source nor the path of %s may be empty.", Quoted(member.Label))
	case !filepath.IsLocal(member.Path):
		f.fail(syntax.attributes["path"].Range(), "Path outside the stack",
			"The path %q must be relative, and stay inside %s.", member.Path, base)
	}
	return member
}

// unusedMembers returns the Unused of one block. They only tell which folders are templates, so errors do not count.
func (f *frame) unusedMembers(declared declaration) []*Member {
	unused := slices.DeleteFunc(slices.Clone(declared.members), func(m *Member) bool { return !m.isDisabled() })
	if len(declared.members) == 0 {
		unused = append(unused, &Member{syntax: declared.syntax})
	}
	diags, unknowns := f.diags, f.unknowns
	for _, member := range unused {
		leave := f.within(member.syntax)
		f.decodeField(member.syntax, memberSchema().Field("source"), reflect.ValueOf(member).Elem(), place{stage: earlyStage})
		leave()
	}
	f.diags, f.unknowns = diags, unknowns
	return unused
}

func (f *frame) includedMembers(syntax *block) []declaration {
	include := f.decodeBlock(syntax, includeSchema(), place{stage: earlyStage}).Interface().(*includeBlock)
	if include.Path == "" {
		return nil
	}
	path := util.Abs(f.dir, include.Path)
	f.facts.reads.Marked = append(f.facts.reads.Marked, path)
	doc, err := f.loader.sharedDocument(path, stackDocument)
	if err != nil {
		f.failToLoad(path, err, &syntax.definition)
		return nil
	}
	if len(doc.body.blocks) == 0 {
		// Terragrunt 1.0 passes over an include here, so some stack files have one for the units' root file.
		f.loader.settings.Warn("%s: %s has no unit or stack block, so including it has no effect",
			syntax.definition, path)
		return nil
	}
	if doc.locals != nil || len(doc.includes) > 0 {
		f.fail(syntax.definition, "Invalid stack include",
			"%s may hold only unit and stack blocks, not locals or include.", path)
	}
	f.diags = append(f.diags, doc.diags...)
	return f.placeMembers(doc)
}

// withAutoincluded adds the blocks that the stack above gave this one; each replaces a block of the same label.
func (f *frame) withAutoincluded(declarations []declaration) []declaration {
	path := filepath.Join(f.dir, StackAutoincludeFile)
	doc, err := readDocument(path, stackDocument)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			f.failToLoad(path, err, nil)
		}
		return declarations
	}
	f.loader.noteSecrets(doc)
	f.diags = append(f.diags, doc.diags...)
	replaced := func(d declaration) bool { return labelled(doc.body.blocks[d.kind], d.syntax.label) != nil }
	added := f.placeMembers(doc)
	f.checkLabels(added)
	return append(slices.DeleteFunc(declarations, replaced), added...)
}

func (f *frame) checkLabels(declarations []declaration) {
	first := map[[2]string]*block{}
	for _, declared := range declarations {
		at, label := declared.syntax.definition, declared.syntax.label
		key := [2]string{declared.kind, label}
		switch other := first[key]; {
		case other == nil:
			first[key] = declared.syntax
		case (other.expansion == nil) != (declared.syntax.expansion == nil):
			f.diags = append(f.diags, mixedExpansion(at, declared.kind, label))
		default:
			f.fail(at, "Repeated label", "There is already a %s %q. Rename one of them.", declared.kind, label)
		}
	}
}

func (f *frame) checkDestinations(members []*Member) {
	seen := map[string]*Member{}
	reported := map[hcl.Range]bool{}
	for _, member := range members {
		switch other := seen[member.Dir]; {
		case other == nil:
			seen[member.Dir] = member
		case member.Path != "" && !reported[member.At]:
			reported[member.At] = true
			f.fail(member.At, "Repeated path", "The path %q of %s is the folder of %s %s too. Give each its own.",
				member.Path, Quoted(member.Label), other.Kind(), Quoted(other.Label))
		}
	}
}

// completeMember evaluates what may refer to the folders of other members.
func (f *frame) completeMember(member *Member) {
	defer f.within(member.syntax)()
	at := place{stage: earlyStage, only: []string{"values"}}
	member.Values = f.decodeBlock(member.syntax, memberSchema(), at).Interface().(*Member).Values
	for _, key := range slices.Sorted(maps.Keys(member.Values)) {
		if !hclsyntax.ValidIdentifier(key) {
			f.fail(member.syntax.attributes["values"].Range(), "Invalid name of a value",
				"The key %q cannot be written to %s. Use letters, digits, dashes and underscores.", key, ValuesFile)
		}
	}
	ignore := func(kind, name string) {
		f.loader.settings.Warn("%s: %s %q has the unknown %s %q, which is ignored",
			member.At, member.Kind(), LabelPath(member.Label)[0], kind, name)
	}
	for _, name := range slices.Sorted(maps.Keys(member.syntax.syntax.Attributes)) {
		if memberSchema().Field(name) == nil {
			ignore("attribute", name)
		}
	}
	for _, nested := range member.syntax.syntax.Blocks {
		switch {
		case nested.Type == "expansion":
		case nested.Type != "autoinclude":
			ignore("block", nested.Type)
		case member.Autoinclude != nil:
			f.fail(nested.DefRange(), "Repeated block", "A %s may have one autoinclude block.", member.Kind())
		default:
			member.Autoinclude = f.autoinclude(member, nested.Body)
		}
	}
}

// stackObject is what read_terragrunt_config gives for a stack file.
func (e *Evaluation) stackObject() (cty.Value, error) {
	stack := e.stack()
	if err := e.Err(); err != nil {
		return cty.NilVal, err
	}
	describe := func(member *Member) map[string]cty.Value {
		values := schema.Null()
		if member.Values != nil {
			values = cty.ObjectVal(member.Values)
		}
		return map[string]cty.Value{
			"name": cty.StringVal(LabelPath(member.Label)[0]), "source": cty.StringVal(member.Source),
			"path": cty.StringVal(member.Path), "values": values,
		}
	}
	entries := stack.byKindAndLabel(describe)
	entries["local"] = cty.ObjectVal(e.top.locals)
	return cty.ObjectVal(entries), nil
}
