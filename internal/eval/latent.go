package eval

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/funcs"
	"github.com/terragrunt/terragrunt/util"
)

// NoteLatentReads adds to Reads the files named by calls that unknown outputs keep from being made, such as one in the
// body of a for expression over an output.
func (e *Evaluation) NoteLatentReads() {
	before := len(e.diags)
	for _, f := range e.frames {
		if len(f.holes) > 0 {
			f.noteLatentReads(f.doc.body)
		}
	}
	// Most of those paths that cannot be evaluated use a variable of the for expression.
	e.diags = e.diags[:before]
}

func (f *frame) noteLatentReads(b *block) {
	for _, nested := range b.blocks {
		for _, inner := range nested {
			f.noteLatentReads(inner)
		}
	}
	for _, expr := range b.attributes {
		if root, ok := expr.Expression.(hclsyntax.Node); ok {
			_ = hclsyntax.VisitAll(root, f.noteFileArgument)
		}
	}
}

func (f *frame) noteFileArgument(node hclsyntax.Node) hcl.Diagnostics {
	call, ok := node.(*hclsyntax.FunctionCallExpr)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	base := f.doc.dir
	switch {
	case call.Name == readConfigName || call.Name == "read_tfvars_file" || call.Name == "sops_decrypt_file":
		base = f.dir
	case call.Name != "templatefile" && !strings.HasPrefix(call.Name, "file") || call.Name == "fileset":
		return nil
	}
	path := funcs.Unmark(f.evaluate(&expression{call.Args[0], call.Args[0].Variables()}, lateStage))
	switch {
	case path.Type() != cty.String || path.IsNull():
	case path.IsKnown():
		f.facts.reads.Other = append(f.facts.reads.Other, util.Abs(base, path.AsString()))
	default:
		// Of "policies/${name}.json" the start is known, and any file that it could become counts.
		if prefix := path.Range().StringPrefix(); strings.Contains(prefix, "/") {
			f.facts.reads.Globs = append(f.facts.reads.Globs, joinGlob(util.Abs(base, prefix[:strings.LastIndex(prefix, "/")+1]), "**"))
		}
	}
	return nil
}
