package tfcode

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/terragrunt/terragrunt/internal/lang/funcs"
	"github.com/terragrunt/terragrunt/util"
)

const (
	// gap stands in a text for a part that cannot be known.
	gap = "\x00"
	// maxTexts limits the texts that one expression may stand for.
	maxTexts = 64
)

var pureFunctions = sync.OnceValue(func() *hcl.EvalContext { return &hcl.EvalContext{Functions: funcs.Pure()} })

// instance is a module as one chain of calls leads to it. It works out what can be known of expressions before
// Terraform runs.
type instance struct {
	placedModule
	// root is the folder in which Terraform runs.
	root string
	// caller has the module block called name. The root module has none, and its variables are unknown without inputs.
	caller *instance
	name   string
	inputs func() map[string]cty.Value
	// candidates is Given.Named.
	candidates func() []string

	// vague says that reads has met a path that it cannot work out.
	vague bool
	// openEnded has the folders at which the paths start whose end it cannot work out.
	openEnded []string
	// isComputed says that some source on the way here is an expression, so that the Requirements lack the module.
	isComputed bool

	// These are by address. Each is entered as unknown before it is worked out, which ends a cycle.
	values     map[string]cty.Value
	localTexts map[string][]string
}

// texts returns the strings that an expression may give. Every arm of a choice counts.
func (in *instance) texts(expr hcl.Expression) []string {
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return in.texts(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return in.texts(expr.Wrapped)
	case *hclsyntax.TemplateExpr:
		return in.combine(expr.Parts, func(parts []string) string { return strings.Join(parts, "") })
	case *hclsyntax.ConditionalExpr:
		return in.anyOf(expr.TrueResult, expr.FalseResult)
	case *hclsyntax.ScopeTraversalExpr:
		if NameAfter("local", expr.Traversal) != "" && len(expr.Traversal) == 2 {
			return in.textsOfLocal(Address(expr.Traversal))
		}
	case *hclsyntax.FunctionCallExpr:
		if texts := in.textsOfCall(expr); texts != nil {
			return texts
		}
	}
	value, err := convert.Convert(in.value(expr), cty.String)
	switch {
	case err != nil || value.IsNull():
		return []string{gap}
	case value.IsKnown():
		return []string{value.AsString()}
	}
	return []string{value.Range().StringPrefix() + gap}
}

// textsOfCall returns nil unless the function is one that builds or chooses paths.
func (in *instance) textsOfCall(call *hclsyntax.FunctionCallExpr) []string {
	if call.ExpandFinal || len(call.Args) == 0 {
		return nil
	}
	switch functionName(call) {
	case "try", "coalesce", "pathexpand":
		return in.anyOf(call.Args...)
	case "abspath":
		return in.combine(call.Args, func(args []string) string {
			if strings.Contains(args[0], gap) {
				return args[0]
			}
			return filepath.ToSlash(util.Abs(in.root, args[0]))
		})
	case "join":
		if list, ok := call.Args[len(call.Args)-1].(*hclsyntax.TupleConsExpr); ok && len(call.Args) == 2 {
			return in.combine(slices.Concat(call.Args[:1], list.Exprs), func(args []string) string {
				return strings.Join(args[1:], args[0])
			})
		}
	case "format":
		return in.combine(call.Args, func(args []string) string {
			values := make([]cty.Value, len(args))
			for i, arg := range args {
				values[i] = cty.StringVal(arg)
			}
			if text, err := pureFunctions().Functions["format"].Call(values); err == nil {
				return text.AsString()
			}
			// A gap is no number, so only the verbs for strings at the start can be filled in.
			text := args[0]
			for _, arg := range args[1:] {
				if before, after, _ := strings.Cut(text, "%"); strings.HasPrefix(after, "s") {
					text = before + arg + after[1:]
				}
			}
			return strings.ReplaceAll(text, "%", gap)
		})
	}
	return nil
}

func (in *instance) anyOf(exprs ...hclsyntax.Expression) []string {
	var texts []string
	for _, expr := range exprs {
		texts = append(texts, in.texts(expr)...)
	}
	return fewer(texts)
}

// combine returns what build makes of each way to take one text of every expression.
func (in *instance) combine(exprs []hclsyntax.Expression, build func([]string) string) []string {
	ways := [][]string{nil}
	for _, expr := range exprs {
		texts := in.texts(expr)
		if len(ways)*len(texts) > maxTexts {
			texts = []string{gap}
		}
		var longer [][]string
		for _, way := range ways {
			for _, text := range texts {
				longer = append(longer, append(slices.Clip(way), text))
			}
		}
		ways = longer
	}
	built := make([]string, len(ways))
	for i, way := range ways {
		built[i] = build(way)
	}
	return fewer(built)
}

// fewer drops repetitions, and the end of a text that is too long for a path.
func fewer(texts []string) []string {
	const longest = 4096
	for i, text := range texts {
		if len(text) > longest {
			texts[i] = text[:longest] + gap
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func (in *instance) textsOfLocal(address string) []string {
	if in.localTexts == nil {
		in.localTexts = map[string][]string{}
	}
	if in.localTexts[address] == nil {
		in.localTexts[address] = []string{gap}
		if expr := in.named(address); expr != nil {
			in.localTexts[address] = in.texts(expr)
		}
	}
	return in.localTexts[address]
}

// named returns the expression of a local or of a module's argument, or nil. Override files come last, and win.
func (in *instance) named(address string) hcl.Expression {
	for _, file := range slices.Backward(in.files) {
		if file.expressions == nil {
			continue
		}
		if expr := file.expressions().named[address]; expr != nil {
			return expr
		}
	}
	return nil
}

// value evaluates an expression, in which all but path, local and var is unknown. So is what fails.
func (in *instance) value(expr hcl.Expression) (value cty.Value) {
	defer func() {
		// cty panics on some combinations of marked, null and unknown values.
		if recover() != nil {
			value = cty.DynamicVal
		}
	}()
	scope, used := pureFunctions().NewChild(), map[string]map[string]cty.Value{"path": {}, "local": {}, "var": {}}
	scope.Variables, scope.Functions = map[string]cty.Value{}, map[string]function.Function{"abspath": in.abspath()}
	for _, reference := range expr.Variables() {
		root, name := reference.RootName(), stepName(reference, 1)
		scope.Variables[root] = cty.DynamicVal
		if used[root] != nil {
			used[root][name] = in.valueOf(root, name)
			scope.Variables[root] = cty.ObjectVal(used[root])
		}
	}
	value, _ = expr.Value(scope) // The parts that fail are unknown, and the rest still tells something.
	return funcs.Unmark(value)
}

func (in *instance) abspath() function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}}, Type: function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			return cty.StringVal(filepath.ToSlash(util.Abs(in.root, args[0].AsString()))), nil
		},
	})
}

func (in *instance) valueOf(root, name string) cty.Value {
	address := root + "." + name
	if value, ok := in.values[address]; ok {
		return value
	}
	if in.values == nil {
		in.values = map[string]cty.Value{}
	}
	value := cty.DynamicVal
	switch in.values[address] = value; {
	case address == "path.module":
		value = cty.StringVal(util.Rel(in.root, in.dir))
	case address == "path.root":
		value = cty.StringVal(".")
	case address == "path.cwd":
		value = cty.StringVal(filepath.ToSlash(in.root))
	case root == "var":
		value = in.variable(name)
	case root == "local" && in.named(address) != nil:
		value = in.value(in.named(address))
	}
	in.values[address] = value
	return value
}

func (in *instance) variable(name string) cty.Value {
	switch {
	case in.caller != nil:
		if expr := in.caller.named("module." + in.name + "." + name); expr != nil {
			return in.caller.value(expr)
		}
	case in.inputs == nil:
		return cty.DynamicVal
	default:
		if value, ok := in.inputs()[name]; ok {
			return value
		}
	}
	if variable, _ := in.Variable(name); variable.HasDefault {
		return variable.Default
	}
	return cty.DynamicVal
}

// allStrings returns the known strings at any depth in the module's variables and locals, and the paths in those.
func (in *instance) allStrings() []string {
	var values []cty.Value
	for _, variable := range in.Variables {
		values = append(values, in.valueOf("var", variable.Name))
	}
	for _, file := range in.files {
		for name := range file.locals {
			values = append(values, in.valueOf("local", name))
		}
	}
	var found []string
	if in.candidates != nil {
		found = in.candidates()
	}
	for _, value := range cty.DeepValues(cty.TupleVal(values)) {
		if value.Type() == cty.String && value.IsKnown() && !value.IsNull() {
			found = append(found, value.AsString())
		}
	}
	// A string may be a list or a structure.
	isSeparator := func(r rune) bool { return strings.ContainsRune("\n,;\"'[]{}", r) }
	isNoPath := func(word string) bool { return !filepath.IsAbs(word) && !leadsUp(word) }
	for _, text := range found {
		for word := range strings.FieldsFuncSeq(text, isSeparator) {
			// Spaces divide a list if it has only paths, and otherwise a command line or a sentence.
			if parts := strings.Fields(word); !slices.ContainsFunc(parts, isNoPath) {
				found = append(found, parts...)
			} else if word = strings.TrimSpace(word); !isNoPath(word) {
				found = append(found, word)
			}
		}
	}
	return found
}
