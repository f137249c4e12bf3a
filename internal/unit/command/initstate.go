package command

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/fsread"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// initState is all that decides whether, and how, a folder is initialised.
type initState struct {
	record initrecord.Record
	needs  tfcode.Requirements
	// lock is the lock file's digest, or "" if there is none.
	lock string
	// These say what the data folder lacks.
	noProviders, noModules, noBackend bool
	configured                        initrecord.Configured
	// otherEnvVars says that extra_arguments no longer give the -backend-config that their env_vars gave the last init.
	otherEnvVars bool
	// newSource is set from the fetch of another version until the next init.
	newSource bool
	// otherHooks says that the init hooks would do something else than they did.
	otherHooks bool
	// lostVarFile says that a file of variables is gone which they may have written.
	lostVarFile bool
	// forSavedPlan says that the init is for the apply of one.
	forSavedPlan bool
	// backend is remote_state, or nil. generated says that it writes the backend block, and change is how it differs
	// from that of the last init.
	backend   *backend.Config
	generated bool
	change    backend.Change
}

func (c *call) readInitState() (*initState, error) {
	u, state := c.unit, &initState{record: initrecord.Read(c.dataDir), forSavedPlan: c.savedPlan != ""}
	var err error
	if state.needs, err = u.Code().Requirements(c.dir); err != nil {
		return nil, err
	}
	// OpenTofu lets variables choose a module's source and version, and the backend.
	arguments := u.Arguments()
	if names := state.needs.InitVariables; len(names) > 0 {
		set := c.setBy(automaticFiles(c.dir).With(arguments.Of("init").Flags()...), names)
		for _, name := range names {
			given := c.env[variablePrefix+name] + set[name].text
			state.needs.Fingerprint = digest.Of([]byte(state.needs.Fingerprint + given))
		}
	}
	heedsHooks := !u.HooksNeedOutputs("init") && !u.Session.Settings.NoHooks
	// Running them again would put back the files that a saved plan is to be applied with.
	wasPlannedHere := state.forSavedPlan && arguments.IsLastPlan(c.savedPlan) ||
		c.Name == "show" && slices.ContainsFunc(c.Operands(), arguments.IsLastPlan)
	heedsHooks = heedsHooks && !wasPlannedHere
	if last := state.record; last.Hooks != nil && heedsHooks {
		now := c.initHooks()
		state.otherHooks = now.Programs != last.Hooks.Programs && now.ForAnyCommand != last.Hooks.ForAnyCommand ||
			last.Hooks.LackedInputs && !now.LackedInputs
		isGone := func(file string) bool { return !util.IsFile(util.Abs(u.Dir, file)) }
		state.lostVarFile = takesVariables(c.Name) && !u.Purpose.AsDependency &&
			slices.ContainsFunc(last.Hooks.VarFiles, isGone)
		// A unit whose state alone is wanted may not have read its own dependencies.
		if len(last.Hooks.Mocks) > 0 && !u.Purpose.AsDependency {
			outputs, _ := u.OutputDigests()
			state.otherHooks = state.otherHooks || outputs.Outdates(last.Hooks.Mocks)
		}
	}
	heedsDataDir := heedsHooks && !u.Purpose.AsDependency && c.runner.Dir.InCache
	if heedsDataDir && u.HasHooks("init") && cache.InitHooksRanForOther(c.dir, c.dataDir) {
		state.otherHooks = true
	}
	state.configured = c.configuredOverrides(c.forCommand)
	if last := state.record.Configured; last != nil && last.EnvVarsOf != "" {
		state.otherEnvVars = c.configuredOverrides(last.EnvVarsOf).Environment != last.Environment
	}
	if text, err := fsread.File(filepath.Join(c.dir, tfcode.LockFile)); err == nil {
		state.lock = digest.Of(text)
	}
	has := func(name string) bool { return util.IsDir(filepath.Join(c.dataDir, name)) }
	state.noProviders = len(state.needs.Providers) > 0 && (state.lock == "" || !has("providers") && !has("plugins"))
	for _, program := range state.record.Providers {
		state.noProviders = state.noProviders || !util.IsFile(filepath.Join(c.dataDir, program))
	}
	state.noModules = state.needs.HasModules && !has("modules")
	state.noBackend = c.module.Backend != nil && !datadir.HasBackend(c.dataDir)
	state.newSource = cache.IsInitRequired(c.dir, wasPlannedHere)
	if state.backend, err = unitstate.BackendConfig(u.Unit); err != nil || state.backend == nil {
		return state, err
	}
	state.generated = u.Config.RemoteState.Generate != nil
	if state.change, err = backend.Compare(*state.backend, c.dataDir, state.record.Passed); err != nil {
		return nil, fmt.Errorf("%s: %w", u.File, err)
	}
	return state, nil
}

// configuredOverrides returns what the record of an init says as Configured. An automatic init also has the env_vars of
// the command that it is for.
func (c *call) configuredOverrides(command string) initrecord.Configured {
	arguments := c.unit.Arguments()
	configured := initrecord.Configured{
		Arguments:   c.backendOverrides(arguments.Of("init")),
		Environment: c.backendOverrides(tfargs.FromEnv(arguments.Env(command, "init"), "init")),
	}
	arguments.BaseEnv = nil
	if tfargs.FromEnv(arguments.Env(command, "init"), "init").Has("backend-config") {
		configured.EnvVarsOf = command
	}
	return configured
}

// overridesLeadElsewhere reports whether a hook has rewritten the file of a -backend-config in extra_arguments or
// TF_CLI_ARGS, so that it names another state than the last init had. A renewed credential does not count.
func (c *call) overridesLeadElsewhere() bool {
	state := initState{record: initrecord.Read(c.dataDir), configured: c.configuredOverrides(c.forCommand)}
	if state.record.Configured == nil || !c.UsesBackend() || c.unit.SkipsBackend() || !state.overridesChanged() ||
		datadir.TypedState(c.dataDir) != "" {
		return false
	}
	configured, isKnown := unitstate.EffectiveBackend(c.unit.Unit, c.module)
	now, hasNow := configured.Location("", c.dir, c.env)
	then := c.recordedLocation(c.dataDir)
	return isKnown && hasNow && then != "" && then != now
}

// computedBackend returns what the record of an init says as Computed.
func (c *call) computedBackend(needs tfcode.Requirements) string {
	if c.module.Backend == nil || !c.module.Backend.HasComputed {
		return ""
	}
	texts, names := []string{needs.BackendFingerprint}, c.module.BackendVariables()
	set := c.setBy(automaticFiles(c.dir).With(c.asRead().Flags()...), names)
	for _, name := range names {
		texts = append(texts, cmp.Or(set[name].text, c.env[variablePrefix+name]))
	}
	return digest.Of(fmt.Appendf(nil, "%q", texts))
}

// initHooks returns what the record of an init would say of its hooks now.
func (c *call) initHooks() *initrecord.Hooks {
	var programs string
	hooks := c.unit.HooksToRun("init")
	for _, hook := range slices.Concat(hooks.Before, hooks.After) {
		programs += fmt.Sprintf("%q %q\n", hook.Execute, *cmp.Or(hook.WorkingDir, new("")))
	}
	if programs == "" {
		return &initrecord.Hooks{}
	}
	_, mocks := c.unit.OutputDigests()
	forAny := strings.ReplaceAll(programs, c.unit.Purpose.Command, "COMMAND")
	return &initrecord.Hooks{
		Programs: digest.Of([]byte(programs)), ForAnyCommand: digest.Of([]byte(forAny)), Mocks: mocks,
		LackedInputs: !c.unit.Knows(eval.Inputs),
	}
}

// varFilesAfterHooks returns the VarFiles for the record of an init. Without them a command would use the defaults.
func (c *call) varFilesAfterHooks() []string {
	u := c.unit
	if len(u.HooksToRun("init").Names()) == 0 {
		return nil
	}
	var files []string
	for _, dir := range []string{u.Dir, c.dir, cmp.Or(c.runner.Dir.Source.LocalModuleDir(), u.Dir)} {
		for _, file := range append(u.Arguments().VarFiles(dir), tfcode.AutomaticVarFiles(dir)...) {
			if name := util.Rel(u.Dir, file); util.IsFile(file) && !slices.Contains(files, name) {
				files = append(files, name)
			}
		}
	}
	return files
}

// whyNeeded returns why an init has to run before a command, or "".
func (s *initState) whyNeeded(usesBackend bool) string {
	switch {
	case !s.record.Complete:
		return "the folder has not been initialised"
	case s.record.Needs != s.needs.Fingerprint:
		return "the modules, providers or backend of the code have changed"
	case s.record.Lock != s.lock:
		return "the lock file has changed"
	case s.noProviders:
		return "the providers are missing"
	case s.noModules:
		return "the modules are missing"
	case s.newSource:
		return "the source has a new version"
	case s.otherHooks:
		return "the init hooks have changed"
	case s.lostVarFile:
		return "a file of variables has gone since the init hooks ran"
	case !usesBackend:
		return ""
	case s.backend != nil && s.change.Kind != backend.None:
		return "the backend has changed"
	case s.record.Backend != s.needs.BackendFingerprint && !s.generated:
		return "the backend block has changed"
	case s.noBackend:
		return "the backend has not been initialised"
	case s.overridesChanged():
		return "the -backend-config has changed"
	}
	return ""
}

// overridesChanged reports whether an init would get another -backend-config than the last one did. A variable that the
// user set for that init alone has not changed.
func (s *initState) overridesChanged() bool {
	last := s.record.Configured
	if last == nil {
		return s.configured != initrecord.Configured{}
	}
	return last.Arguments != s.configured.Arguments || s.otherEnvVars ||
		s.configured.Environment != "" && last.Environment != s.configured.Environment
}

// installedProviders returns what initrecord.Record.Providers holds.
func installedProviders(dataDir string) []string {
	programs, _ := fs.Glob(os.DirFS(dataDir), "providers/*/*/*/*/*/terraform-provider-*") // The pattern is valid.
	return programs
}
