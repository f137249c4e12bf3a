// Package explain answers questions about a repository: where a value comes from, who uses an output, and whether units
// fit each other.
package explain

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/hclfile"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/base/spelling"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/unit/command"
	"github.com/terragrunt/terragrunt/internal/unit/load"
)

// maxLine is the number of characters after which a quoted line is cut.
const maxLine = 100

// Address is what is asked about, such as inputs.tags.team.
type Address struct {
	Text string
	keys []string
}

// ParseAddress reads an address.
func ParseAddress(text string) (Address, error) {
	steps, diags := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return Address{}, fmt.Errorf("%q is not an address such as inputs.cidr, local.env or outputs.vpc_id", text)
	}
	keys := hclfile.Steps(steps)
	if keys[0] == "local" {
		keys[0] = "locals"
	}
	if keys[0] == "outputs" && len(keys) != 2 {
		return Address{}, fmt.Errorf("%q does not name one output, as outputs.vpc_id does", text)
	}
	return Address{text, keys}, nil
}

// IsOutput reports whether the address is that of one of the unit's outputs.
func (a Address) IsOutput() bool { return a.keys[0] == "outputs" }

// Value says where a value comes from. It holds no secret, and its paths start at the working folder.
type Value struct {
	Address   string          `json:"address"`
	Value     json.RawMessage `json:"value"`
	Origins   []place         `json:"origins"`
	Overrides []place         `json:"overrides"`
	BeatenBy  []string        `json:"beaten_by"`

	// shown is the value as HCL, and notes are the lines that follow the origins.
	shown string
	notes []string
}

type place struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// From names what the line takes from outside the configuration.
	From string `json:"from,omitempty"`
	text string
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// ValueOf explains a setting of an opened unit. dir is the working folder.
func ValueOf(ctx context.Context, u *load.Unit, address Address, dir string) (*Value, error) {
	if err := u.Evaluate(eval.All); err != nil {
		return nil, err
	}
	// Outputs are read only for a value that rests on them.
	value, err := valueAt(u, address)
	if err != nil || !value.IsWhollyKnown() || !u.Knows(eval.All) && address.keys[0] != "inputs" {
		if err := u.Load(); err != nil {
			return nil, err
		}
		if value, err = valueAt(u, address); err != nil {
			return nil, err
		}
	}
	v := &Value{Address: address.Text, Origins: []place{}, Overrides: []place{}, BeatenBy: []string{}}
	censor := newCensor(u, v.addCodeNotes(ctx, u, address, dir))
	trace := censor.trace(address.keys)
	value = censor.setting(address.keys, value, trace.IsSecret)
	var overridden []string
	for _, lost := range trace.Overrides {
		at := placeOf(lost.Origin, dir, censor, true)
		v.Overrides = append(v.Overrides, at)
		shown := strings.Join(strings.Fields(asHCL(censor.overridden(address.keys, lost))), " ")
		overridden = append(overridden, fmt.Sprintf("overrides %s (%s)", at, cut(shown)))
	}
	v.shown, v.notes = asHCL(value), append(overridden, v.notes...)
	for _, origin := range trace.Origins {
		v.Origins = append(v.Origins, placeOf(origin, dir, censor, strings.Contains(v.shown, secret.Sensitive)))
	}
	v.Value, err = schema.JSON(cty.UnknownAsNull(value))
	return v, err
}

func valueAt(u *load.Unit, address Address) (cty.Value, error) {
	value := cty.ObjectVal(eval.Object(u.Config))
	for i, key := range address.keys {
		inner, found := schema.At(value, []string{key})
		if !found {
			var names []string
			if schema.IsMapping(value) {
				names = slices.Sorted(maps.Keys(value.AsValueMap()))
			}
			return cty.NilVal, fmt.Errorf("%s has no %s.%s", u.File, strings.Join(address.keys[:i+1], "."),
				spelling.Hint(key, names))
		}
		value = inner
	}
	return value, nil
}

// addCodeNotes says what the module and Terraform make of an input. It returns the unit's code, which is empty for a
// unit that sets no variable.
func (v *Value) addCodeNotes(ctx context.Context, u *load.Unit, address Address, dir string) *code {
	if len(u.Config.Inputs)+len(u.Terraform().ExtraArguments) == 0 {
		return &code{}
	}
	c, err := codeOf(ctx, u)
	if err != nil {
		c = &code{dirs: []string{u.Dir}}
		v.notes = append(v.notes, u.Log.Shown("what the module declares is not known: "+err.Error()))
	}
	if address.keys[0] != "inputs" || len(address.keys) == 1 {
		return c
	}
	name := address.keys[1]
	declared, isDeclared := c.variables[name]
	if isDeclared {
		v.notes = append(v.notes, fmt.Sprintf("declared at %s:%d", shownPath(dir, declared.file), declared.line))
	} else if err == nil {
		v.notes = append(v.notes, "the module has no such variable, so Terraform ignores it")
	}
	for _, other := range command.Overriders(u, c.dirs, name) {
		shown := shownPath(dir, other.Name)
		v.BeatenBy = append(v.BeatenBy, shown)
		v.notes = append(v.notes, "Terraform will not use it: "+strings.Replace(other.How, "%s", shown, 1))
	}
	return c
}

// placeOf describes an origin. The lines on the way to a secret are not quoted, as they may hold it in any spelling.
func placeOf(origin eval.Origin, dir string, censor censor, leadsToSecret bool) place {
	from := origin.Outside
	if file, isFile := strings.CutPrefix(from, "the file "); isFile {
		from = "the file " + shownPath(dir, file)
	}
	at := place{File: shownPath(dir, origin.Range.Filename), Line: origin.Range.Start.Line}
	at.From = censor.secrets.Text(from)
	if !leadsToSecret {
		at.text = cut(censor.line(origin.Text))
	}
	return at
}

func asHCL(value cty.Value) string {
	const unknown = "(not known yet)"
	text := string(hclwrite.Format(schema.Literal(schema.KnownAs(value, unknown)).Bytes()))
	return strings.NewReplacer(`"`+unknown+`"`, unknown, `"`+secret.Sensitive+`"`, secret.Sensitive).Replace(text)
}

func cut(text string) string {
	if characters := []rune(text); len(characters) > maxLine {
		return string(characters[:maxLine]) + "…"
	}
	return text
}

// String returns the answer for people.
func (v *Value) String() string {
	lines, width := []string{v.Address + " = " + v.shown}, 0
	for _, origin := range v.Origins {
		width = max(width, len(origin.String()))
	}
	for _, origin := range v.Origins {
		line := fmt.Sprintf("  %-*s   %s", width, origin, origin.text)
		if origin.From != "" {
			line += "  <- " + origin.From
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	if len(v.Origins) == 0 {
		lines = append(lines, "  no file sets it")
	}
	return strings.Join(append(lines, v.notes...), "\n") + "\n"
}
