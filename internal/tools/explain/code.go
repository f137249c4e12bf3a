package explain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// code is what a unit's run folder would declare: its module, its own files and its generated ones.
type code struct {
	// dirs are the folders whose files it has, the one that wins last.
	dirs      []string
	outputs   []string
	variables map[string]declaration
	// isPartial says that a generated file, whose text is not known, may declare more.
	isPartial bool
}

// declaration is a variable with its place, in words for the user. typeExpr is nil if it has no type.
type declaration struct {
	tfcode.Variable
	typeExpr hcl.Expression
	file     string
	line     int
}

// codeOf reads the code of a unit whose terraform and generate blocks are evaluated. It fetches a remote source to a
// temporary folder, and changes nothing of the unit's.
func codeOf(ctx context.Context, u *load.Unit) (*code, error) {
	if !u.Knows(eval.Source) {
		return nil, errors.New("its source is not known without outputs or credentials")
	}
	place, err := u.Place()
	if err != nil {
		return nil, err
	}
	c := &code{variables: map[string]declaration{}}
	files := map[string]codeFile{}
	module, shown := place.Source.LocalModuleDir(), ""
	if module == "" {
		if module, err = u.Download(ctx, place.Source); err != nil {
			return nil, err
		}
		shown = place.Source.String() + " "
	}
	binary, _ := u.Binary().Version(ctx) // Without a binary, .tofu files count.
	for _, dir := range slices.Compact([]string{module, u.Dir}) {
		syntax, err := tfcode.Parse(dir, binary.Number == nil || binary.ReadsTofuFiles())
		if err != nil {
			return nil, err
		}
		for _, file := range syntax.Files {
			if name := filepath.Join(dir, file.Name); !file.Shadowed && (dir == u.Dir || shown == "") {
				files[file.Name] = codeFile{name, file.Content}
			} else if !file.Shadowed {
				files[file.Name] = codeFile{shown + file.Name, file.Content}
			}
		}
		c.dirs = append(c.dirs, dir)
	}
	c.addGenerated(u, files)
	c.declare(u, files)
	return c, nil
}

// codeFile is a file of code, with the name that the user knows it by.
type codeFile struct {
	shown   string
	content *hcl.File
}

func (c *code) addGenerated(u *load.Unit, files map[string]codeFile) {
	for _, block := range u.Config.Generate {
		name := filepath.Clean(block.Path)
		_, exists := files[name]
		if block.Disable || !tfcode.IsCodeFile(name) || filepath.Dir(name) != "." || exists && block.IfExists == "skip" {
			continue
		}
		content, err := hclfile.Parse(name, []byte(block.Contents))
		if err == nil && block.Contents != "" {
			files[name] = codeFile{fmt.Sprintf("generate %q", block.Name), content}
			continue
		}
		texts := u.PartlyKnown(block.Name, "contents")
		isUnknown := slices.ContainsFunc(u.Unknowns(eval.Generate), func(one eval.Unknown) bool {
			return one.Label == block.Name
		})
		c.isPartial = c.isPartial || isUnknown && (len(texts) == 0 || strings.Contains(strings.Join(texts, ""), "output"))
	}
}

func (c *code) declare(u *load.Unit, files map[string]codeFile) {
	for _, overrides := range []bool{false, true} {
		for name, file := range files {
			if (tfcode.File{Name: name}).IsOverride() != overrides {
				continue
			}
			module := u.Code().ReadText(name, string(file.content.Bytes))
			c.outputs = append(c.outputs, module.Outputs...)
			for _, block := range tfcode.Blocks(file.content.Body, "variable name") {
				variable, _ := module.Variable(block.Labels[0])
				declared := declaration{Variable: variable, file: file.shown, line: block.DefRange.Start.Line}
				if attribute := tfcode.Attributes(block.Body, "type")["type"]; attribute != nil {
					declared.typeExpr = attribute.Expr
				} else if base, ok := c.variables[variable.Name]; ok {
					declared = base
				}
				declared.Sensitive = declared.Sensitive || variable.Sensitive || c.variables[variable.Name].Sensitive
				declared.Ephemeral = declared.Ephemeral || variable.Ephemeral || c.variables[variable.Name].Ephemeral
				c.variables[variable.Name] = declared
			}
		}
	}
	slices.Sort(c.outputs)
}

// shownPath returns a path as the user sees it from a folder. Other text stays as it is.
func shownPath(dir, path string) string {
	if filepath.IsAbs(path) {
		return util.Rel(dir, path)
	}
	return path
}
