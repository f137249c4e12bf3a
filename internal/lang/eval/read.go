package eval

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/util"
)

// sharedRead is the result of read_terragrunt_config, kept with what it depended on.
type sharedRead struct {
	value cty.Value
	facts facts
}

func (r *sharedRead) holdsIn(env map[string]string) bool {
	for name, was := range r.facts.env {
		if value, set := envlist.Lookup(env, name); was != (variable{value, set}) {
			return false
		}
	}
	return true
}

// standsAlone reports whether the result holds for as long as its own file is unchanged.
func (r *sharedRead) standsAlone() bool {
	reads := r.facts.reads
	return !r.facts.private && !r.facts.probed && len(reads.Marked) == 1 && len(reads.Other)+len(reads.Globs) == 0
}

// readConfig is read_terragrunt_config. A null fallback means that there is none.
func (e *Evaluation) readConfig(written string, fallback cty.Value) (cty.Value, error) {
	path := util.Abs(e.dir, written)
	view := e.loader.view.Load()
	result := e.origin.read[path]
	if shared, ok := view.reads.Load(path); ok && shared.(*sharedRead).holdsIn(e.request.Env) {
		result = shared.(*sharedRead)
	}
	if result == nil {
		file := path
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			file = ConfigIn(path)
			_, err = os.Stat(file)
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			e.facts.reads.Other = append(e.facts.reads.Other, file)
			if fallback.IsNull() {
				return cty.NilVal, fmt.Errorf("there is no file %s", file)
			}
			return fallback, nil
		}
		if result, err = e.evaluateFile(file); err != nil {
			return cty.NilVal, err
		}
		e.origin.read[path] = result
		if !result.facts.private {
			view.reads.Store(path, result)
		}
	}
	e.adopt(result.facts)
	return result.value, nil
}

// adopt records that the evaluation depends on all that a file which it read depends on.
func (e *Evaluation) adopt(inner facts) {
	e.facts.reads.add(inner.reads)
	e.facts.borrowed = append(e.facts.borrowed, inner.borrowed...)
	e.facts.private, e.facts.probed = e.facts.private || inner.private, e.facts.probed || inner.probed
	maps.Copy(e.facts.env, inner.env)
}

// ReadsOutsideLocals reports whether one of the unit's files may call read_terragrunt_config elsewhere than in its
// locals, so that Borrowed may grow after the Outline.
func (e *Evaluation) ReadsOutsideLocals() bool {
	found := false
	for _, f := range e.frames {
		if !slices.Contains(f.doc.functions, readConfigName) {
			continue
		}
		for _, expr := range f.doc.body.expressions() {
			found = found || bytes.Contains(expr.Range().SliceBytes(expr.source), []byte(readConfigName))
		}
	}
	return found
}

// readingFile returns the file that reads this one with read_terragrunt_config, or nil.
func (e *Evaluation) readingFile() *frame {
	if e.origin == e {
		return nil
	}
	return e.reader.top
}

// nested begins the evaluation of a file that this one reads.
func (e *Evaluation) nested(path string) (*Evaluation, error) {
	var chain []string
	for outer := e; outer != nil; outer = outer.reader {
		chain = slices.Insert(chain, 0, outer.request.Path)
	}
	cycle := cycleThrough(chain, path)
	// Whether a read is refused depends on who began the chain, and try can make a value of the refusal.
	e.facts.private = e.facts.private || cycle != "" || len(chain) > maxDepth
	if cycle != "" {
		return nil, fmt.Errorf("these files read each other in a cycle: %s", cycle)
	}
	if len(chain) > maxDepth {
		return nil, fmt.Errorf("reads nest more than %d deep at %s", maxDepth, path)
	}
	request := e.request
	request.Path = path
	inner := e.loader.begin(request, e)
	inner.facts.reads.Marked = []string{path}
	return inner, nil
}

func (e *Evaluation) evaluateFile(path string) (*sharedRead, error) {
	inner, err := e.nested(path)
	if err != nil {
		return nil, err
	}
	var value cty.Value
	var doc *document
	switch filepath.Base(path) {
	case ValuesFile:
		value, err = inner.valuesObject()
	case StackFile, StackAutoincludeFile:
		value, err = inner.stackObject()
	default:
		if doc, err = e.loader.sharedDocument(path, unitDocument); err == nil {
			if kept := doc.result.Load(); kept != nil && kept.holdsIn(e.request.Env) {
				return kept, nil
			}
		}
		inner.openUnit(doc, err)
		value, err = inner.configObject()
	}
	if err != nil {
		// The reader may go on, through try, so a change to these files still concerns it.
		e.adopt(inner.facts)
		return nil, err
	}
	// Its reader cannot ask for this later. A path that is known only in part would concern every reader, so is left out.
	reads, globs := &inner.facts.reads, slices.Clone(inner.facts.reads.Globs)
	inner.noteFileArguments()
	reads.Globs = globs
	reads.Commands = slices.Compact(slices.SortedFunc(slices.Values(reads.Commands), Command.compare))
	for _, paths := range []*[]string{&reads.Marked, &reads.Other, &reads.Globs, &inner.facts.borrowed} {
		slices.Sort(*paths)
		*paths = slices.Compact(*paths)
	}
	result := &sharedRead{value, inner.facts}
	if doc != nil && result.standsAlone() {
		doc.result.Store(result)
	}
	return result, nil
}

func (e *Evaluation) valuesObject() (cty.Value, error) {
	doc, err := e.loader.sharedDocument(e.request.Path, attributesDocument)
	if err != nil {
		return cty.NilVal, err
	}
	e.top = &frame{Evaluation: e, doc: doc}
	return e.attributesOf(doc), e.Err()
}

func (e *Evaluation) configObject() (cty.Value, error) {
	if err := e.Resolve(); err != nil {
		return cty.NilVal, err
	}
	cfg, err := e.Config(All)
	// The edges count after an error too, which may only be that of a run_cmd ahead of its unit's turn.
	for _, edge := range e.Edges(cfg) {
		if edge.Name != "" {
			e.facts.borrowed = append(e.facts.borrowed, edge.Path)
		}
	}
	if err != nil {
		return cty.NilVal, err
	}
	entries := map[string]cty.Value{}
	for _, field := range configSchema().Fields {
		if field.Shown(reflect.ValueOf(cfg).Elem()) {
			entries[field.Key] = e.top.entry(cfg, field)
		}
	}
	return cty.ObjectVal(entries), nil
}

// unitInputs is the result of evaluating another unit's inputs.
type unitInputs struct {
	value cty.Value
	err   error
}

// inputsOf returns the inputs of another unit, evaluated as that unit. Many paths may lead to one unit, so the
// outermost evaluation keeps the result, and takes over the files and outputs that went into it.
func (e *Evaluation) inputsOf(path string) (cty.Value, error) {
	outermost, host := e, e.private().Host
	for outermost.reader != nil {
		outermost = outermost.reader
	}
	if known, ok := outermost.inputs[path]; ok {
		return known.value, known.err
	}
	inner, err := e.nested(path)
	if err != nil {
		return cty.NilVal, err
	}
	if inner.request, err = host.Sibling(path); err != nil {
		return cty.NilVal, err
	}
	inner.origin = inner
	value, err := inner.ownInputs()
	if outermost.inputs == nil {
		outermost.inputs = map[string]unitInputs{}
	}
	outermost.inputs[path] = unitInputs{value, err}
	outermost.adopt(inner.facts)
	for _, resolved := range inner.resolved {
		resolved.Name = util.Rel(outermost.dir, path) + ":" + resolved.Name
		outermost.resolved = append(outermost.resolved, resolved)
	}
	return value, err
}

func (e *Evaluation) ownInputs() (cty.Value, error) {
	e.openUnit(e.loader.unitDocument(e.request.Path))
	cfg, err := e.Config(Inputs)
	if err == nil && len(e.Unknowns(Inputs)) > 0 {
		if err = e.Resolve(); err == nil {
			cfg, err = e.Config(Inputs)
		}
	}
	switch {
	case err != nil:
		return cty.NilVal, err
	case e.top.losesUnknowns(Inputs):
		return cty.DynamicVal, nil
	}
	return cty.ObjectVal(cfg.Inputs), nil
}

// readVariables is read_tfvars_file: it returns a variables file as JSON text.
func readVariables(path string) (string, error) {
	source, err := hclfile.Source(path)
	if err != nil {
		return "", err
	}
	isJSON, name := strings.HasSuffix(path, "json"), path
	if isJSON {
		name = strings.TrimSuffix(path, ".json") + ".json"
	}
	file, err := hclfile.Parse(name, source)
	if err != nil {
		return "", err
	}
	if isJSON {
		return strings.TrimPrefix(string(file.Bytes), "\ufeff"), nil
	}
	attributes, diags := file.Body.JustAttributes()
	values := map[string]cty.Value{}
	for name, attribute := range attributes {
		var valueDiags hcl.Diagnostics
		values[name], valueDiags = attribute.Expr.Value(nil)
		diags = append(diags, valueDiags...)
	}
	if diags.HasErrors() {
		return "", diags
	}
	text, err := schema.JSON(cty.ObjectVal(values))
	return string(text), err
}
