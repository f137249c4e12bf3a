package eval

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/lang/funcs"
	"github.com/terragrunt/terragrunt/util"
)

// NoteUnevaluatedReads adds to Reads the files named by calls that unknown outputs keep from being made, such as one in
// the body of a for expression over an output.
func (e *Evaluation) NoteUnevaluatedReads() {
	diags, failure := slices.Clone(e.diags), e.failure
	e.noteFileArguments()
	for _, dependency := range e.top.grouped(Edges).Dependency {
		path, exists := e.loader.Target(util.Abs(e.dir, dependency.ConfigPath))
		if exists && e.usesInputsOf(dependency.Name) {
			_, _ = e.inputsOf(path) // Only what it reads counts here.
		}
	}
	// An error here says nothing of the configuration: most come from a path that uses a for expression's variable.
	e.diags, e.failure = diags, failure
}

// noteFileArguments is the part of NoteUnevaluatedReads that looks at the evaluation's own files. It may add errors.
func (e *Evaluation) noteFileArguments() {
	for _, f := range e.frames {
		if len(f.unknowns) > 0 {
			for _, expr := range f.doc.body.expressions() {
				expr.visit(f.noteFileArgument)
			}
		}
	}
}

// UnknownWord stands for what is not known in the strings of PartlyKnown.
const UnknownWord = "unknown"

// PartlyKnown returns the strings that are written in an attribute of the blocks with a label, if its value is not
// wholly known. UnknownWord stands in them for each part that is not.
func (e *Evaluation) PartlyKnown(label, attribute string) []string {
	diags, failure := slices.Clone(e.diags), e.failure
	var texts []string
	for _, f := range e.frames {
		for _, unknown := range f.unknowns {
			if unknown.Label != label || unknown.Attribute != attribute {
				continue
			}
			for _, expr := range f.doc.body.expressions() {
				if f.located(expr.Range()) == unknown.Range {
					expr.visit(func(node hclsyntax.Node) { texts = append(texts, f.partlyKnown(node)...) })
				}
			}
		}
	}
	// As above, an error here says nothing of the configuration.
	e.diags, e.failure = diags, failure
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// partlyKnown returns the string of a template, those of the arguments of a call such as format, or those that a loop
// or a choice may give.
func (f *frame) partlyKnown(node hclsyntax.Node) []string {
	var sketched, searched []hclsyntax.Expression
	switch node := node.(type) {
	case *hclsyntax.TemplateExpr:
		sketched = []hclsyntax.Expression{node}
	case *hclsyntax.ForExpr:
		searched = []hclsyntax.Expression{node.CollExpr, node.ValExpr}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range node.Items {
			if !f.valueOf(item.KeyExpr).IsKnown() {
				searched = append(searched, item.ValueExpr)
			}
		}
	case *hclsyntax.ConditionalExpr:
		if !f.valueOf(node.Condition).IsKnown() {
			searched = []hclsyntax.Expression{node.TrueResult, node.FalseResult}
		}
	case *hclsyntax.IndexExpr:
		if !f.valueOf(node.Key).IsKnown() {
			searched = []hclsyntax.Expression{node.Collection}
		}
	case *hclsyntax.FunctionCallExpr:
		sketched, searched = node.Args, node.Args
		if node.Name == "format" {
			sketched = append(slices.Clip(sketched), node)
		} else if node.Name == "templatefile" && len(sketched) == 2 {
			sketched = append(slices.Clip(sketched), f.withoutUnknowns(node))
		}
	}
	var texts []string
	for _, expr := range sketched {
		texts = append(texts, strings.ReplaceAll(f.sketch(expr), gap, UnknownWord))
	}
	// A collection that is known, such as a local, may be merged with one that is not, or be chosen from by an output.
	for _, expr := range searched {
		for _, part := range cty.DeepValues(f.valueOf(expr)) {
			if text := schema.Text(part); text != "" {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// withoutUnknowns returns a call of templatefile whose variables have a word for each part that is not known.
func (f *frame) withoutUnknowns(call *hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	given := call.Args[1]
	variables := f.valueOf(given)
	filled := *call
	filled.Args = []hclsyntax.Expression{
		call.Args[0], &hclsyntax.LiteralValueExpr{Val: schema.KnownAs(variables, UnknownWord), SrcRange: given.Range()},
	}
	return &filled
}

// noteFileArgument notes the file that a node names, if the node calls a function that reads one.
func (f *frame) noteFileArgument(node hclsyntax.Node) {
	call, ok := node.(*hclsyntax.FunctionCallExpr)
	if !ok || len(call.Args) == 0 {
		return
	}
	base := f.doc.dir
	switch call.Name {
	case "run_cmd":
		var words []string
		for _, arg := range call.Args {
			hclfile.Visit(arg, func(node hclsyntax.Node) {
				words = append(words, f.partlyKnown(node)...)
			})
		}
		f.noteCommand(append(f.partlyKnown(call), words...))
		return
	case readConfigName, "read_tfvars_file", "sops_decrypt_file", "mark_as_read", "mark_glob_as_read":
		base = f.dir
	default:
		if call.Name != "templatefile" && !strings.HasPrefix(call.Name, "file") {
			return
		}
	}
	path, whole := f.knownStart(call.Args[0])
	if call.Name == "fileset" && whole && len(call.Args) > 1 {
		pattern, known := f.knownStart(call.Args[1])
		if !known {
			pattern = "**"
		}
		fileContext{f}.NoteGlob(util.Abs(base, path), pattern)
		return
	}
	if wildcard := strings.IndexAny(path, "*?[{"); call.Name == "mark_glob_as_read" && wildcard >= 0 {
		path, whole = path[:wildcard], false
	}
	switch {
	case whole:
		fileContext{f}.NoteFile(util.Abs(base, path))
		if call.Name == "templatefile" {
			f.noteTemplateReads(util.Abs(base, path))
		}
	case strings.Contains(path, "/"):
		// Of "policies/${name}.json" only the start is known, and any file that it could become counts.
		fileContext{f}.NoteGlob(util.Abs(base, path[:strings.LastIndex(path, "/")+1]), "**")
	default:
		f.noteCandidates(base, call.Args[0])
	}
}

// noteCandidates notes the files among which an output may choose: those that the parts of a path's expression name,
// and the locals of its file.
func (f *frame) noteCandidates(base string, path hclsyntax.Expression) {
	var texts []string
	hclfile.Visit(path, func(node hclsyntax.Node) { texts = append(texts, f.partlyKnown(node)...) })
	for _, value := range cty.DeepValues(funcs.Unmark(cty.ObjectVal(f.locals))) {
		texts = append(texts, schema.Text(value))
	}
	for _, text := range texts {
		if file := util.Abs(base, text); util.IsFile(file) {
			fileContext{f}.NoteFile(file)
		}
	}
}

// noteTemplateReads notes the files that a template names, which is not rendered while its variables are unknown. It
// does not look into further templates.
func (f *frame) noteTemplateReads(file string) {
	text, _ := hclfile.Source(file) // The unit reports a template that is missing or broken.
	template, err := hclfile.ParseTemplate(file, text)
	if err != nil {
		return
	}
	hclfile.Visit(template, func(node hclsyntax.Node) {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && call.Name == "templatefile" {
			asFile := *call
			asFile.Name = "file"
			node = &asFile
		}
		f.noteFileArgument(node)
	})
}

// knownStart returns as much of the start of a string as is known, and whether that is all of it.
func (f *frame) knownStart(expr hclsyntax.Expression) (text string, whole bool) {
	text, _, hasGap := strings.Cut(f.sketch(expr), gap)
	return text, !hasGap
}

// valueOf returns the unmarked value of a part of an expression. It may add errors.
func (f *frame) valueOf(expr hclsyntax.Expression) cty.Value {
	return funcs.Unmark(f.evaluate(&expression{Expression: expr, references: expr.Variables()}, lateStage))
}

// gap stands for a part of a string that is not known.
const gap = "\x00"

var formatVerb = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[^a-z%]*[a-z]`) })

// sketch returns a string with a gap for each part that waits for an output, or for a for expression's variable.
func (f *frame) sketch(expr hclsyntax.Expression) string {
	value := f.valueOf(expr)
	if text, err := convert.Convert(value, cty.String); err == nil && text.IsKnown() && !text.IsNull() {
		return text.AsString()
	}
	if template, ok := expr.(*hclsyntax.TemplateExpr); ok {
		var text strings.Builder
		for _, part := range template.Parts {
			text.WriteString(f.sketch(part))
		}
		return text.String()
	}
	if call, ok := expr.(*hclsyntax.FunctionCallExpr); ok && call.Name == "format" && len(call.Args) > 0 {
		args := call.Args[1:]
		return formatVerb().ReplaceAllStringFunc(f.sketch(call.Args[0]), func(verb string) string {
			if len(args) == 0 {
				return gap
			}
			next := args[0]
			args = args[1:]
			if verb != "%s" && verb != "%v" {
				return gap
			}
			return f.sketch(next)
		})
	}
	if value.Type() == cty.String && !value.IsNull() {
		return value.Range().StringPrefix() + gap
	}
	return gap
}
