package tfcode

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
)

// This file tells what a file of code is for, by the types of its blocks.

// MakesResources reports whether a file has a resource or calls a module.
func MakesResources(path string) bool {
	text, _ := hclfile.Source(path) // A file that cannot be read shows nothing.
	file, err := hclfile.Parse(path, text)
	if err != nil {
		return false
	}
	content, _, _ := file.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "resource", LabelNames: []string{"type", "name"}}, {Type: "module", LabelNames: []string{"name"}},
	}})
	return len(content.Blocks) > 0
}

// OnlyConnects reports whether a file with this name and text is code that has only provider and terraform blocks.
func OnlyConnects(name, text string) bool {
	file, err := hclfile.Parse(name, []byte(text))
	if err != nil || !IsCodeFile(name) {
		return false
	}
	_, diags := file.Body.Content(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "provider", LabelNames: []string{"name"}}, {Type: "terraform"},
	}})
	return !diags.HasErrors()
}
