package outputs

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/rundir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// The functions here look at a unit and change nothing. Each whyNot function returns what may lead Terraform to another
// state than a direct read would find, or "".

// needsOutputs reports whether filling the run folder and reading the state there takes values from dependencies.
func needsOutputs(u *load.Unit) bool { return u.NeedsOutputs("output", "state") }

// hasUnknownArguments reports whether some of the extra_arguments for reading a state are not known.
func hasUnknownArguments(u *load.Unit) bool { return u.ArgumentsNeedOutputs("init", "output", "state") }

// hasRelativeState reports whether the state is a file whose place depends on the run folder.
func hasRelativeState(state *config.RemoteState) bool {
	return isRelativeIn(state, backend.DefaultWorkspace)
}

func isRelativeIn(state *config.RemoteState, workspace string) bool {
	return state == nil || backend.Config{Type: state.Backend, Values: state.Config}.IsRelative(workspace)
}

// whyNotByConfig looks at the configuration and the environment.
func whyNotByConfig(u *load.Unit) string {
	settings, err := unitstate.BackendConfig(u)
	switch {
	case err != nil:
		return "its remote_state is not valid"
	case u.Session.Settings.State.NoDirectReads || settings != nil && u.Config.RemoteState.DisableDependencyOptimization:
		return "direct reads are turned off"
	case settings == nil:
		settings = &backend.Config{Type: "local"}
	}
	if whyNot := whyNotByHooks(u); whyNot != "" {
		return whyNot
	}
	for _, command := range []string{"init", "output"} {
		words := tfargs.FromEnv(u.BaseEnv, command)
		for _, block := range u.Arguments().For(command) {
			if len(block.EnvVars) > 0 {
				return "it has env_vars for " + command
			}
			words = words.WithExtra(block.Arguments)
		}
		if words.Has("backend-config") || words.Has("state") || words.Has("chdir") {
			return "its arguments for " + command + " may name another state"
		}
	}
	if hasUnknownArguments(u) {
		return "some of its extra_arguments are not known"
	}
	if whyNot := backend.DirectReadObstacle(*settings, u.BaseEnv); whyNot != "" {
		return whyNot
	}
	if !u.Session.Settings.State.DirectReads && u.Binary().MayBeWrapper() {
		return mayBeWrapper
	}
	return ""
}

// mayBeWrapper is the reason to ask a program that stands in for Terraform: it may choose a workspace or an account.
const mayBeWrapper = "its binary may be a wrapper"

// whyNotByHooks looks for a hook that would run on the way to the outputs, and may select a workspace or move a file.
func whyNotByHooks(u *load.Unit) string {
	for _, command := range []string{steps.ReadConfig, steps.Fetch, "init", "output"} {
		if u.HasHooks(command) {
			return "it has a hook on " + command
		}
	}
	return ""
}

// configSuffices reports whether remote_state alone tells where the state is, so that nothing has to be fetched or
// generated to find out. It looks at the code that is at hand for anything that would say otherwise.
func configSuffices(u *load.Unit) bool {
	state := u.Config.RemoteState
	if hasRelativeState(state) || state.Generate == nil || cache.MayYield(state.Generate.IfExists) ||
		!u.Knows(eval.RemoteState|eval.Source|eval.DownloadDir) || generatesOverride(u) {
		return false
	}
	place, err := u.Place()
	if err != nil {
		return false
	}
	// Filling the run folder brings the workspaces of a home, and the one that is selected there.
	if place.Configured != "" && util.IsDir(place.Configured) ||
		state.Backend == "local" && (len(place.Homes) > 0 || isRelativeIn(state, workspace(u))) {
		return false
	}
	return !codeAtHandMayRedirect(u, place)
}

// generatesOverride reports whether a generate block may replace the backend, encrypt its state or select a workspace.
func generatesOverride(u *load.Unit) bool {
	return slices.ContainsFunc(u.Config.Generate, func(block config.Generate) bool {
		mentions := func(word string) bool { return strings.Contains(block.Contents, word) }
		mayReplace := block.Contents == "" ||
			slices.ContainsFunc([]string{"backend", "cloud {", `"cloud"`, "encryption"}, mentions)
		return strings.Contains(block.Path, "override") && mayReplace || mentions("key_provider") ||
			datadir.IsSelection(block.Path)
	})
}

// needsOwnFolder reports whether a folder with nothing but the unit's backend is likely to lead to another state.
func needsOwnFolder(u *load.Unit) bool {
	return whyNotByHooks(u) != "" || hasRelativeState(u.Config.RemoteState) || hasUnknownArguments(u) ||
		generatesOverride(u)
}

// mayHaveOwnBackend reports whether the file of remote_state yields to one of the unit or its module, or might to one
// that has not been fetched.
func mayHaveOwnBackend(u *load.Unit, place *load.Place) bool {
	target, module := u.Config.RemoteState.Generate, place.Source.LocalModuleDir()
	return target != nil && cache.MayYield(target.IfExists) && (module == "" ||
		cache.YieldsTo(target.IfExists, util.Abs(u.Dir, target.Path)) ||
		cache.YieldsTo(target.IfExists, util.Abs(module, target.Path)))
}

// codeAtHandMayRedirect looks, without fetching anything, for code that has a say in where the state is.
func codeAtHandMayRedirect(u *load.Unit, place *load.Place) bool {
	generated := u.Config.RemoteState.Generate != nil
	return slices.ContainsFunc([]string{u.Dir, cmp.Or(place.Source.LocalModuleDir(), place.Run)}, func(dir string) bool {
		module, err := u.Code().Read(dir)
		return mayIgnoreBackendFile(u, dir) ||
			err == nil && (mayRedirect(module) || !generated && module.Backend != nil && !module.Backend.Empty)
	})
}

// mayIgnoreBackendFile reports whether Terraform, with the code in dir, may not load the file that remote_state
// generates: it is no code that the binary reads in the run folder itself, or a .tofu file stands in for it.
func mayIgnoreBackendFile(u *load.Unit, dir string) bool {
	file := u.Config.RemoteState.Generate
	if file == nil {
		return false
	}
	name, runDir := filepath.Base(file.Path), u.Arguments().RunDir
	if filepath.Dir(util.Abs(runDir, file.Path)) != runDir || !tfcode.IsCodeFile(name) {
		return true
	}
	standIn := tfcode.StandIn(name)
	if standIn == "" {
		version, err := u.Binary().Version(context.Background())
		return err != nil || !version.ReadsTofuFiles()
	}
	isStandIn := func(block config.Generate) bool { return filepath.Base(block.Path) == standIn }
	return util.IsFile(filepath.Join(dir, standIn)) || slices.ContainsFunc(u.Config.Generate, isStandIn)
}

func mayRedirect(module *tfcode.Module) bool {
	return module.Broken || module.Cloud || module.HasOverride || module.HasEncryption
}

// whyNotByCode looks at a filled run folder.
func whyNotByCode(dir *rundir.Dir) string {
	module, err := dir.Module()
	state := dir.Unit.Config.RemoteState
	dataDir := dir.Unit.Arguments().DataDir("output")
	switch {
	case err != nil || mayRedirect(module):
		return "its code may move or encrypt the state"
	case !tfcode.HasCode(dir.Run):
		return "it has no code"
	case state == nil && (module.Backend != nil || datadir.HasBackend(dataDir)):
		return "its code has a backend of its own"
	case state == nil:
		return ""
	case module.Backend == nil || module.Backend.Type != state.Backend || state.Generate == nil && !module.Backend.Empty ||
		mayIgnoreBackendFile(dir.Unit.Unit, dir.Run):
		return "its backend block is not the one that remote_state describes"
	case state.Generate != nil && cache.MayYield(state.Generate.IfExists):
		files, err := rundir.GeneratedFiles(dir.Unit.Unit)
		text, _ := fsread.File(util.Abs(dir.Run, state.Generate.Path))
		if err != nil || !strings.HasSuffix(string(text), files[len(files)-1].Contents) {
			return "its backend file was not generated from remote_state"
		}
	}
	return ""
}

// mayHaveMoved reports whether a unit has run under another path or source, where its state may still be.
func mayHaveMoved(u *load.Unit) bool {
	return slices.ContainsFunc(u.History().Formers(), func(f cache.Former) bool { return !f.IsOthers || f.SharesState })
}

// whyNotByRecord looks whether the folder was initialised for another backend than remote_state describes.
func whyNotByRecord(u *load.Unit) string {
	if history := u.History(); isRelativeIn(u.Config.RemoteState, workspace(u)) &&
		history.InCache().LeftBehind(history.Formers(), workspace(u)) != nil {
		return "another of its cache folders has a later state"
	}
	settings, err := unitstate.BackendConfig(u)
	if err != nil || settings == nil {
		return ""
	}
	dataDir := u.Arguments().DataDir("output")
	record := initrecord.Read(dataDir)
	if record.Passed == nil && mayHaveMoved(u) {
		return "it has only been initialised in another cache folder"
	}
	for _, former := range u.History().OfOtherPaths() {
		if datadir.HasMigrated(u.Arguments().RunDir, u.History().DataDir(former, dataDir)) {
			return "its state has been migrated under another path"
		}
	}
	change, err := backend.Compare(*settings, dataDir, record.Passed)
	if err != nil || change.Kind == backend.Settings || change.Kind == backend.Location || record.Overrides != "" ||
		datadir.TypedState(dataDir) != "" {
		return "it was initialised with other backend settings"
	}
	return ""
}
