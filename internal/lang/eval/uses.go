package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/hclfile"
)

// This file tells from the text of expressions, without evaluating them, what they can reach of a dependency.

// follow walks along the steps of a reference. It reports whether they can lead through these names, and returns the
// steps after them. A reference that ends sooner, or goes on with a computed key, can lead anywhere.
func follow(steps hcl.Traversal, names ...string) (hcl.Traversal, bool) {
	for _, name := range names {
		key, named := hclfile.Step(steps, 0)
		if index := hclfile.Steps(steps[:min(1, len(steps))]); !named && len(index) > 0 && index[0] != "" {
			key, named = index[0], true
		}
		if !named || key != name {
			return nil, !named
		}
		steps = steps[1:]
	}
	return steps, true
}

// intoInclude is follow for a reference of the including file that may lead into this frame's configuration.
func (f *frame) intoInclude(reference hcl.Traversal, names ...string) (hcl.Traversal, bool) {
	if !f.exposed || reference.RootName() != "include" {
		return nil, false
	}
	if !f.child.hasBareInclude() {
		names = append([]string{f.label}, names...)
	}
	return follow(reference[1:], names...)
}

// intoDependency is follow for a reference that may lead to dependency.LABEL, also by way of an exposed include.
func (f *frame) intoDependency(reference hcl.Traversal, label string) (hcl.Traversal, bool) {
	path := LabelPath(label)
	if isDependency(reference) {
		return follow(reference[1:], path...)
	}
	declares := func(other *frame) bool { return labelled(other.doc.body.blocks["dependency"], path[0]) != nil }
	for _, included := range f.includes {
		rest, ok := included.intoInclude(reference, append([]string{"dependency"}, path...)...)
		if ok && slices.ContainsFunc(included.mergedFrames(), declares) {
			return rest, true
		}
	}
	return nil, false
}

func isDependency(reference hcl.Traversal) bool { return reference.RootName() == "dependency" }

// reachesOutputs reports whether an expression of the frame's file can reach the outputs of a dependency.
func (f *frame) reachesOutputs(expr *expression, label string) bool {
	return slices.ContainsFunc(expr.references, func(reference hcl.Traversal) bool {
		rest, toBlock := f.intoDependency(reference, label)
		_, toOutputs := follow(rest, "outputs")
		return toBlock && toOutputs
	})
}

// getsOutputs reports whether anything can come of outputs in the group that f is the outermost frame of. For an
// include that is not merged, the including file must use one of its parts that can hold them.
func (f *frame) getsOutputs() bool {
	if f == f.top {
		return true
	}
	for _, expr := range f.child.doc.allExpressions() {
		for _, reference := range expr.references {
			rest, ok := f.intoInclude(reference)
			key, named := hclfile.Step(rest, 0)
			// An early part can hold outputs only if it has them from another include.
			if ok && (!named || key == "dependency" || partOf(key)&Early == 0 || len(f.includes) > 0 ||
				key == "locals" && f.doc.mayHaveLateLocals()) {
				return true
			}
		}
	}
	return false
}

// lateExpressions yields, with its frame, each expression that is evaluated with the dependencies' outputs.
func (e *Evaluation) lateExpressions(yield func(*frame, *expression) bool) {
	for _, f := range e.frames {
		if !f.group.getsOutputs() {
			continue
		}
		for _, expr := range f.doc.allExpressions() {
			if !yield(f, expr) {
				return
			}
		}
	}
}

// ReadsDependency reports whether the files use the inputs of an enabled dependency block, or its real outputs.
func (e *Evaluation) ReadsDependency(block config.Dependency) bool {
	return block.IsEnabled() && e.usesInputsOf(block.Name) ||
		(&dependency{Dependency: block}).hasOutputs() && e.usesOutputsOf(block.Name)
}

// usesOutputsOf reports whether the files can reach a dependency's outputs. The contents of a generate block that may
// be disabled do not count: they ask for the outputs when they are evaluated.
func (e *Evaluation) usesOutputsOf(label string) bool {
	for f, expr := range e.lateExpressions {
		if f.reachesOutputs(expr, label) && !f.doc.mayBeDisabled(expr) {
			return true
		}
	}
	return false
}

// namedOutputs returns, sorted, the outputs of a dependency that the files refer to by name. For a stack, member
// is the path of labels to the unit or nested stack that is meant.
func (e *Evaluation) namedOutputs(label string, member ...string) []string {
	var names []string
	for f, expr := range e.lateExpressions {
		for _, reference := range expr.references {
			rest, _ := f.intoDependency(f.unaliased(reference), label)
			rest, isInside := follow(rest, append([]string{"outputs"}, member...)...)
			if isInside && step(rest, 0) != "" {
				names = append(names, step(rest, 0))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// usesInputsOf reports whether any file refers to dependency.LABEL.inputs, which costs evaluating that unit.
func (e *Evaluation) usesInputsOf(label string) bool {
	for f, expr := range e.lateExpressions {
		for _, reference := range expr.references {
			reference = f.unaliased(reference)
			rest, toBlock := f.intoDependency(reference, label)
			endsEarly := toBlock && len(rest) == 0
			if step(rest, 0) == "inputs" || isDependency(reference) && endsEarly && f.indexesInputs(expr) {
				return true
			}
		}
	}
	return false
}

// indexesInputs reports whether an expression takes the inputs of something that may be a dependency: what it has made
// of that variable, as in dependency[...].inputs, or the item of a for expression.
func (f *frame) indexesInputs(expr *expression) (found bool) {
	fromDependency := func(source hcl.Expression) bool {
		return slices.ContainsFunc(source.Variables(), func(one hcl.Traversal) bool { return isDependency(f.unaliased(one)) })
	}
	isInputs := func(steps hcl.Traversal) bool { return slices.Contains(hclfile.Steps(steps), "inputs") }
	var items []string
	expr.visit(func(node hclsyntax.Node) {
		switch node := node.(type) {
		case *hclsyntax.RelativeTraversalExpr:
			found = found || isInputs(node.Traversal) && (fromDependency(node.Source) || startsAtSplatItem(node))
		case *hclsyntax.ForExpr:
			if fromDependency(node.CollExpr) {
				items = append(items, node.ValVar)
			}
		case *hclsyntax.ScopeTraversalExpr:
			found = found || slices.Contains(items, node.Traversal.RootName()) && isInputs(node.Traversal[1:])
		}
	})
	return found
}

// UsesOutput reports whether the files can reach what some keys lead to in the outputs of a dependency.
func (e *Evaluation) UsesOutput(label string, keys []string) bool {
	for f, expr := range e.lateExpressions {
		for _, reference := range expr.references {
			rest, toBlock := f.intoDependency(reference, label)
			if _, toOutput := follow(rest, append([]string{"outputs"}, keys...)...); toBlock && toOutput {
				return true
			}
		}
	}
	return false
}
