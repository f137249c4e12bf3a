package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/base/schema"
)

// stage says which variables an expression may use.
type stage int

const (
	// valuesStage has functions only.
	valuesStage stage = iota
	// includeStage adds values.
	includeStage
	// localsStage and earlyStage add local, feature and include. In the first, an undefined local is always an error, and
	// dependency is there too.
	localsStage
	earlyStage
	// lateStage adds dependency.
	lateStage
	// disabledStage is lateStage for a value that only render needs, so no dependency is read for its sake.
	disabledStage
)

const dependencyTooEarly = "A dependency cannot be used here, as this is evaluated before outputs are read. " +
	"Use it in locals, inputs, generate, remote_state or the terraform block."

// evaluate returns the value of an expression, or, having recorded the errors, what could be made of it.
func (f *frame) evaluate(expr *expression, at stage) cty.Value {
	value, diags := f.attempt(expr, at)
	f.diags = append(f.diags, diags...)
	return value
}

// attempt is evaluate, except that it returns the expression's own errors. Those of the locals and includes that it
// uses are recorded.
func (f *frame) attempt(expr *expression, at stage) (value cty.Value, explained hcl.Diagnostics) {
	outer := f.position
	defer func() {
		f.position = outer
		// cty panics on some combinations of marked, null and unknown values.
		if cause := recover(); cause != nil {
			value = cty.DynamicVal
			explained = hcl.Diagnostics{fault(expr.Range(), "Cannot evaluate this expression", fmt.Sprintf("%v.", cause))}
		}
	}()
	if at == earlyStage && f.hasLateLocals() && f.refuseLateLocals(expr) {
		return cty.DynamicVal, nil
	}
	showing := f.request.Outputs == FetchOutputsIfAny
	needed := at != disabledStage || showing
	if len(expr.references) > 0 && needed {
		f.settleUsedBy(expr)
	}
	scope := f.scope(expr, at)
	f.position = position{expression: expr.Range()}
	value, diags := expr.Value(scope)
	if needed && f.origin.outputSets != nil && expr.attribute != nil && slices.ContainsFunc(diags, isMissingKey) {
		if lenient, ok := f.lenientCopy(expr); ok {
			f.position.calls = 0
			value, diags = lenient.Value(scope)
		}
	}
	if !diags.HasErrors() && showing && !schema.IsWhollyKnown(value) {
		value = withoutMissingOutputs(expr, scope, value)
	}
	for _, diag := range diags {
		if isMissingKey(diag) {
			f.listOutputs(diag, expr, scope)
		}
		explained = append(explained, explain(diag)...)
	}
	f.blameElement(expr, explained)
	return value, explained
}

// scope returns a context with just the variables that the expression refers to, so nothing else gets evaluated for it.
func (f *frame) scope(expr *expression, at stage) *hcl.EvalContext {
	scope := f.functionScope().NewChild()
	scope.Variables = map[string]cty.Value{}
	for _, reference := range expr.references {
		name := reference.RootName()
		if _, set := scope.Variables[name]; set {
			continue
		}
		if value, ok := f.variable(name, expr, at); ok {
			scope.Variables[name] = value
		}
	}
	return scope
}

func (f *frame) variable(name string, expr *expression, at stage) (cty.Value, bool) {
	switch {
	case name == "values" && at >= includeStage:
		return f.valuesVariable()
	case name == "local" && at >= localsStage:
		return f.localVariable(expr, at), true
	case at != localsStage && name == f.iteration.variable:
		return f.iteration.value, true
	case f.paths != nil:
		value, ok := f.paths[name]
		return value, ok
	case name == "feature" && at >= localsStage:
		f.facts.private = true
		return f.group.features(), true
	case name == "include" && at >= localsStage:
		return f.includeVariable(expr), true
	case name == "dependency" && (at >= lateStage || at == localsStage):
		return f.dependencyVariable(), true
	}
	return cty.NilVal, false
}

// explain improves on a diagnostic of HCL's, and drops its hold on the evaluation's values.
func explain(diag *hcl.Diagnostic) hcl.Diagnostics {
	if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diag); ok {
		var inner hcl.Diagnostics
		if errors.As(call.FunctionCallError(), &inner) {
			return inner
		}
	}
	if reference, ok := diag.Expression.(*hclsyntax.ScopeTraversalExpr); ok && diag.Summary == "Unknown variable" {
		switch name := reference.Traversal.RootName(); name {
		case "dependency":
			diag.Detail = dependencyTooEarly
		case "local", "feature", "include":
			diag.Detail = fmt.Sprintf("The variable %q is not available here, as this is evaluated before locals are.", name)
		case "each":
			diag.Detail = `The variable "each" exists only in a block whose expansion sets for_each, and not in that expansion.`
		case "count":
			diag.Detail = `The variable "count" exists only in a block whose expansion sets count, and not in that expansion.`
		case "values":
			diag.Detail = fmt.Sprintf("There is no variable \"values\", as there is no %s beside this file.", ValuesFile)
		}
	}
	diag.EvalContext, diag.Expression = nil, nil
	return hcl.Diagnostics{diag}
}

// step returns the name or key at a position of a reference, or "".
func step(reference hcl.Traversal, position int) string {
	name, _ := hclfile.Step(reference, position)
	return name
}

func (f *frame) localVariable(expr *expression, at stage) cty.Value {
	used := map[string]cty.Value{}
	for _, reference := range expr.references {
		if reference.RootName() != "local" {
			continue
		}
		name, named := hclfile.Step(reference, 1)
		switch {
		case !named && at == localsStage:
			f.fail(reference.SourceRange(), "Invalid reference to local", "Inside locals, name one of them: local.NAME.")
			return cty.DynamicVal
		case !named:
			return cty.ObjectVal(f.allLocals())
		case f.doc.locals[name] != nil:
			used[name] = f.local(name)
		case at == localsStage:
			f.fail(reference.SourceRange(), "Undefined local", "This file has no local named %q.", name)
			used[name] = cty.DynamicVal
		}
	}
	return cty.ObjectVal(used)
}

func (f *frame) allLocals() map[string]cty.Value {
	if len(f.locals) < len(f.doc.locals) {
		for _, name := range inFileOrder(f.doc.locals) {
			f.local(name)
		}
	}
	return f.locals
}

func (f *frame) local(name string) cty.Value {
	if value, ok := f.locals[name]; ok {
		return value
	}
	expr := f.doc.locals[name]
	if cycle := cycleThrough(f.pendingLocals, name); cycle != "" {
		f.fail(expr.Range(), "Cycle in locals", "These locals refer to each other: %s.", cycle)
		return cty.DynamicVal
	}
	f.pendingLocals = append(f.pendingLocals, name)
	before := len(f.diags)
	value := f.evaluate(expr, localsStage)
	f.pendingLocals = f.pendingLocals[:len(f.pendingLocals)-1]
	if len(f.diags) > before && !value.IsKnown() {
		value = cty.DynamicVal
	}
	f.locals[name] = value
	return value
}

// valuesVariable returns the values file beside the frame's own file, if there is one.
func (f *frame) valuesVariable() (cty.Value, bool) {
	if f.values == nil {
		path := filepath.Join(f.doc.dir, ValuesFile)
		f.facts.reads.Other = append(f.facts.reads.Other, path)
		switch doc, err := readDocument(path, attributesDocument); {
		case errors.Is(err, fs.ErrNotExist):
			f.values = new(cty.NilVal)
		case err != nil:
			f.failToLoad(path, err, nil)
			f.values = new(cty.DynamicVal)
		default:
			f.values = new(f.attributesOf(doc))
		}
	}
	return *f.values, !f.values.IsNull()
}

// attributesOf evaluates a values file into an object.
func (e *Evaluation) attributesOf(doc *document) cty.Value {
	e.loader.noteSecrets(doc)
	e.diags = append(e.diags, doc.diags...)
	f := &frame{Evaluation: e, doc: doc}
	values := map[string]cty.Value{}
	for _, name := range inFileOrder(doc.body.attributes) {
		values[name] = f.evaluate(doc.body.attributes[name], valuesStage)
	}
	return cty.ObjectVal(values)
}
