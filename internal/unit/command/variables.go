package command

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// DebugFile is the file in the unit folder that gets the inputs under --inputs-debug.
const DebugFile = "terragrunt-debug.tfvars.json"

// inUse runs an action with the run folder in use, and with the variable files of the inputs lying in it.
func (c *call) inUse(ctx context.Context, action func() error) error {
	files, err := c.variableFiles()
	if err != nil {
		return err
	}
	use := func() error { return c.runner.Dir.Use(ctx, files, action) }
	if mark := c.stateMark(); mark != nil {
		return c.runner.Dir.InState(ctx, c.dataDir, mark, use)
	}
	return use()
}

func (c *call) variableFiles() (files rundir.Files, err error) {
	// Reading a state needs no variables, and must not wait for an apply.
	readsState := slices.Contains([]string{"output", "show", "state", "workspace", "version", "fmt"}, c.Name)
	if readsState && (c.unit.Purpose.AsDependency || c.unit.SkipsInputs() ||
		len(c.inputs.null)+len(c.inputs.inFile) == 0) {
		return nil, nil
	}
	files = rundir.Files{}
	if files[cache.NullInputsName], err = varFileText(c.inputs.null); err != nil {
		return nil, err
	}
	files[cache.LargeInputsName], err = varFileText(c.inputs.inFile)
	return files, err
}

// varFileText returns the JSON of a variables file, or nil if there are no values.
func varFileText(values map[string]cty.Value) ([]byte, error) {
	if len(values) == 0 {
		return nil, nil
	}
	return ctyjson.SimpleJSONValue{Value: cty.ObjectVal(values)}.MarshalJSON()
}

// automaticFiles returns a command that names the user's variable files that Terraform loads unasked.
func automaticFiles(runDir string) tfargs.Command {
	files := tfargs.Parse([]string{"plan"})
	for _, file := range tfcode.AutomaticVarFiles(runDir) {
		files = files.With("-var-file=" + filepath.Base(file))
	}
	return files
}

// takesVariables reports whether a command plans with the module's variables.
func takesVariables(command string) bool {
	return slices.Contains([]string{"plan", "apply", "destroy", "refresh", "import"}, command)
}

// checkVariableFiles refuses a broken link that Terraform would pass over, to use the variables' defaults.
func (c *call) checkVariableFiles() error {
	if !takesVariables(c.Name) {
		return nil
	}
	for _, name := range []string{"terraform.tfvars", "terraform.tfvars.json"} {
		if target, err := os.Readlink(filepath.Join(c.dir, name)); err == nil && !util.IsFile(filepath.Join(c.dir, name)) {
			return steps.Final(fmt.Errorf("%s: %s is a link to %s, which does not exist; mend or delete the link",
				c.unit.Dir, name, target))
		}
	}
	return nil
}

// setting is what a -var or a -var-file gives a variable.
type setting struct {
	// text is that of a TF_VAR_ variable with the value.
	text string
	// inexact is the value if Terraform would read that text as another, and otherwise nil.
	inexact *cty.Value
}

// setBy returns what a command's -var and -var-file flags give these variables.
func (c *call) setBy(command tfargs.Command, names []string) map[string]setting {
	settings := map[string]setting{}
	for flags := command.Only("var", "var-file").Flags(); len(flags) > 0; {
		span := tfargs.Span(flags)
		flag := tfargs.Parse([]string{"apply"}).With(flags[:span]...)
		flags = flags[span:]
		if assignment, ok := flag.Value("var"); ok {
			name, text := tfargs.Assignment(assignment)
			settings[name] = setting{text: text}
			continue
		}
		file, _ := flag.Value("var-file")
		values, _ := tfcode.ReadSettings(util.Abs(c.dir, file)) // Terraform names a variable that it then lacks.
		for name, value := range values {
			variable := declared(c.module, name)
			switch {
			case variable == nil || !slices.Contains(names, name):
			case value.IsNull():
				settings[name] = setting{inexact: &value}
			case value.Type() != cty.String && !variable.ParsedAsHCL():
				settings[name] = setting{exactText(value, *variable), &value}
			default:
				settings[name] = setting{text: exactText(value, *variable)}
			}
		}
	}
	return settings
}

// namesSetBy returns the variables that a command's -var and -var-file flags set.
func namesSetBy(command tfargs.Command, runDir string) map[string]bool {
	names := map[string]bool{}
	for _, assignment := range command.Values("var") {
		name, _ := tfargs.Assignment(assignment)
		names[name] = true
	}
	for _, file := range command.Values("var-file") {
		inFile, _ := tfcode.ReadSettings(util.Abs(runDir, file)) // Terraform reports a file that is missing or broken.
		for name := range inFile {
			names[name] = true
		}
	}
	return names
}

// overridden returns the variables that the call sets by files and flags, which win over its environment.
func (c *call) overridden() map[string]bool {
	return namesSetBy(c.asRead().With(automaticFiles(c.dir).Flags()...), c.dir)
}

// unknownInputs returns the inputs that hold an unknown value and that Terraform would use.
func (c *call) unknownInputs() map[string]cty.Value {
	if len(c.inputs.unknown) == 0 {
		return nil
	}
	unknown, overridden := maps.Clone(c.inputs.unknown), c.overridden()
	maps.DeleteFunc(unknown, func(name string, _ cty.Value) bool { return overridden[name] })
	return unknown
}

// WriteDebugInputs writes the inputs that the module declares to DebugFile.
func (r *Runner) WriteDebugInputs() error {
	module, err := r.Dir.Module()
	if err != nil {
		return err
	}
	values := maps.Clone(r.Unit.Config.Inputs)
	maps.DeleteFunc(values, func(name string, value cty.Value) bool {
		_, overridden := r.Unit.Env[variablePrefix+name]
		return overridden || declared(module, name) == nil || !value.IsWhollyKnown()
	})
	text, err := json.MarshalIndent(ctyjson.SimpleJSONValue{Value: cty.ObjectVal(values)}, "", "  ")
	if err != nil {
		return fmt.Errorf("%s: writing %s: %w", r.Unit.File, DebugFile, err)
	}
	return util.WriteFile(filepath.Join(r.Unit.Dir, DebugFile), append(text, '\n'), 0o600)
}

// CheckInputs compares the module's variables with all that sets them, the -var and -var-file in words included.
// It returns the required variables that nothing sets, and the names that no variable declares.
func (r *Runner) CheckInputs(words []string) (missing, unused []string, err error) {
	u, arguments := r.Unit, r.Unit.Arguments()
	module, err := r.Dir.Module()
	if err != nil {
		return nil, nil, err
	}
	if module.Broken {
		return nil, nil, fmt.Errorf("the Terraform code of %s does not parse; run `terragrunt validate` there to see why",
			u.Dir)
	}
	command, env := automaticFiles(r.Dir.Run).With(words...).WithExtra(arguments.Words(arguments.Blocks...)), u.Env
	for _, block := range arguments.Blocks {
		env = envlist.With(env, block.EnvVars)
	}
	for _, file := range command.Values("var-file") {
		if _, err := tfcode.ReadSettings(util.Abs(r.Dir.Run, file)); err != nil {
			return nil, nil, fmt.Errorf("%s: reading a variables file: %w", u.File, err)
		}
	}
	set := namesSetBy(command, r.Dir.Run)
	for name := range u.Config.Inputs {
		set[name] = true
	}
	for variable := range env {
		if name, ok := strings.CutPrefix(variable, variablePrefix); ok {
			set[name] = true
		}
	}
	for _, variable := range module.Variables {
		if !variable.HasDefault && !set[variable.Name] {
			missing = append(missing, variable.Name)
		}
		delete(set, variable.Name)
	}
	return missing, slices.Sorted(maps.Keys(set)), nil
}

// recopy has the cache follow the files of the unit or its local source that the call reads and that its hooks may have
// written: those of variables, and for an init, which holds the setup lock, the code and the backend's settings.
func (c *call) recopy(ctx context.Context) error {
	var names []string
	for _, file := range slices.Concat(c.asRead().Values("var-file"), c.asRead().Values("backend-config")) {
		names = append(names, util.Rel(c.dir, util.Abs(c.dir, file)))
	}
	entries, _ := os.ReadDir(c.unit.Dir) // It has just been read.
	if module := c.runner.Dir.Source.LocalModuleDir(); module != "" && module != c.unit.Dir {
		ofModule, _ := os.ReadDir(module) // Likewise.
		entries = append(entries, ofModule...)
	}
	for _, entry := range entries {
		if name := entry.Name(); tfcode.IsAutomaticVarFile(name) || c.Name == "init" && tfcode.IsCodeFile(name) {
			names = append(names, name)
		}
	}
	return c.runner.Dir.Recopy(ctx, names, c.Name == "init")
}
