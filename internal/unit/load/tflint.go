package load

import (
	"maps"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// tflint returns the two calls that a hook whose program is tflint stands for: one that installs its plug-ins, and one
// that is told of the unit's folder and variables.
func (r *Ready) tflint(hook shell.Command) []shell.Command {
	words := slices.DeleteFunc(slices.Clone(hook.Args), func(word string) bool {
		return word == "--terragrunt-external-tflint"
	})
	given := slices.IndexFunc(words, func(word string) bool {
		return word == "--config" || strings.HasPrefix(word, "--config=")
	})
	nearest := func(dir string) []string { return r.Session.Loader.Nearest(dir, ".tflint.hcl") }
	var settings []string
	if given >= 0 {
		end := min(given+tfargs.Span(words[given:]), len(words))
		settings = slices.Clone(words[given:end])
		words = slices.Delete(words, given, end)
	} else if found := slices.Concat(nearest(hook.Dir), nearest(r.Dir)); len(found) > 0 {
		settings = []string{"--config", found[0]}
	}
	settings = append(settings, "--chdir", hook.Dir)
	install, lint := hook, hook
	install.Args = append([]string{"--init"}, settings...)
	lint.Args = slices.Concat(settings, r.tflintVariables(hook.Env), words)
	return []shell.Command{install, lint}
}

func (r *Ready) tflintVariables(env map[string]string) []string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(r.Config.Inputs)) {
		if value, ok := env[tfargs.VariablePrefix+name]; ok {
			words = append(words, "--var="+name+"="+value)
		}
	}
	if r.place == nil {
		return words
	}
	extra := r.Arguments().Of(r.Purpose.Command)
	for _, assignment := range extra.Values("var") {
		words = append(words, "--var="+assignment)
	}
	for _, file := range extra.Values("var-file") {
		words = append(words, "--var-file="+util.Abs(r.place.Run, file))
	}
	return words
}
