package eval

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/util"
)

// autoinclude returns the text of a member's autoinclude file: the block's body with all that the stack file can
// evaluate replaced by literals.
func (f *frame) autoinclude(member *Member, body *hclsyntax.Body) []byte {
	for _, nested := range body.Blocks {
		isMember := nested.Type == "unit" || nested.Type == "stack"
		if isMember != member.IsStack || nested.Type == "locals" || nested.Type == "autoinclude" {
			f.fail(nested.DefRange(), "Unsupported block",
				"The autoinclude of a %s cannot hold a %s block.", member.Kind(), nested.Type)
		}
	}
	for name, attribute := range body.Attributes {
		if member.IsStack || name == "values" {
			f.fail(attribute.NameRange, "Unsupported attribute", "The autoinclude of a %s cannot set %s.", member.Kind(), name)
		}
	}
	var text strings.Builder
	partialPrinter{frame: f, member: member, late: []string{"dependency", "feature"}}.body(&text, body)
	return hclwrite.Format([]byte(text.String()))
}

// partialPrinter prints what is left of expressions once everything that does not use a late variable has been
// evaluated.
type partialPrinter struct {
	*frame
	member *Member
	// late are the variables that only the unit will have, and those of the for expressions around this one.
	late []string
	// tried is set where only the unit can tell whether an error matters, as inside try, can and conditionals.
	tried bool
}

func (p partialPrinter) body(text *strings.Builder, body *hclsyntax.Body) {
	// A block's own expansion still sees the each or count of the member.
	outer := p
	p = p.withIteration(body)
	for _, attribute := range slices.SortedFunc(maps.Values(body.Attributes), func(a, b *hclsyntax.Attribute) int {
		return cmp.Compare(a.SrcRange.Start.Byte, b.SrcRange.Start.Byte)
	}) {
		if attribute.Name == "config_path" && !p.member.IsStack && !p.isLate(attribute.Expr) {
			path := p.evaluated(attribute.Expr, func(value cty.Value) string { return literal(p.fromUnit(value)) })
			fmt.Fprintf(text, "%s = %s\n", attribute.Name, path)
		} else {
			fmt.Fprintf(text, "%s = %s\n", attribute.Name, p.print(attribute.Expr))
		}
	}
	for _, nested := range body.Blocks {
		text.WriteString(nested.Type)
		for _, label := range nested.Labels {
			text.WriteString(" " + literal(cty.StringVal(label)))
		}
		text.WriteString(" {\n")
		if nested.Type == "expansion" {
			outer.body(text, nested.Body)
		} else {
			p.checkExpansion(nested)
			p.inside(nested).body(text, nested.Body)
		}
		text.WriteString("}\n")
	}
}

// checkExpansion reports the faults of a block's own expansion at their place in the stack file, and not in the file
// that is generated.
func (p partialPrinter) checkExpansion(syntax *hclsyntax.Block) {
	var checked document
	expansion, _ := checked.takeExpansion(syntax.Body)
	p.diags = append(p.diags, checked.diags...)
	isLate := func(expr *expression) bool { return p.isLate(expr.Expression.(hclsyntax.Expression)) }
	if expansion != nil && !checked.diags.HasErrors() && !slices.ContainsFunc(expansion.expressions(), isLate) {
		p.expand(&block{expansion: expansion})
	}
}

// inside returns the printer for the body of a block. A disabled dependency does without its other attributes, so in
// one that may be disabled only the unit can tell whether an error matters.
func (p partialPrinter) inside(syntax *hclsyntax.Block) partialPrinter {
	if enabled := syntax.Body.Attributes["enabled"]; enabled != nil && syntax.Type == "dependency" {
		p.tried = p.withIteration(syntax.Body).print(enabled.Expr) != "true"
	}
	return p
}

// withIteration returns the printer for a body whose own expansion hides the each or count of the member.
func (p partialPrinter) withIteration(body *hclsyntax.Body) partialPrinter {
	for _, nested := range body.Blocks {
		if nested.Type == "expansion" && nested.Body.Attributes["count"] != nil {
			p.late = append(slices.Clip(p.late), "count")
		} else if nested.Type == "expansion" {
			p.late = append(slices.Clip(p.late), "each")
		}
	}
	return p
}

// fromUnit makes an absolute path relative to the member's folder.
func (p partialPrinter) fromUnit(path cty.Value) cty.Value {
	if !filepath.IsAbs(schema.Text(path)) {
		return path
	}
	return cty.StringVal(util.Rel(p.member.Dir, path.AsString()))
}

func (p partialPrinter) isLate(expr hclsyntax.Expression) bool {
	isLate := func(reference hcl.Traversal) bool { return slices.Contains(p.late, reference.RootName()) }
	return startsAtSplatItem(expr) || slices.ContainsFunc(expr.Variables(), isLate)
}

func startsAtSplatItem(expr hclsyntax.Expression) bool {
	switch e := expr.(type) {
	case *hclsyntax.RelativeTraversalExpr:
		return startsAtSplatItem(e.Source)
	case *hclsyntax.IndexExpr:
		return startsAtSplatItem(e.Collection)
	case *hclsyntax.SplatExpr:
		return startsAtSplatItem(e.Source)
	case *hclsyntax.AnonSymbolExpr:
		return true
	}
	return false
}

// value evaluates an expression that is not late. What is unknown, after an error, becomes null.
func (p partialPrinter) value(expr hclsyntax.Expression) cty.Value {
	value := p.evaluate(&expression{Expression: expr, references: expr.Variables()}, earlyStage)
	return cty.UnknownAsNull(p.unmark(value))
}

// literal returns an expression for a value. A set stays one, since a for expression gives its items other keys.
func literal(value cty.Value) string { return typedLiteral(value, cty.Type.IsSetType) }

// typedLiteral is literal for the types of collections that are to stay what they are.
func typedLiteral(value cty.Value, keeps func(cty.Type) bool) string {
	holdsKept := false
	for _, part := range cty.DeepValues(value) {
		holdsKept = holdsKept || keeps(part.Type()) && !part.IsNull()
	}
	if !holdsKept {
		return string(hclwrite.Format(schema.Literal(value).Bytes()))
	}
	var items []string
	for key, item := range value.Elements() {
		if schema.IsMapping(value) {
			items = append(items, literal(key)+" = "+typedLiteral(item, keeps))
		} else {
			items = append(items, typedLiteral(item, keeps))
		}
	}
	text := "[" + strings.Join(items, ", ") + "]"
	if schema.IsMapping(value) {
		text = "{" + strings.Join(items, ", ") + "}"
	}
	switch kind := value.Type(); {
	case !keeps(kind):
		return text
	case kind.IsSetType():
		return "toset(" + text + ")"
	case kind.IsMapType():
		return "tomap(" + text + ")"
	default:
		return "tolist(" + text + ")"
	}
}

// compared prints one side of == or !=, which tell a list from a tuple, and a map from an object.
func (p partialPrinter) compared(expr hclsyntax.Expression) string {
	if p.isLate(expr) {
		return p.operand(expr)
	}
	return p.evaluated(expr, func(value cty.Value) string { return typedLiteral(value, cty.Type.IsCollectionType) })
}

// evaluated prints the value of an expression that is not late, as show gives it.
func (p partialPrinter) evaluated(expr hclsyntax.Expression, show func(cty.Value) string) string {
	before := len(p.diags)
	value := p.value(expr)
	if p.tried && len(p.diags) > before {
		reason := p.diags[before].Summary + ": " + p.diags[before].Detail
		p.diags = p.diags[:before]
		// This fails too, with the reason, should the unit come to need it.
		return "tobool(" + literal(cty.StringVal(reason)) + ")"
	}
	return show(value)
}

func (p partialPrinter) print(expr hclsyntax.Expression) string {
	if !p.isLate(expr) {
		return p.evaluated(expr, literal)
	}
	switch e := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return traversal(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return p.operand(e.Source) + traversal(e.Traversal)
	case *hclsyntax.IndexExpr:
		return p.operand(e.Collection) + "[" + p.print(e.Key) + "]"
	case *hclsyntax.SplatExpr:
		return p.operand(e.Source) + "[*]" + p.print(e.Each)
	case *hclsyntax.ParenthesesExpr:
		return "(" + p.print(e.Expression) + ")"
	case *hclsyntax.UnaryOpExpr:
		return operator(e.Op) + p.operand(e.Val)
	case *hclsyntax.BinaryOpExpr:
		if e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual {
			return p.compared(e.LHS) + " " + operator(e.Op) + " " + p.compared(e.RHS)
		}
		return p.operand(e.LHS) + " " + operator(e.Op) + " " + p.operand(e.RHS)
	case *hclsyntax.ConditionalExpr:
		// As in any conditional, an error in an arm matters only if that arm is taken.
		p.tried = true
		return p.operand(e.Condition) + " ? " + p.operand(e.TrueResult) + " : " + p.operand(e.FalseResult)
	case *hclsyntax.TupleConsExpr:
		return "[" + p.list(e.Exprs) + "]"
	case *hclsyntax.ObjectConsExpr:
		return p.object(e)
	case *hclsyntax.ObjectConsKeyExpr:
		return "(" + p.print(e.Wrapped) + ")"
	case *hclsyntax.FunctionCallExpr:
		p.tried = p.tried || e.Name == "try" || e.Name == "can"
		if e.ExpandFinal {
			return e.Name + "(" + p.list(e.Args) + "...)"
		}
		return e.Name + "(" + p.list(e.Args) + ")"
	case *hclsyntax.ForExpr:
		return p.loop(e)
	case *hclsyntax.TemplateExpr:
		return p.template(e)
	case *hclsyntax.TemplateWrapExpr:
		return p.print(e.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		return `join("", ` + p.print(e.Tuple) + ")"
	}
	// Only the item of a splat is left, and that is not written.
	return ""
}

// operand prints an expression so that it stays in one piece beside an operator.
func (p partialPrinter) operand(expr hclsyntax.Expression) string {
	switch expr.(type) {
	case *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr, *hclsyntax.ConditionalExpr, *hclsyntax.SplatExpr,
		*hclsyntax.TemplateWrapExpr:
		if !startsAtSplatItem(expr) {
			return "(" + p.print(expr) + ")"
		}
	}
	return p.print(expr)
}

func (p partialPrinter) list(items []hclsyntax.Expression) string {
	printed := make([]string, len(items))
	for i, item := range items {
		printed[i] = p.print(item)
	}
	return strings.Join(printed, ", ")
}

func (p partialPrinter) object(e *hclsyntax.ObjectConsExpr) string {
	text := "{\n"
	for _, item := range e.Items {
		key := p.print(item.KeyExpr)
		if bare := strings.Trim(key, `"`); key[0] == '"' && bare != "for" && hclsyntax.ValidIdentifier(bare) {
			key = bare
		}
		text += key + " = " + p.print(item.ValueExpr) + "\n"
	}
	return text + "}"
}

func (p partialPrinter) loop(e *hclsyntax.ForExpr) string {
	text := "for " + strings.TrimPrefix(e.KeyVar+", ", ", ") + e.ValVar + " in " + p.operand(e.CollExpr) + " : "
	p.late = append(slices.Clone(p.late), e.KeyVar, e.ValVar)
	if e.KeyExpr != nil {
		text += p.operand(e.KeyExpr) + " => "
	}
	text += p.operand(e.ValExpr)
	if e.Group {
		text += "..."
	}
	if e.CondExpr != nil {
		text += " if " + p.print(e.CondExpr)
	}
	if e.KeyExpr != nil {
		return "{" + text + "}"
	}
	return "[" + text + "]"
}

func (p partialPrinter) template(e *hclsyntax.TemplateExpr) string {
	var text, known string
	late := 0
	// Known text is quoted as a whole, since a "$" and a "{" from two parts must not meet unescaped.
	flush := func() {
		quoted := literal(cty.StringVal(known))
		text, known = text+quoted[1:len(quoted)-1], ""
	}
	for _, part := range e.Parts {
		if !p.isLate(part) && !p.tried {
			asText := &hclsyntax.TemplateExpr{Parts: []hclsyntax.Expression{part}, SrcRange: part.Range()}
			known += schema.Text(p.value(asText))
			continue
		}
		if strings.HasSuffix(known, "$") {
			text, known = text+"${"+literal(cty.StringVal(known))+"}", ""
		}
		flush()
		text, late = text+"${"+p.print(part)+"}", late+1
	}
	flush()
	if strings.HasPrefix(text, "${") && late == 1 && strings.HasSuffix(text, "}") {
		// A template of one interpolation alone would give that value, and not a string.
		text += `${""}`
	}
	return `"` + text + `"`
}

func traversal(steps hcl.Traversal) string {
	return string(hclwrite.TokensForTraversal(steps).Bytes())
}

func operator(op *hclsyntax.Operation) string {
	return map[*hclsyntax.Operation]string{
		hclsyntax.OpLogicalOr: "||", hclsyntax.OpLogicalAnd: "&&", hclsyntax.OpLogicalNot: "!", hclsyntax.OpNegate: "-",
		hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=",
		hclsyntax.OpGreaterThan: ">", hclsyntax.OpGreaterThanOrEqual: ">=",
		hclsyntax.OpLessThan: "<", hclsyntax.OpLessThanOrEqual: "<=", hclsyntax.OpAdd: "+", hclsyntax.OpSubtract: "-",
		hclsyntax.OpMultiply: "*", hclsyntax.OpDivide: "/", hclsyntax.OpModulo: "%",
	}[op]
}
