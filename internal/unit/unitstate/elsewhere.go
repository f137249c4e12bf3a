package unitstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/remote"
	"github.com/terragrunt/terragrunt/util"
)

// The functions here tell whether a unit with a Place is applied in another state than the one that is to be used.

var outputCommand, applyCommand = tfargs.Parse([]string{"output"}), tfargs.Parse([]string{"apply"})

// OutputReadsAnother reports whether `output` is known to use another state than a command. The module may be nil.
func OutputReadsAnother(u *load.Unit, typed tfargs.Command, module *tfcode.Module) bool {
	arguments := u.Arguments()
	used, read := Location(u, typed, module), Location(u, outputCommand, module)
	return arguments.Workspace(typed.Name) != arguments.Workspace("output") || used != "" && read != "" && used != read ||
		hasOwnBackendVariables(u, typed.Name, module)
}

// hasOwnBackendVariables reports whether the init for a command gives a variable of the backend block another value
// than that for `output` does. Only Terraform can tell where that leads.
func hasOwnBackendVariables(u *load.Unit, command string, module *tfcode.Module) bool {
	if module == nil || module.Backend == nil || !module.Backend.HasComputed || len(module.BackendVariables()) == 0 {
		return false
	}
	one, other := u.Arguments().Env(command, "init"), u.Arguments().Env("output", "init")
	flags, otherFlags := tfargs.FromEnv(one, "init"), tfargs.FromEnv(other, "init")
	return !slices.Equal(flags.Values("var"), otherFlags.Values("var")) ||
		!slices.Equal(flags.Values("var-file"), otherFlags.Values("var-file")) ||
		slices.ContainsFunc(module.BackendVariables(), func(name string) bool {
			return one[tfargs.VariablePrefix+name] != other[tfargs.VariablePrefix+name]
		})
}

// CheckRead returns why a unit may have been applied in another state than the one that `output` has read, or nil.
// The module matters only if that state is empty.
func CheckRead(ctx context.Context, u *load.Unit, module *tfcode.Module, read tfstate.State) error {
	doubt := cmp.Or(CheckCheckout(ctx, u), CheckSelection(ctx, u, "output"), checkWorkspaceHooks(ctx, u, read))
	if doubt != nil || !read.IsEmpty() {
		return doubt
	}
	if doubt := cmp.Or(checkVanished(u, module, read), checkTypedElsewhere(u), checkNamesakes(ctx, u)); doubt != nil {
		return doubt
	}
	if hasOwnBackendVariables(u, "apply", module) ||
		OutputReadsAnother(u, applyCommand, module) && !isKnownEmpty(ctx, u, u.Arguments().Workspace("apply")) {
		return fmt.Errorf("%s is applied in another workspace or state than `output` reads; "+
			`add "output" to the commands of the extra_arguments that choose it`, u.File)
	}
	if original := inWorkTree(ctx, u); original != nil && hasState(ctx, original) {
		return fmt.Errorf("%s has a state that the checkout of a git range lacks; "+
			"keep its state in a remote backend, or run without the range", original.Dir)
	}
	return nil
}

// checkVanished is CheckRead for a state that has been applied from here, and that no longer exists. One that has been
// destroyed is still there.
func checkVanished(u *load.Unit, module *tfcode.Module, read tfstate.State) error {
	dataDir, location := u.Arguments().DataDir("output"), Location(u, outputCommand, module)
	if read.Version.Serial > 0 || u.Purpose.UserCommand == "destroy" || !datadir.WasApplied(dataDir, location) {
		return nil
	}
	return fmt.Errorf("%s has been applied, but its state %s has since been moved or deleted; point its dependents at "+
		"the unit that has the state now, or restore it; if its resources are gone too, apply it again or delete %s",
		u.Dir, location, datadir.AppliedNote(dataDir))
}

// checkTypedElsewhere is CheckRead for a -backend-config that was typed for another of the unit's data folders.
func checkTypedElsewhere(u *load.Unit) error {
	dataDir := u.Arguments().DataDir("output")
	for _, other := range otherDataDirs(u, dataDir) {
		isOwn := fsread.IsSame(initrecord.Read(other).UnitDir, u.Dir)
		if typed := datadir.TypedState(other); typed != "" && isOwn && !datadir.HasTypedState(dataDir) {
			return fmt.Errorf("%s has no state here, but was initialised for %s in %s; give it that -backend-config here "+
				"too, or move it into extra_arguments", u.Dir, typed, other)
		}
	}
	return nil
}

// checkNamesakes is CheckRead for a unit that has been applied under its real path and is read through a link, or the
// other way round, or under the file that --config gives its dependent.
func checkNamesakes(ctx context.Context, u *load.Unit) error {
	history := u.History()
	// Two links to one folder are two units.
	if history.RealDir() == u.Dir {
		links := slices.DeleteFunc(history.Aliases(), func(alias cache.Former) bool { return !alias.IsOthers })
		if left := history.InCache().LeftBehind(links, u.Arguments().Workspace("output")); left != nil {
			return fmt.Errorf("%s has no state, but has one under the path %s; point config_path there, or apply it "+
				"under the first", u.Dir, left[0].UnitDir)
		}
	}
	files := []string{filepath.Join(history.RealDir(), filepath.Base(u.File))}
	if name := u.Session.Settings.AskedName; name != "" {
		files = append(files, filepath.Join(u.Dir, name))
	}
	for _, file := range files {
		if file == u.File || !util.IsFile(file) {
			continue
		}
		if other := u.Session.Survey(ctx, load.RefOf(file), u.Purpose); other != nil && hasState(ctx, other) {
			return fmt.Errorf("%s has no state, but %s has one; point config_path at the second, or apply the first",
				u.File, file)
		}
	}
	return nil
}

// checkWorkspaceHooks is CheckRead for the hooks that select a workspace.
func checkWorkspaceHooks(ctx context.Context, u *load.Unit, read tfstate.State) error {
	var doubt error
	for _, hook := range u.WorkspaceHooks() {
		runsOn := func(command string) bool { return slices.Contains(hook.Commands, command) }
		wanted, selected := workspaceOf(hook), u.Arguments().Workspace("output")
		switch {
		case runsOn("output") || runsOn(steps.ReadConfig) || wanted == selected:
			return nil
		case wanted == "" && (selected != "default" || !read.IsEmpty() || runsOn("init") || runsOn(steps.Fetch)):
			// Only its shell knows the name, and the hook has probably had its say.
			return nil
		case wanted == "" || !read.IsEmpty() || !isKnownEmpty(ctx, u, wanted):
			doubt = fmt.Errorf("%s selects its workspace in the hook %q, which does not run when its outputs are read; "+
				`add "output" to the commands of that hook`, u.File, hook.Name)
		}
	}
	return doubt
}

var namedWorkspace = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`workspace (?:select|new)(?: +-\S+)* +["']?(\w[\w.-]*)["']?(?:$|[\s;&|)])`)
})

// workspaceOf returns the workspace that a hook's command line names in plain text, or "".
func workspaceOf(hook config.Hook) string {
	if match := namedWorkspace().FindStringSubmatch(strings.Join(hook.Execute, " ")); match != nil {
		return match[1]
	}
	return ""
}

// CheckCheckout returns an error for a unit of a temporary checkout that lacks the workspace, or the typed backend
// settings, that it has in the work tree.
func CheckCheckout(ctx context.Context, u *load.Unit) error {
	original, command := inWorkTree(ctx, u), u.Purpose.Command
	if original == nil {
		return nil
	}
	if typed := datadir.TypedState(original.Arguments().DataDir(command)); typed != "" {
		return fmt.Errorf("%s was initialised for %s by a -backend-config that the checkout of a git range lacks; "+
			"move that into extra_arguments, or run without the range", original.Dir, typed)
	}
	selected := original.Arguments().Workspace(command)
	if selected == "default" || u.Arguments().Workspace(command) != "default" || len(u.WorkspaceHooks()) > 0 {
		return nil
	}
	return fmt.Errorf("%s has the workspace %s selected, which the checkout of a git range lacks; "+
		"set TF_WORKSPACE, or run without the range", original.Dir, selected)
}

// StopOrWarn returns a doubt about a state as an error if the user's command changes one, and otherwise logs it.
func StopOrWarn(u *load.Unit, doubt error) error {
	switch {
	case doubt == nil:
	case u.Purpose.ChangesState():
		return steps.Final(doubt)
	default:
		u.Session.Log.WarnOnce(doubt.Error(), "%v", doubt)
	}
	return nil
}

// inWorkTree surveys the unit that one of a temporary checkout stands for. It returns nil if there is none.
func inWorkTree(ctx context.Context, u *load.Unit) *load.Unit {
	owner := u.Session.Copies.InWorkTree(u.Dir)
	if owner == u.Dir {
		return nil
	}
	return u.Session.Survey(ctx, load.Ref{Dir: owner, File: util.Abs(owner, util.Rel(u.Dir, u.File))}, u.Purpose)
}

// isKnownEmpty reports whether apply's backend can be read, and has no resources or outputs in a workspace.
func isKnownEmpty(ctx context.Context, u *load.Unit, workspace string) bool {
	store, err := OpenStore(ctx, u, applyCommand)
	if err != nil {
		return false
	}
	state, err := Read(ctx, store, workspace)
	return errors.Is(err, remote.ErrNoState) || err == nil && state.IsEmpty()
}

// hasState reports whether the state that `output` would read is known to have resources or outputs.
func hasState(ctx context.Context, u *load.Unit) bool {
	state, err := storedState(ctx, u, outputCommand)
	return err == nil && !state.IsEmpty()
}
