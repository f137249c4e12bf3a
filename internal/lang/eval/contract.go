package eval

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/base/spelling"
	"github.com/terragrunt/terragrunt/internal/lang/funcs"
)

// OutputUse is a place that names an output of a dependency.
type OutputUse struct {
	// Keys follow "outputs": the name of the output first, or for a stack the labels that lead to a unit.
	Keys []string
	At   hcl.Range
}

// OutputUses returns where the files name the outputs of a dependency, outside try, can and disabled generate blocks,
// in file order. A local that only stands for the outputs is seen through.
func (e *Evaluation) OutputUses(name string) []OutputUse {
	var uses []OutputUse
	for f, expr := range e.lateExpressions {
		if f.isDisabledContents(expr) {
			continue
		}
		for _, reference := range expr.references {
			rest, _ := f.intoDependency(f.unaliased(reference), name)
			if step(rest, 0) == "outputs" && step(rest, 1) != "" && !expr.tries(reference) {
				uses = append(uses, OutputUse{hclfile.Steps(rest[1:]), e.located(reference.SourceRange())})
			}
		}
	}
	slices.SortFunc(uses, func(a, b OutputUse) int {
		return cmp.Or(cmp.Compare(a.At.Filename, b.At.Filename), cmp.Compare(a.At.Start.Byte, b.At.Start.Byte))
	})
	return uses
}

// unaliased replaces the start of a reference to a local that is itself just a reference.
func (f *frame) unaliased(reference hcl.Traversal) hcl.Traversal {
	for range len(f.doc.locals) {
		local := f.doc.locals[step(reference, 1)]
		if reference.RootName() != "local" || local == nil {
			break
		}
		alias, ok := local.Expression.(*hclsyntax.ScopeTraversalExpr)
		if !ok {
			break
		}
		reference = slices.Concat(alias.Traversal, reference[2:])
	}
	return reference
}

// tries reports whether one of the expression's references stands inside try or can.
func (e *expression) tries(reference hcl.Traversal) (inside bool) {
	if _, isNative := e.Expression.(hclsyntax.Node); !isNative {
		// The JSON syntax has no nodes to tell by.
		text := string(e.Range().SliceBytes(e.source))
		return strings.Contains(text, "try(") || strings.Contains(text, "can(")
	}
	e.visit(func(node hclsyntax.Node) {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && (call.Name == "try" || call.Name == "can") {
			inside = inside || call.Range().ContainsOffset(reference.SourceRange().Start.Byte)
		}
	})
	return inside
}

// listOutputs adds, to the error for a key that a dependency's outputs lack, those that they have.
func (f *frame) listOutputs(diag *hcl.Diagnostic, expr *expression, scope *hcl.EvalContext) {
	for _, reference := range expr.references {
		missing := slices.IndexFunc(reference, func(one hcl.Traverser) bool {
			return diag.Subject != nil && one.SourceRange() == *diag.Subject
		})
		if missing < 1 || !slices.Contains(hclfile.Steps(f.unaliased(reference[:missing])), "outputs") {
			continue
		}
		owner, _ := reference[:missing].TraverseAbs(scope) // The steps before the one that failed are sound.
		owner = schema.Plain(funcs.Unmark(owner))
		isOutputs := func(d Resolved) bool { return schema.IsMapping(d.Outputs) && schema.Plain(d.Outputs).RawEquals(owner) }
		if schema.IsMapping(owner) && slices.ContainsFunc(f.origin.resolved, isOutputs) {
			diag.Detail += outputsText(step(reference, missing), owner)
		}
	}
}

func outputsText(missing string, outputs cty.Value) string {
	names := slices.Sorted(maps.Keys(outputs.AsValueMap()))
	return " The dependency's outputs are: " + cmp.Or(strings.Join(names, ", "), "none") + "." +
		spelling.Hint(missing, names)
}
