package load

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/util"
)

// AsDestroy turns `apply -destroy` without an operand into `destroy`.
func AsDestroy(command tfargs.Command) tfargs.Command {
	if len(command.Operands()) > 0 {
		return command
	}
	return destroyForm(command)
}

func destroyForm(command tfargs.Command) tfargs.Command {
	if command.Name == "apply" && command.Has("destroy") && !command.KeepsName {
		command = command.Without("destroy")
		command.Name = "destroy"
	}
	return command
}

// Arguments are a unit's extra_arguments blocks, with what it takes to add them to a command.
type Arguments struct {
	Blocks []config.ExtraArguments
	// BaseEnv is the environment that env_vars are laid over.
	BaseEnv map[string]string
	// A relative path of a file is looked for in these folders.
	RunDir, UnitDir, ShellDir string
	// IsCopy says that RunDir is a copy of the unit folder, which stands in for that.
	IsCopy bool
	// FromHook reports whether a file in RunDir may have been written by a hook. It may be nil.
	FromHook func(file string) bool
}

// Arguments returns the unit's extra_arguments. Until the unit has a Place, its own folder stands for the run folder.
func (u *Unit) Arguments() Arguments {
	a := Arguments{Blocks: u.Terraform().ExtraArguments, BaseEnv: u.Env, RunDir: u.Dir, UnitDir: u.Dir}
	a.ShellDir = u.Session.Dir
	if u.place != nil {
		a.RunDir, a.IsCopy = u.place.Run, u.place.Sourceless && u.place.InCache
		a.FromHook = func(file string) bool {
			return len(u.Terraform().BeforeHooks)+len(u.Terraform().AfterHooks) > 0 &&
				!cache.IsCopy(u.place.Root, file) && !cache.IsFromBlock(u.place.Root, file)
		}
	}
	return a
}

// For returns the blocks that apply to a command.
func (a Arguments) For(command string) []config.ExtraArguments {
	return slices.DeleteFunc(slices.Clone(a.Blocks), func(block config.ExtraArguments) bool {
		return !slices.Contains(block.Commands, command)
	})
}

// Env returns the environment with the env_vars of these commands, of which the last wins.
func (a Arguments) Env(commands ...string) map[string]string {
	env := a.BaseEnv
	for _, command := range commands {
		for _, block := range a.For(command) {
			env = envlist.With(env, block.EnvVars)
		}
	}
	return env
}

// Of returns a command with no words but those that the blocks add.
func (a Arguments) Of(command string) tfargs.Command {
	return tfargs.Parse([]string{command}).WithExtra(a.Words(a.For(command)...)).WithPaths(a.fromUnit)
}

// fromUnit makes a path that leaves the folder absolute, where it was meant to start at the unit folder.
func (a Arguments) fromUnit(path string, mayBeText bool) string {
	if a.RunDir == a.UnitDir || !strings.HasPrefix(filepath.ToSlash(filepath.Clean(path))+"/", "../") {
		return path
	}
	// In a module, such a path may lead to another file of the source.
	inUnit := util.Abs(a.UnitDir, path)
	if a.IsCopy && (!mayBeText || util.IsFile(inUnit)) ||
		!mayBeText && util.IsFile(inUnit) && !util.IsFile(util.Abs(a.RunDir, path)) {
		return inUnit
	}
	return path
}

// Words returns the arguments of some blocks, each followed by the -var-file flags of its files.
func (a Arguments) Words(blocks ...config.ExtraArguments) []string {
	var words []string
	for _, block := range blocks {
		words = append(words, block.Arguments...)
		for _, file := range lastOfEach(block.RequiredVarFiles) {
			words = append(words, "-var-file="+file)
		}
		for _, file := range lastOfEach(block.OptionalVarFiles) {
			inUnit, inRunDir := util.Abs(a.UnitDir, file), util.Abs(a.RunDir, file)
			switch {
			case util.IsFile(inRunDir) && (util.IsFile(inUnit) || a.FromHook != nil && a.FromHook(inRunDir)):
				words = append(words, "-var-file="+file)
			case util.IsFile(inUnit) || isOutOfReach(inUnit):
				words = append(words, "-var-file="+inUnit)
			}
		}
	}
	return words
}

// isOutOfReach reports whether a file may well exist, in a folder that cannot be entered. Terraform then says so.
func isOutOfReach(file string) bool {
	_, err := os.Stat(file)
	return os.IsPermission(err)
}

// lastOfEach drops every repetition of an item but the last.
func lastOfEach(items []string) []string {
	var kept []string
	for i, item := range items {
		if !slices.Contains(items[i+1:], item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Compose returns what Terraform is given for a command that the user typed, and the absolute path of the saved plan
// that it applies, or "". A saved plan holds its variables, so the blocks' -var and -var-file are then left out.
func (a Arguments) Compose(typed tfargs.Command) (command tfargs.Command, plan string) {
	command, plan = a.compose(typed)
	return command.WithPaths(a.fromUnit), plan
}

func (a Arguments) compose(typed tfargs.Command) (command tfargs.Command, plan string) {
	extra := a.Words(a.For(typed.Name)...)
	if typed.Name != "apply" && typed.Name != "show" {
		return typed.WithExtra(extra), ""
	}
	operands := typed.WithExtra(extra).Operands()
	index := slices.IndexFunc(operands, func(operand string) bool { return !util.IsDir(a.find(operand)) })
	if index < 0 {
		if named := tfargs.FromEnv(a.Env("apply"), "apply").Operands(); typed.Name == "apply" && len(named) > 0 {
			return typed.WithExtra(tfargs.WithoutVars(extra)), util.Abs(a.RunDir, named[0])
		}
		typed = destroyForm(typed)
		return typed.WithExtra(a.Words(a.For(typed.Name)...)), ""
	}
	plan = a.find(operands[index])
	if plan != util.Abs(a.RunDir, operands[index]) {
		operands[index] = plan
	}
	if typed.Name == "show" {
		return typed.WithExtra(extra).WithOperands(operands...), ""
	}
	return typed.WithExtra(tfargs.WithoutVars(extra)).WithOperands(operands...), plan
}

// find returns the absolute path of a file operand: in the run folder, else the unit's, else the shell's.
func (a Arguments) find(operand string) string {
	for _, dir := range []string{a.RunDir, a.UnitDir, a.ShellDir} {
		if _, err := os.Stat(util.Abs(dir, operand)); err == nil {
			return util.Abs(dir, operand)
		}
	}
	return util.Abs(a.RunDir, operand)
}

// LastRecord returns the record of a plan if that is the last one that was saved with the unit's data folder, or nil.
func (a Arguments) LastRecord(file string) (*plans.Record, error) {
	return plans.ReadRecordAt(datadir.LastPlanRecord(a.DataDir("apply")), file)
}

// HasPlanToApply reports whether there is such a plan, which has not been applied yet.
func (a Arguments) HasPlanToApply() bool {
	return util.IsFile(datadir.LastPlanRecord(a.DataDir("apply")))
}

// IsLastPlan reports whether an operand names that plan.
func (a Arguments) IsLastPlan(operand string) bool {
	record, _ := a.LastRecord(a.find(operand)) // One that cannot be read proves nothing.
	return record != nil
}

// AsRead returns a typed command as Terraform will read it: with extra_arguments and the words of TF_CLI_ARGS.
func (a Arguments) AsRead(typed tfargs.Command) tfargs.Command {
	command, _ := a.Compose(typed)
	return command.WithEnv(a.Env(command.Name))
}

// AutoInit is AsRead for an init to which the user has added no word.
func (a Arguments) AutoInit() tfargs.Command { return a.AsRead(tfargs.Parse([]string{"init"})) }

// PlanTarget returns the absolute path at which a plan command saves its plan, or "".
func (a Arguments) PlanTarget(typed tfargs.Command) string {
	if file, _ := a.AsRead(typed).Value("out"); file != "" {
		return util.Abs(a.RunDir, file)
	}
	return ""
}

// VarFiles returns the absolute paths, as seen from dir, of the files of variables and backend settings that the blocks
// name for any command. They need not exist.
func (a Arguments) VarFiles(dir string) []string {
	var files []string
	for _, block := range a.Blocks {
		words := tfargs.Parse([]string{"plan"}).WithExtra(block.Arguments)
		named := slices.Concat(words.Values("var-file"), words.Values("backend-config"))
		for _, command := range block.Commands {
			fromEnv := tfargs.FromEnv(block.EnvVars, command)
			named = slices.Concat(named, fromEnv.Values("var-file"), fromEnv.Values("backend-config"))
		}
		for _, file := range slices.Concat(named, block.RequiredVarFiles, block.OptionalVarFiles) {
			files = append(files, util.Abs(dir, filepath.FromSlash(file)))
		}
	}
	return files
}

// DataDir returns the absolute path of Terraform's data folder for a command. An automatic init names first the command
// that it is for.
func (a Arguments) DataDir(commands ...string) string {
	return util.Abs(a.RunDir, cmp.Or(a.Env(commands...)["TF_DATA_DIR"], ".terraform"))
}

// Workspace returns the workspace that a command uses in a unit that has a Place.
func (a Arguments) Workspace(command string) string {
	return datadir.Workspace(a.Env(command), a.DataDir(command))
}

// Assignments returns, as NAME=VALUE, what the -var and env_vars of the blocks give to variables for any command.
func (a Arguments) Assignments() []string {
	var found []string
	for _, block := range a.Blocks {
		found = append(found, tfargs.Parse([]string{"plan"}).WithExtra(block.Arguments).Values("var")...)
		for _, command := range block.Commands {
			found = append(found, tfargs.FromEnv(block.EnvVars, command).Values("var")...)
		}
		for name, value := range block.EnvVars {
			if variable, ok := strings.CutPrefix(name, tfargs.VariablePrefix); ok {
				found = append(found, variable+"="+value)
			}
		}
	}
	return found
}
