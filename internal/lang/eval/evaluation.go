package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/util"
)

// Evaluation is one configuration, with the files that it includes, on its way to being evaluated. It goes on past
// errors with unknown values, so that all of them can be reported and what is sound can still be used.
// It is not safe for concurrent use.
type Evaluation struct {
	loader  *Loader
	request Request
	// dir is the unit folder that Terragrunt's functions work from.
	dir string
	// reader is the evaluation that reads this one, if any; origin is the first of that chain.
	reader, origin *Evaluation

	top *frame
	// auto is the autoinclude file, which is laid over top.
	auto   *frame
	frames []*frame

	// settlingFeatures is set while the default of a feature is being evaluated.
	settlingFeatures bool
	position         position

	diags hcl.Diagnostics
	// failure is why a dependency that was first used after Resolve has no outputs.
	failure error
	facts   facts
	// resolved, outputSets and read are kept by the origin, for itself and for every file that it reads.
	resolved   []Resolved
	read       map[string]*sharedRead
	outputSets []outputSet
	// inputs holds those of other units by path. Only the outermost evaluation has it.
	inputs map[string]unitInputs
}

// facts are what an evaluation's result depends on besides the text of its own files.
type facts struct {
	reads Reads
	env   map[string]variable
	// borrowed are the paths of the dependency blocks in files that were read.
	borrowed []string
	// probed means that the absence of some file mattered.
	probed bool
	// private means that the result holds for this unit, at this moment, alone.
	private bool
}

type variable struct {
	value string
	set   bool
}

// Open parses a unit's configuration and the files that it includes. Errors are reported by Config.
func (l *Loader) Open(request Request) *Evaluation {
	e := l.begin(request, nil)
	e.openUnit(l.unitDocument(request.Path))
	return e
}

func (l *Loader) begin(request Request, reader *Evaluation) *Evaluation {
	e := &Evaluation{loader: l, request: request, dir: filepath.Dir(request.Path), reader: reader}
	e.origin, e.read, e.facts.env = e, map[string]*sharedRead{}, map[string]variable{}
	if reader != nil {
		e.origin = reader.origin
	}
	return e
}

func (e *Evaluation) openUnit(doc *document, err error) {
	if err != nil {
		e.failToLoad(e.request.Path, err, nil)
		doc = &document{path: e.request.Path, dir: e.dir, body: &block{}}
	}
	e.top = e.newFrame(doc, nil, config.Shallow)
	e.top.openIncludes()

	path := filepath.Join(e.dir, AutoincludeFile)
	name := filepath.Base(doc.path)
	if name != UnitFile && name != JSONUnitFile {
		return
	}
	e.facts.probed = true
	if !util.IsFile(path) {
		return
	}
	if doc, err = readDocument(path, unitDocument); err != nil {
		e.failToLoad(path, err, nil)
		return
	}
	e.loader.noteSecrets(doc)
	e.auto = e.newFrame(doc, nil, config.Shallow)
	e.auto.group = e.top
	e.auto.openIncludes()
}

// failToLoad reports a file that cannot be read or parsed. The range is where it was named, if anywhere.
func (e *Evaluation) failToLoad(path string, err error, named *hcl.Range) {
	var diags hcl.Diagnostics
	if errors.As(err, &diags) {
		e.diags = append(e.diags, diags...)
		return
	}
	detail := err.Error() + "."
	if errors.Is(err, fs.ErrNotExist) {
		detail = fmt.Sprintf("There is no file %s. Create it, or correct the path.", path)
	}
	if named == nil {
		named = new(hclfile.StartOf(path))
	}
	e.diags = append(e.diags, fault(*named, "Cannot read the configuration", detail))
}

// Config returns the merged configuration, in which at least the given parts are filled in. Until Resolve has been
// called, dependencies' outputs are unknown. An error is that of Err; the result then holds what could be
// evaluated.
func (e *Evaluation) Config(parts Parts) (*config.Config, error) {
	merged := e.top.grouped(parts)
	if parts&Features != 0 {
		e.top.features()
	}
	// An include that is not merged must still be sound.
	for _, f := range e.frames {
		if f == f.group && f != e.top {
			f.grouped(parts)
		}
	}
	e.withdrawUnneeded()
	return merged, e.Err()
}

// Err returns the errors found so far as hcl.Diagnostics, or else one such as Resolve returns, or nil.
func (e *Evaluation) Err() error {
	if !e.diags.HasErrors() {
		return e.failure
	}
	diags := namingElements(e.diags)
	for _, diag := range diags {
		if e.loader.settings.Conceal != nil {
			diag.Detail = e.loader.settings.Conceal(diag.Detail)
		}
		for _, at := range []**hcl.Range{&diag.Subject, &diag.Context} {
			if *at != nil {
				*at = new(e.located(**at))
			}
		}
	}
	return diags
}

// ClearErrors drops the errors found so far. What failed to evaluate stays unknown.
func (e *Evaluation) ClearErrors() { e.diags, e.failure = nil, nil }

// located gives a range in the unit's own file its full path.
func (e *Evaluation) located(at hcl.Range) hcl.Range {
	if at.Filename == filepath.Base(e.request.Path) {
		at.Filename = e.request.Path
	}
	return at
}

// Reads returns the files used so far, other than the configuration itself.
func (e *Evaluation) Reads() Reads { return e.facts.reads }

// Includes returns the path of each file that the configuration includes directly, by label.
func (e *Evaluation) Includes() map[string]string {
	paths := make(map[string]string, len(e.top.includes))
	for _, included := range e.top.includes {
		paths[included.label] = included.doc.path
	}
	return paths
}

// Layer is one file's own share of a configuration.
type Layer struct {
	Path   string
	Config *config.Config
}

// Layers returns the merged files as far as they have been evaluated, the one that wins first.
func (e *Evaluation) Layers() []Layer {
	var layers []Layer
	for _, f := range slices.Concat(e.auto.mergedFrames(), e.top.mergedFrames()) {
		layers = append(layers, Layer{f.doc.path, &f.own})
	}
	return layers
}

// Files returns the unit's own file and all that it includes, merged or not, as far as they have been evaluated. A
// file comes before those that it includes, and a later include before an earlier one.
func (e *Evaluation) Files() []Layer {
	var files []Layer
	var add func(f *frame)
	add = func(f *frame) {
		files = append(files, Layer{f.doc.path, &f.own})
		for _, included := range slices.Backward(f.includes) {
			add(included)
		}
	}
	add(e.top)
	if e.auto != nil {
		add(e.auto)
	}
	return files
}

// Unknown is an attribute whose value is not wholly known.
type Unknown struct {
	Part Parts
	// Block and Label name the innermost block around the attribute; they are empty at the top level.
	Block, Label, Attribute string
	Range                   hcl.Range
	// Whole means that nothing of the value is known, not even the keys of a map.
	Whole bool
	// Uses are the outputs that the attribute refers to itself.
	Uses []OutputPath

	// diags are the errors of its own expression. unneeded is set if its block is disabled and does without it.
	diags    hcl.Diagnostics
	unneeded bool
}

// OutputPath is dependency.DEPENDENCY.outputs and the keys after that. What it leaves out stands for any.
type OutputPath struct {
	Dependency string
	Keys       []string
}

// IsOf reports whether the path can lead into the dependency, or the element of one, with this name.
func (p OutputPath) IsOf(name string) bool {
	return p.Dependency == "" || p.Dependency == name || p.Dependency == LabelPath(name)[0]
}

// Output returns the name of the output, or "" for any.
func (p OutputPath) Output() string { return strings.Join(p.Keys[:min(1, len(p.Keys))], "") }

// Unknowns returns the unknown attributes of the parts that have been evaluated.
func (e *Evaluation) Unknowns(parts Parts) []Unknown {
	var unknowns []Unknown
	for _, f := range e.frames {
		for _, unknown := range f.unknowns {
			if f.group == e.top && unknown.Part&parts != 0 && !unknown.unneeded {
				unknowns = append(unknowns, unknown)
			}
		}
	}
	return unknowns
}

func (e *Evaluation) getenv(name string) (string, bool) {
	value, set := envlist.Lookup(e.request.Env, name)
	e.facts.env[name] = variable{value, set}
	return value, set
}

// private returns the request of the unit that began the reads. Whatever uses it is not shared with other units.
func (e *Evaluation) private() *Request {
	e.facts.private = true
	return &e.origin.request
}
