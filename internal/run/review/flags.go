package review

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/util"
)

const (
	// unitMarker stands for the unit's folder in a record, which must hold no absolute path.
	unitMarker = "-var-file=<unit>/"
	// secretMarker precedes the name of a variable whose value a record must not hold.
	secretMarker = "-var=<secret>"
	// addressMarker stands between a flag, such as -target, and the digest of an address with a secret in a key.
	addressMarker = "=<secret address>"
)

// portableFlags returns the flags that shape a plan, as a record keeps them for another checkout.
func portableFlags(plan tfargs.Command, unitDir string, module *tfcode.Module, secrets *secret.Redactor) []string {
	plan = plan.Without("out", "detailed-exitcode", "json", "no-color", "lock", "lock-timeout", "input")
	var portable []string
	for flags := plan.Without("generate-config-out").Flags(); len(flags) > 0; {
		flag := flags[:tfargs.Span(flags)]
		flags = flags[len(flag):]
		name, parsed := tfargs.FlagName(flag[0]), tfargs.Parse(append([]string{"plan"}, flag...))
		if file, _ := parsed.Value("var-file"); filepath.IsAbs(file) {
			flag = []string{unitMarker + util.Rel(unitDir, file)}
		}
		if assignment, ok := parsed.Value("var"); ok {
			name, value := tfargs.Assignment(assignment)
			variable, _ := module.Variable(name)
			if variable.Sensitive || variable.Ephemeral || secret.IsName(name) || secrets.Text(value) != value {
				flag = []string{secretMarker + name}
			}
		} else if address, _ := parsed.Value(name); hasSecretKey(address, secrets) {
			flag = []string{"-" + name + addressMarker + digest.Of([]byte(address))}
		}
		portable = append(portable, flag...)
	}
	return portable
}

// hasSecretKey reports whether a resource address has a secret in a key. The rest of it comes from code.
func hasSecretKey(address string, secrets *secret.Redactor) bool {
	_, keys, _ := strings.Cut(address, "[")
	return plans.ShowAddress(address, secrets) != address || secrets.Text(keys) != keys
}

// secretAddress returns the name of a record's flag and the digest that stands for its address, if it has one.
func secretAddress(flag string) (name, sum string, ok bool) {
	name = tfargs.FlagName(flag)
	sum, ok = strings.CutPrefix(flag, "-"+name+addressMarker)
	return name, sum, ok
}

// withoutAddresses drops the flags that an apply was given only to stand in for a record's secret addresses.
func withoutAddresses(apply tfargs.Command, portable []string) tfargs.Command {
	for _, flag := range portable {
		if name, _, ok := secretAddress(flag); ok {
			apply = apply.Without(name)
		}
	}
	return apply
}

// Unplanned is that method of a record, which may be nil, without the flags that only stand in for secret addresses.
func Unplanned(record *plans.Record, apply tfargs.Command) string {
	if record == nil {
		return ""
	}
	return record.Unplanned(withoutAddresses(apply, record.Args))
}

// ShownFlags returns the flags that a plan was made with, to plan other units alike. It hides secrets.
func ShownFlags(p Plan) []string {
	var flags []string
	for _, flag := range p.Record.Args {
		if file, ok := strings.CutPrefix(flag, unitMarker); ok {
			flag = "-var-file=" + util.Abs(p.Dir, filepath.FromSlash(file))
		} else if name, ok := strings.CutPrefix(flag, secretMarker); ok {
			flag = "-var=" + name + "=" + secret.Hidden
		} else if name, _, ok := secretAddress(flag); ok {
			flag = "-" + name + "=" + secret.Hidden
		}
		flags = append(flags, flag)
	}
	return flags
}

// planCommand undoes portableFlags. Secret variables and addresses come from the command that applies the plan, and
// missing describes the flags that it lacks.
func planCommand(portable []string, unitDir string, apply tfargs.Command) (plan tfargs.Command, missing []string) {
	words := []string{"plan", "-input=false"}
	var variables []string
	for _, flag := range portable {
		if file, ok := strings.CutPrefix(flag, unitMarker); ok {
			flag = "-var-file=" + util.Abs(unitDir, filepath.FromSlash(file))
		}
		if name, ok := strings.CutPrefix(flag, secretMarker); ok {
			given := apply.Values("var")
			i := slices.IndexFunc(given, func(assignment string) bool { return strings.HasPrefix(assignment, name+"=") })
			if i < 0 {
				variables = append(variables, name)
				continue
			}
			flag = "-var=" + given[i]
		}
		if name, sum, ok := secretAddress(flag); ok {
			given := apply.Values(name)
			i := slices.IndexFunc(given, func(address string) bool { return digest.Of([]byte(address)) == sum })
			if i < 0 {
				missing = append(missing, "each -"+name+" that the plan had")
				continue
			}
			flag = "-" + name + "=" + given[i]
		}
		words = append(words, flag)
	}
	missing = slices.Compact(missing)
	if len(variables) > 0 {
		missing = append(missing, "the -var that the plan had for "+strings.Join(variables, ", "))
	}
	return tfargs.Parse(words).With(apply.Only("lock", "lock-timeout", "no-color").Flags()...), missing
}
