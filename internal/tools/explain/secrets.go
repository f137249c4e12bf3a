package explain

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
)

// censor hides the secrets in the settings of one evaluated unit.
type censor struct {
	unit    *load.Unit
	secrets *secret.Redactor
	// sensitive are the inputs whose variables are sensitive or ephemeral.
	sensitive []string
}

// newCensor makes secrets of all values that any file gives the sensitive variables of some code.
func newCensor(u *load.Unit, declared *code) censor {
	c := censor{unit: u, secrets: u.Log.Secrets()}
	_, _ = unitstate.BackendConfig(u) // This is for the secrets that it notes.
	for _, assignment := range u.Arguments().Assignments() {
		name, value := tfargs.Assignment(assignment)
		if variable := declared.variables[name]; variable.Sensitive || variable.Ephemeral {
			c.secrets.Add(value)
		}
	}
	for name, value := range u.Config.Inputs {
		if variable := declared.variables[name]; variable.Sensitive || variable.Ephemeral {
			c.sensitive = append(c.sensitive, name)
			c.secrets.AddValue(value)
			for _, lost := range u.Trace("inputs", name).Overrides {
				c.secrets.AddValue(lost.Value)
			}
		}
	}
	return c
}

func (c censor) trace(address []string) eval.Trace {
	return c.unit.TraceSecrets(func(value cty.Value) bool {
		return slices.ContainsFunc(secret.Leaves(value), func(leaf string) bool { return c.secrets.Count(leaf) > 0 })
	}, address...)
}

// isSecret reports whether a setting is a secret whatever it holds.
func (c censor) isSecret(address []string) bool {
	isVariable := len(address) > 1 && address[len(address)-2] == "env_vars"
	return slices.ContainsFunc(address, secret.IsName) || isVariable && secret.IsVariable(address[len(address)-1]) ||
		address[0] == "inputs" && len(address) > 1 && slices.Contains(c.sensitive, address[1])
}

// setting returns the value at an address with Sensitive for each part that is a secret, or is made of one. Without
// isSuspect, nothing around the address is made of one.
func (c censor) setting(address []string, value cty.Value, isSuspect bool) cty.Value {
	if !value.IsKnown() || value.IsNull() {
		return value
	}
	if c.isSecret(address) {
		return cty.StringVal(secret.Sensitive)
	}
	isSuspect = isSuspect && c.trace(address).IsSecret
	switch {
	case schema.IsMapping(value):
		entries := map[string]cty.Value{}
		for key, inner := range value.AsValueMap() {
			shown := c.secrets.Value(key)
			if isSuspect && c.secrets.HasPart(key) {
				shown = secret.Sensitive
			}
			entries[shown] = c.setting(append(slices.Clip(address), key), inner, isSuspect)
		}
		return cty.ObjectVal(entries)
	case schema.IsSequence(value):
		elements := value.AsValueSlice()
		var words []string
		for i, inner := range elements {
			elements[i] = c.setting(append(slices.Clip(address), strconv.Itoa(i)), inner, isSuspect)
			if words = append(words, schema.Text(inner)); secret.Follows(words[:i]) && !strings.HasPrefix(words[i], "-") {
				elements[i] = cty.StringVal(secret.Sensitive)
			}
		}
		return cty.TupleVal(elements)
	case isSuspect:
		return cty.StringVal(secret.Sensitive)
	}
	text := schema.PrimitiveText(value)
	if shown := c.secrets.Value(secret.Settings(text)); value.Type() != cty.Bool && shown != text {
		return cty.StringVal(shown)
	}
	return value
}

// overridden is setting for a value that has lost.
func (c censor) overridden(address []string, lost eval.Override) cty.Value {
	if lost.IsSecret {
		return cty.StringVal(secret.Sensitive)
	}
	return c.setting(address, lost.Value, false)
}

// line returns a line of a configuration without the secrets of its other settings.
func (c censor) line(text string) string {
	return c.secrets.Quoted(c.secrets.Source([]byte(text)).Between(0, len(text)))
}
