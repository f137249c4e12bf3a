// Package unitstate tells which state a loaded unit uses, opens its storage without Terraform, and knows the reasons to
// doubt that it is the state which the user means.
package unitstate

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

// EffectiveBackend returns the backend that an init sets up: the code's block, with remote_state and every
// -backend-config laid over it. The module may be nil. It reports false if some setting cannot be told.
func EffectiveBackend(u *load.Unit, module *tfcode.Module) (backend.Config, bool) {
	return backendOf(u, u.Arguments().Of("init"), "init", module)
}

// backendOf is EffectiveBackend for an init that runs for a command, and so has that one's env_vars too.
func backendOf(u *load.Unit, init tfargs.Command, command string, module *tfcode.Module) (backend.Config, bool) {
	effective := backend.Config{Type: "local", Values: map[string]cty.Value{}}
	state := u.Config.RemoteState
	switch generated := state != nil && state.Generate != nil; {
	case module != nil && module.Cloud:
		return effective, false
	case module == nil || module.Backend == nil:
	case module.Backend.HasComputed && !generated:
		return effective, false
	default:
		effective.Type = module.Backend.Type
		maps.Copy(effective.Values, module.Backend.Settings)
	}
	// Once it is generated, the block says it all, and an override file may have changed it.
	isOverridden := module != nil && module.Backend != nil && module.Backend.Overrides
	if state != nil && (state.Generate == nil || !u.IsFilled && !isOverridden && !isSkipped(u, state.Generate)) {
		effective.Type = state.Backend
		for key, value := range state.Config {
			// An init is not passed a null, so the block's own setting holds.
			if state.Generate != nil || !value.IsNull() {
				effective.Values[key] = value
			}
		}
	}
	arguments := u.Arguments()
	for _, value := range init.WithEnv(arguments.Env(command, "init")).Values("backend-config") {
		if key, text, isPair := strings.Cut(value, "="); isPair {
			effective.Values[key] = cty.StringVal(text)
			continue
		}
		settings, err := readBackendFile(u, value)
		if err != nil {
			return effective, false
		}
		maps.Copy(effective.Values, settings)
	}
	return effective, u.Knows(eval.RemoteState) && !u.LacksProgram() && !u.ArgumentsNeedOutputs("init")
}

// readBackendFile returns the settings in the file of a -backend-config. Until the run folder is filled, what lies
// there may be about to be replaced.
func readBackendFile(u *load.Unit, name string) (map[string]cty.Value, error) {
	runDir, dirs := u.Arguments().RunDir, []string{u.Dir}
	if u.IsFilled {
		return tfcode.ReadSettings(util.Abs(runDir, name))
	}
	if place := u.Located(); place != nil && place.Source.LocalModuleDir() != "" && filepath.IsLocal(name) {
		dirs = append(dirs, place.Source.LocalModuleDir())
	}
	file := util.Abs(runDir, name)
	if i := slices.IndexFunc(dirs, func(dir string) bool { return util.IsFile(util.Abs(dir, name)) }); i >= 0 {
		file = util.Abs(dirs[i], name)
	}
	for _, block := range slices.Backward(u.Config.Generate) {
		yields := file != util.Abs(runDir, name) || runDir == u.Dir
		if block.Disable || util.Abs(runDir, block.Path) != util.Abs(runDir, name) ||
			yields && cache.YieldsTo(block.IfExists, file) {
			continue
		}
		if block.Contents == "" {
			return nil, errors.New("its contents are not known")
		}
		return tfcode.ParseSettings(name, []byte(block.Contents))
	}
	return tfcode.ReadSettings(file)
}

// isSkipped reports whether a unit's or its local module's own file takes the place of the generated backend.
func isSkipped(u *load.Unit, file *config.BackendFile) bool {
	place := u.Located()
	if place == nil {
		return false
	}
	module := cmp.Or(place.Source.LocalModuleDir(), u.Dir)
	return cache.YieldsTo(file.IfExists, util.Abs(u.Dir, file.Path)) ||
		cache.YieldsTo(file.IfExists, util.Abs(module, file.Path))
}

// UsedBackend returns the backend that a command uses in a unit with a Place, and whether that can be told. Only
// Terraform's own record knows the settings that were typed for an earlier init, and those that the code computes.
func UsedBackend(u *load.Unit, typed tfargs.Command, module *tfcode.Module) (backend.Config, bool) {
	arguments := u.Arguments()
	command, _ := arguments.Compose(typed)
	if typed.Name == "init" {
		return backendOf(u, command, "init", module)
	}
	used, known := backendOf(u, arguments.Of("init"), typed.Name, module)
	dataDir := arguments.DataDir(typed.Name)
	mayMove := !u.IsFilled && arguments.AutoInit().AllowsMove()
	known = known && datadir.TypedState(dataDir) == ""
	if last := initrecord.Read(dataDir); (!known || last.Overrides != "") && last.UnitDir == u.Dir && !mayMove {
		if recorded, err := backend.Recorded(dataDir); err == nil && recorded.Values != nil {
			used, known = recorded, true
		}
	}
	if file, _ := command.WithEnv(arguments.Env(typed.Name)).Value("state"); file != "" && used.Type == "local" {
		used.Values["path"] = cty.StringVal(file)
	}
	// A variable that is not known yet may be TF_WORKSPACE.
	inVariables := func(unknown eval.Unknown) bool { return unknown.Attribute == "env_vars" }
	return used, known && !slices.ContainsFunc(u.Unknowns(eval.Terraform), inVariables)
}

// Location names the state that a command uses in a unit with a Place, or returns "" if that cannot be told.
func Location(u *load.Unit, typed tfargs.Command, module *tfcode.Module) string {
	return locator(u, typed, module)(u.Arguments().Workspace(typed.Name))
}

// Names returns names for the state that the backend's settings give, of which at least one is the same in any
// workspace and through any link. Only variables that choose the state count. It returns nil if nothing tells.
func Names(u *load.Unit, module *tfcode.Module) []string {
	used, known := UsedBackend(u, outputCommand, module)
	env := backend.KindOf(used.Type).StateVariables(u.Arguments().Env("plan", "apply"))
	location, located := used.Location("", u.Arguments().RunDir, env)
	switch file := cmp.Or(schema.Text(used.Values["path"]), backend.KindOf("local").Default("path")); {
	case !known || !located:
		return nil
	case used.Type != "local":
		return []string{location}
	case filepath.IsAbs(file):
		// A saved plan has this very path, and Terraform stores the state there from any checkout.
		return []string{file, filepath.Join(u.History().RealDir(), util.Rel(u.Dir, file))}
	default:
		return []string{file}
	}
}

// locator returns Location for any workspace. The function may be called on any goroutine.
func locator(u *load.Unit, typed tfargs.Command, module *tfcode.Module) func(workspace string) string {
	used, known := UsedBackend(u, typed, module)
	dir, env := u.Arguments().RunDir, u.Arguments().Env(typed.Name)
	return func(workspace string) string {
		if location, located := used.Location(workspace, dir, env); known && located {
			return location
		}
		return ""
	}
}
