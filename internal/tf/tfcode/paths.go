package tfcode

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
)

// writtenPath is an expression read as a path.
type writtenPath struct {
	// start is its fixed beginning, with "." for path.module, path.root and path.cwd. It is "" if there is none.
	start string
	// computed says that more follows, which is no constant.
	computed bool
	// fromModule says that it starts at the module's folder, and not where Terraform runs.
	fromModule bool
}

func readPath(expr hclsyntax.Expression) writtenPath {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		if anchor := NameAfter("path", expr.Traversal); anchor != "" {
			return writtenPath{start: ".", fromModule: anchor == "module"}
		}
	case *hclsyntax.TemplateWrapExpr:
		return readPath(expr.Wrapped)
	case *hclsyntax.FunctionCallExpr:
		if expr.Name == "abspath" && len(expr.Args) == 1 {
			return readPath(expr.Args[0])
		}
	case *hclsyntax.LiteralValueExpr:
		return writtenPath{start: stringOf(expr, nil)}
	case *hclsyntax.TemplateExpr:
		var whole writtenPath
		for _, part := range expr.Parts {
			next := readPath(part)
			whole = writtenPath{whole.start + next.start, next.computed, whole.fromModule || next.fromModule}
			if whole.computed {
				break
			}
		}
		return whole
	}
	return writtenPath{computed: true}
}

// nodesOf returns the expressions of one type in a file of either syntax. To save time it passes over a file, and in
// JSON a string, that does not contain marker.
func nodesOf[T hclsyntax.Node](file *hcl.File, marker string) []T {
	if !bytes.Contains(file.Bytes, []byte(marker)) {
		return nil
	}
	if body, ok := file.Body.(*hclsyntax.Body); ok {
		return nodesIn[T](body)
	}
	var found []T
	decoder := json.NewDecoder(bytes.NewReader(file.Bytes))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if text, ok := token.(string); ok && strings.Contains(text, marker) {
			if expr, err := hclfile.ParseTemplate("", []byte(text)); err == nil {
				found = append(found, nodesIn[T](expr)...)
			}
		}
	}
	return found
}

func nodesIn[T hclsyntax.Node](root hclsyntax.Node) []T {
	var found []T
	hclfile.Visit(root, func(node hclsyntax.Node) {
		if wanted, ok := node.(T); ok {
			found = append(found, wanted)
		}
	})
	return found
}
