package manifest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// Entries has a digest of each thing that a command in a unit is made from, under a name that is the same in any
// checkout. Receipts store the names. The digests have no salt, so they are for memory only.
type Entries map[string]string

// The names of entries start with one of these, or are a plain word such as "source".
const (
	// inputPrefix is for an input, flagPrefix for a -var, and envPrefix for a variable of the environment.
	inputPrefix = "inputs."
	flagPrefix  = "-var "
	envPrefix   = tfargs.VariablePrefix
	// generatePrefix is for a generate block.
	generatePrefix = "generate."
	// filePrefix is for a file, by its path from the top of the checkout, and ownPrefix for one in the unit's folder.
	// A file of variables has an entry for each, named after variableMark.
	filePrefix   = "file:"
	ownPrefix    = "unit:"
	variableMark = "#var."
)

// taker collects the Entries of one unit.
type taker struct {
	unit    *load.Unit
	place   *load.Place
	entries Entries
	// top is the folder of the checkout, and portable puts marks in the place of its absolute paths.
	top      string
	portable *strings.Replacer
	// given has the values that flags, files and the environment give to variables, any of which may name a file.
	given []cty.Value
}

// Take returns the entries of a loaded unit for a command. It fetches nothing, and gives the same before and after the
// run folder is filled. The lock file, the binary, the backend and what a remote source's address leads to are not in
// it.
func Take(ctx context.Context, u *load.Unit, typed tfargs.Command) (Entries, error) {
	t, err := take(ctx, u, typed)
	if err != nil {
		return nil, err
	}
	return t.entries, nil
}

// Configured returns those entries of IsGivenToCommand that a loaded unit's extra_arguments give to a command. Unlike
// what the user types and exports, they are the same in every job.
func Configured(u *load.Unit, command string) (Entries, error) {
	t, err := newTaker(u)
	if err != nil {
		return nil, err
	}
	arguments := u.Arguments()
	arguments.BaseEnv = nil
	t.addEnvVars(command)
	t.addVariables(arguments, tfargs.Parse([]string{command}))
	return t.entries, nil
}

// Variables returns the entries of all that a loaded unit gives its variables for a command: its inputs, the flags and
// the environment. It reads no file.
func Variables(u *load.Unit, typed tfargs.Command) (Entries, error) {
	t, err := newTaker(u)
	if err != nil {
		return nil, err
	}
	t.addInputs()
	t.addVariables(u.Arguments(), typed)
	return t.entries, nil
}

func take(ctx context.Context, u *load.Unit, typed tfargs.Command) (*taker, error) {
	t, err := newTaker(u)
	if err != nil {
		return nil, err
	}
	t.addInputs()
	t.addSettings(typed.Name)
	return t, t.addFiles(ctx, t.addVariables(u.Arguments(), typed))
}

func newTaker(u *load.Unit) (*taker, error) {
	place, err := u.Place()
	if err != nil {
		return nil, err
	}
	top, inRepository := gitrepo.Root(u.Dir)
	if !inRepository {
		root, _ := place.Source.LocalDir()
		top = gitrepo.Around(u.Dir, append(slices.Collect(maps.Values(u.Includes())), cmp.Or(root, u.Dir))...)
	}
	var marks []string
	if place.InCache {
		marks = append(marks, place.Root, "<cache>", filepath.ToSlash(place.Root), "<cache>")
	}
	if top != filepath.Dir(top) {
		marks = append(marks, top, "<checkout>", filepath.ToSlash(top), "<checkout>")
	}
	return &taker{unit: u, place: place, entries: Entries{}, top: top, portable: strings.NewReplacer(marks...)}, nil
}

func (t *taker) addText(name, text string) {
	t.entries[name] = digest.Of([]byte(t.portable.Replace(text)))
}

func (t *taker) portableValue(value cty.Value) cty.Value {
	// The callback returns no error, so neither does Transform.
	value, _ = cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if text := schema.Text(part); text != "" {
			return cty.StringVal(t.portable.Replace(text)), nil
		}
		return part, nil
	})
	return value
}

func (t *taker) addValue(name string, value cty.Value) {
	t.entries[name] = plans.Digest(t.portableValue(value))
	if !value.IsWhollyKnown() {
		t.entries[name] = "unknown"
	}
}

func (t *taker) addInputs() {
	for name, value := range t.unit.Config.Inputs {
		t.addValue(inputPrefix+name, value)
	}
}

// addSettings adds what the configuration says besides inputs and variables.
func (t *taker) addSettings(command string) {
	u := t.unit
	if source := t.place.Source; !t.place.Sourceless {
		root, isLocal := source.LocalDir()
		if !isLocal {
			root = secret.URL(source.Root)
		}
		t.addText("source", root+"//"+source.Subdir)
	}
	t.addText("workspace", u.Arguments().Workspace(command))
	t.addText("iam_role", u.Role().ARN)
	for _, block := range u.Config.Generate {
		isFormatted := "by its extension"
		if block.HCLFmt != nil {
			isFormatted = fmt.Sprint(*block.HCLFmt)
		}
		t.addText(generatePrefix+block.Name, fmt.Sprintf("%q %t %q %q %q %t %q %s", block.Path, block.Disable, block.IfExists,
			block.IfDisabled, t.portable.Replace(block.Contents), block.DisableSignature, block.CommentPrefix, isFormatted))
	}
	t.addText("include_in_copy", strings.Join(u.Terraform().IncludeInCopy, "\x00"))
	t.addText("exclude_from_copy", strings.Join(u.Terraform().ExcludeFromCopy, "\x00"))
	// A plan stands for the apply, whose hooks are therefore what counts.
	for _, step := range []string{steps.Fetch, "init", "apply"} {
		hooks := steps.HooksOf(u.Terraform(), step)
		for i, hook := range slices.Concat(hooks.Before, hooks.After) {
			t.addText("hook "+hooks.Keys()[i]+" on "+step, strings.Join(hook.Execute, "\x00"))
		}
	}
	t.addEnvVars(command)
}

// addEnvVars adds the env_vars of a command that are neither credentials nor Terraform's own.
func (t *taker) addEnvVars(command string) {
	for _, block := range t.unit.Arguments().For(command) {
		for name, value := range block.EnvVars {
			if !secret.IsName(name) && !strings.HasPrefix(name, "TF_") && name != "AWS_ACCESS_KEY_ID" {
				t.addText("env_vars."+name, value)
			}
		}
	}
}

// addVariables adds what reaches Terraform's variables by flags and the environment, and returns the files of that.
func (t *taker) addVariables(arguments load.Arguments, typed tfargs.Command) (files []string) {
	u, env := t.unit, arguments.Env(typed.Name)
	for name, value := range env {
		if strings.HasPrefix(name, envPrefix) {
			t.addText(name, value)
			t.given = append(t.given, cty.StringVal(value))
		}
	}
	// A later file wins over a -var, so each -var counts with the files that came before it.
	var order []string
	for flags := variablesOf(arguments, typed).Flags(); len(flags) > 0; flags = flags[tfargs.Span(flags):] {
		flag := tfargs.Parse([]string{"plan"}).With(flags[:tfargs.Span(flags)]...)
		if assignment, ok := flag.Value("var"); ok {
			name, value := tfargs.Assignment(assignment)
			t.addText(flagPrefix+name, fmt.Sprint(len(order), " ", value))
			t.given = append(t.given, cty.StringVal(value))
			continue
		}
		file, _ := flag.Value("var-file")
		for _, dir := range []string{u.Dir, t.place.Source.LocalModuleDir(), t.place.Run} {
			if dir != "" && util.IsFile(util.Abs(dir, file)) {
				files = append(files, util.Abs(dir, file))
			}
		}
		order = append(order, util.Abs(u.Dir, file))
	}
	t.addText(flagPrefix+"files in order", strings.Join(order, "\x00"))
	return files
}

// variablesOf returns a command with just the -var and -var-file that it would get without a saved plan.
func variablesOf(arguments load.Arguments, typed tfargs.Command) tfargs.Command {
	command, _ := arguments.Compose(typed.WithOperands())
	return command.WithEnv(arguments.Env(typed.Name)).Only("var", "var-file")
}

// Without returns the entries less those that give these variables their values.
func (e Entries) Without(variables []string) Entries {
	kept := maps.Clone(e)
	for _, variable := range variables {
		maps.DeleteFunc(kept, func(name, _ string) bool {
			return name == inputPrefix+variable || name == flagPrefix+variable || name == envPrefix+variable ||
				strings.HasSuffix(name, variableMark+variable)
		})
	}
	return kept
}

// Differing returns, sorted, the names of the entries that are not the same in both.
func (e Entries) Differing(other Entries) []string {
	names := slices.Concat(slices.Collect(maps.Keys(e)), slices.Collect(maps.Keys(other)))
	names = slices.DeleteFunc(names, func(name string) bool { return e[name] == other[name] })
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Shown returns the names of some entries as the user knows them.
func Shown(names []string) []string {
	var shown []string
	for _, name := range names {
		name, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(name, filePrefix), ownPrefix), variableMark)
		if !slices.Contains(shown, name) {
			shown = append(shown, name)
		}
	}
	return shown
}

// IsGivenToCommand reports whether an entry comes from flags or variables that one command may have and another lack.
func IsGivenToCommand(name string) bool {
	return strings.HasPrefix(name, flagPrefix) || strings.HasPrefix(name, envPrefix) ||
		strings.HasPrefix(name, "env_vars.")
}

// IsInput reports whether an entry is that of an input.
func IsInput(name string) bool { return strings.HasPrefix(name, inputPrefix) }

// IsTypedIn reports whether an entry is that of a -var which a command has.
func IsTypedIn(name string, typed tfargs.Command) bool {
	return slices.ContainsFunc(typed.Values("var"), func(assignment string) bool {
		return strings.HasPrefix(flagPrefix+assignment, name+"=")
	})
}
