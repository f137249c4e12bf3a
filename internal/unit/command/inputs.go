package command

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
)

const variablePrefix = tfargs.VariablePrefix

// environmentLimits returns how many bytes one input, and all inputs together, may take in the environment.
func environmentLimits() (each, total int) {
	// The totals leave room for the other variables and the arguments, under Linux's 2 MiB and the 1 MiB of macOS.
	switch runtime.GOOS {
	case "linux":
		return 128<<10 - 1, 1536 << 10
	case "windows":
		return 32_000, 768 << 10
	}
	return 128<<10 - 1, 768 << 10
}

// inputs are a unit's inputs, sorted by the way that they take to Terraform.
type inputs struct {
	// env has the TF_VAR_ variables.
	env map[string]string
	// null and inFile go through variable files. The latter are too large for the environment, or would be taken for
	// strings there.
	null, inFile map[string]cty.Value
	// oversized names all that did not fit in the environment, whether or not Terraform needs them.
	oversized []string
	// unknown are those that cannot be passed at all.
	unknown map[string]cty.Value
}

// sortInputs decides how each input travels to the module in runDir. A TF_VAR_ variable in env wins over an input.
func sortInputs(
	values map[string]cty.Value, module *tfcode.Module, env map[string]string, runDir string,
) (*inputs, error) {
	sorted := &inputs{
		env:  map[string]string{},
		null: map[string]cty.Value{}, inFile: map[string]cty.Value{}, unknown: map[string]cty.Value{},
	}
	for name, value := range values {
		variable := declared(module, name)
		_, overridden := env[variablePrefix+name]
		switch {
		case value.IsKnown() && value.IsNull():
			if variable != nil || module.Broken {
				sorted.null[name] = cty.NullVal(cty.DynamicPseudoType)
			}
		case overridden:
		case !value.IsWhollyKnown():
			if variable != nil {
				sorted.unknown[name] = unescaped(value)
			}
		default:
			text, err := encodeInput(value, variable)
			if err != nil {
				return nil, unpassable(name, err)
			}
			sorted.env[variablePrefix+name] = text
			isCollection := schema.IsSequence(value) || schema.IsMapping(value)
			if isCollection && variable != nil && variable.IsUntypedCollection() && !inAutomaticFile(runDir, name) {
				sorted.inFile[name] = value
			}
		}
	}
	return sorted, sorted.moveLarge(module, runDir)
}

func unpassable(name string, cause error) error {
	return fmt.Errorf("the input %q cannot be passed to Terraform: %w", name, cause)
}

// moveLarge takes out of the environment what does not fit in it, the largest first.
func (in *inputs) moveLarge(module *tfcode.Module, runDir string) error {
	size := func(key string) int { return len(key) + 1 + len(in.env[key]) }
	keys := slices.SortedFunc(maps.Keys(in.env), func(a, b string) int {
		return cmp.Or(size(b)-size(a), cmp.Compare(a, b))
	})
	each, room := environmentLimits()
	for _, key := range keys {
		room -= size(key)
	}
	for _, key := range keys {
		name, text := strings.TrimPrefix(key, variablePrefix), in.env[key]
		if size(key) <= each && room >= 0 && !strings.ContainsRune(text, 0) && !strings.Contains(name, "=") {
			continue
		}
		room += size(key)
		in.oversized = append(in.oversized, name)
		delete(in.env, key)
		variable := declared(module, name)
		if _, filed := in.inFile[name]; filed || variable == nil || inAutomaticFile(runDir, name) {
			continue
		}
		var err error
		if in.inFile[name], err = asParsed(text, variable); err != nil {
			return unpassable(name, err)
		}
	}
	slices.Sort(in.oversized)
	return nil
}

// inAutomaticFile reports whether a file that Terraform loads by itself sets a variable. A file of ours might win over
// that, which an input must not.
func inAutomaticFile(runDir, name string) bool {
	return namesSetBy(automaticFiles(runDir), runDir)[name]
}

// isStructure reports whether a string is how users pass something else than a string to a variable of type any.
func isStructure(text string) bool {
	return json.Valid([]byte(text)) || strings.IndexAny(strings.TrimSpace(text), `[{"`) == 0
}

// encodeInput returns the text of an input's TF_VAR_ variable. A nil variable is one that the module does not declare.
func encodeInput(value cty.Value, variable *tfcode.Variable) (string, error) {
	text := schema.Text(value)
	if value.Type() == cty.String && variable != nil && variable.Type == "any" && !isStructure(text) {
		return exactText(value, *variable), nil
	}
	if value.Type() != cty.String {
		encoded, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
		if err != nil {
			return "", err
		}
		// HCL lacks these two of JSON's escapes.
		text = strings.NewReplacer(`\\`, `\\`, `\b`, `\u0008`, `\f`, `\u000c`).Replace(string(encoded))
	}
	if variable != nil && variable.ParsedAsHCL() || variable == nil && value.Type() != cty.String {
		// A marker that is escaped already stays as it is, since older configurations had to do that themselves.
		text = strings.NewReplacer("$${", "$${", "${", "$${", "%%{", "%%{", "%{", "%%{").Replace(text)
	}
	return text, nil
}

// unescaped returns a value as Terraform would read it from encodeInput's text: an escaped marker loses its escape.
func unescaped(value cty.Value) cty.Value {
	// The callback returns no error, so neither does Transform.
	value, _ = cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if text := schema.Text(part); text != "" {
			return cty.StringVal(schema.Unescaped(text)), nil
		}
		return part, nil
	})
	return value
}

// asParsed returns the value that Terraform makes of a TF_VAR_ variable's text.
func asParsed(text string, variable *tfcode.Variable) (cty.Value, error) {
	if !variable.ParsedAsHCL() {
		return cty.StringVal(text), nil
	}
	expr, diags := hclsyntax.ParseExpression([]byte(text), "the input", hcl.InitialPos)
	value := cty.NilVal
	if !diags.HasErrors() {
		value, diags = expr.Value(nil)
	}
	if diags.HasErrors() {
		return cty.NilVal, fmt.Errorf("its text is not a value of type %s", variable.Type)
	}
	return value, nil
}

// declared returns the module's variable of this name, or nil.
func declared(module *tfcode.Module, name string) *tfcode.Variable {
	if variable, ok := module.Variable(name); ok {
		return &variable
	}
	return nil
}

// InputNaming returns an input that the module declares and that holds a path in a folder, or "".
func (r *Runner) InputNaming(dir string) string {
	module, err := r.Dir.Module()
	if err != nil {
		return ""
	}
	for _, variable := range module.Variables {
		input, isSet := r.Unit.Config.Inputs[variable.Name]
		if !isSet {
			continue
		}
		for _, part := range cty.DeepValues(input) {
			if strings.Contains(schema.Text(part), filepath.ToSlash(dir)) {
				return variable.Name
			}
		}
	}
	return ""
}
