package load

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/module/source"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/util"
)

// PlaceParts are the parts of a configuration that decide where the unit runs.
const PlaceParts = eval.Terraform | eval.DownloadDir | eval.RemoteState | eval.Generate

// Place is where a unit's code comes from and where its Terraform runs.
type Place struct {
	// Root and Run are both the unit folder for a unit that runs there.
	cache.Place
	// Lock names the unit's locks. It is the cache folder, or for a unit that runs in its own, a name that no path to
	// that and no download folder changes.
	Lock                string
	Source              source.Source
	Sourceless, InCache bool
	// Homes are the folders in which the unit runs without --source or --source-map, and under its real path, if those
	// are others. It uses their local state while it has none here.
	Homes []string
	// Configured is the first of those if it differs by the source alone, and otherwise "".
	Configured string
	// Unused is the run folder in the cache of a unit that runs in its own. Terragrunt 1.0 would run there.
	Unused string
	// scratch marks a temporary folder, which the configuration has no say in.
	scratch bool
	// formers is set by the first call of Formers.
	formers *[]cache.Former
	// hasOnePath says that OfOtherPaths has found none.
	hasOnePath bool
}

// DownloadDir returns the folder that holds the unit's cache.
func (u *Unit) DownloadDir() string {
	flag := u.Session.Settings.Source.DownloadDir
	if flag == "" && u.Config.DownloadDir != "" {
		return util.Abs(u.Session.Dir, u.Config.DownloadDir)
	}
	return cmp.Or(flag, filepath.Join(u.Dir, cache.DirName))
}

// configuredSource returns the address that the configuration gives, or "".
func (u *Unit) configuredSource() (string, error) {
	if steps.IsTrue(u.Terraform().UpdateSourceWithCAS) {
		return source.FromOrigin(u.Dir, u.Config.Source())
	}
	return u.Config.Source(), nil
}

// Source returns the address of the unit's module, after --source and --source-map, or "" if it has none.
func (u *Unit) Source() (string, error) {
	settings := u.Session.Settings.Source
	written, err := u.configuredSource()
	switch {
	case err != nil:
		return "", err
	case settings.Override == "":
		return source.Remap(written, settings.Map, u.Dir), nil
	case !u.Purpose.Many && !u.Purpose.AsDependency:
		return settings.Override, nil
	case written == "":
		return "", nil
	}
	override := settings.Override
	// For one unit the flag names that unit's module. Its dependencies take only the repository from it.
	if end := strings.LastIndex(override, "//"); !u.Purpose.Many && end > 0 && override[end-1] != ':' {
		override = override[:end]
	}
	return source.ReplaceRepo(written, override, u.Dir)
}

// Access returns what a download of the unit's source needs.
func (u *Unit) Access(ctx context.Context) source.Access {
	return source.Access{
		Env: u.ForDownloads(u.Env), Warnf: u.Log.Warnf, OnlyFixed: u.Purpose.OthersMayChange(),
		DefaultRegistry: func() string {
			found, err := u.Binary().Version(ctx)
			found.IsOpenTofu = found.IsOpenTofu || err != nil
			return found.Registry()
		},
	}
}

// Place returns where the unit runs, by the PlaceParts as they were at the first call. It changes no file.
func (u *Unit) Place() (*Place, error) {
	if u.place != nil {
		return u.place, nil
	}
	return u.Locate()
}

// Located is Place for a unit that has one already. It returns nil for any other.
func (u *Unit) Located() *Place { return u.place }

// Locate is Place by the configuration as it is now.
func (u *Unit) Locate() (*Place, error) {
	if u.place != nil && u.place.scratch {
		return u.place, nil
	}
	address, err := u.Source()
	place := &Place{Sourceless: address == "", InCache: true}
	if err == nil {
		place.Source, err = u.parseSource(address)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", u.File, err)
	}
	place.Place = cache.Locate(u.DownloadDir(), u.Dir, place.Source)
	place.Lock, place.Homes = place.Root, u.History().homes(address)
	if configured, _ := u.configuredSource(); configured != address && len(place.Homes) > 0 {
		place.Configured = place.Homes[0]
	}
	switch {
	case place.Sourceless && u.Purpose.Command == "fmt":
		place.InCache = false
	case place.Sourceless:
		env := u.Arguments().Env(u.Purpose.Command)
		place.InCache, err = cache.ChooseSourceless(cache.SourcelessRequest{
			UnitDir: u.Dir, Place: place.Place, StatePaths: append(u.StatePaths(), u.statePathsInCode()...),
			NamedPaths:   u.namedStatePaths,
			LeavesFolder: func() bool { return u.hasBackendInOwnFolder() || u.needsOwnFolder() },
			DataDir:      env["TF_DATA_DIR"], SetsWorkspace: env["TF_WORKSPACE"] != "", Homes: place.Homes,
			Legacy: u.Session.Settings.Legacy.RunsInUnitFolder, AlwaysReconfigures: u.Arguments().AutoInit().Has("reconfigure"),
		})
		if err != nil {
			return nil, err
		}
	}
	if !place.InCache {
		place.Unused = place.Run
		place.Place, place.Lock = cache.Place{Root: u.Dir, Run: u.Dir}, filepath.Join(u.History().RealDir(), cache.DirName)
	}
	u.place = place
	return place, nil
}

// parseSource reads the result of Source, and applies terraform.version. That must suit the configured source, and has
// no say in a folder or an exact version that a flag puts in its place.
func (u *Unit) parseSource(address string) (source.Source, error) {
	parsed, err := source.Parse(cmp.Or(address, u.Dir), u.Dir)
	constraint := u.Terraform().Version
	if err != nil || constraint == nil || *constraint == "" {
		return parsed, err
	}
	if parsed.TakesConstraint() {
		parsed = parsed.Constrained(*constraint)
	}
	return parsed, source.CheckConstraint(*constraint, u.Config.Source(), u.Dir)
}

// OnlyBackend returns a copy of a unit with remote_state that runs in an empty temporary folder, where it generates its
// backend and nothing else. The workspace may be "".
func (u *Unit) OnlyBackend(dir, workspace string) *Unit {
	bare, cfg, state := *u, *u.Config, *u.Config.RemoteState
	state.Generate = &config.BackendFile{Path: "backend.tf", IfExists: "overwrite"}
	cfg.RemoteState, cfg.Generate, cfg.Inputs = &state, nil, nil
	cfg.Terraform = &config.Terraform{ExtraArguments: u.Terraform().ExtraArguments}
	bare.Config, bare.place = &cfg, &Place{Place: cache.Place{Root: dir, Run: dir}, Lock: dir, scratch: true}
	if workspace != "" && workspace != "default" {
		bare.BaseEnv = envlist.With(u.BaseEnv, map[string]string{"TF_WORKSPACE": workspace})
	}
	bare.Env = bare.BaseEnv
	return &bare
}

// StatePaths returns where remote_state tells a local backend to keep its states.
func (u *Unit) StatePaths() []string {
	if state := u.Config.RemoteState; state != nil && state.Backend == "local" {
		return localPaths(state.Config)
	}
	return nil
}

// AllStatePaths is StatePaths for a unit with a Place, with those that -state names. It has those of the backend block
// too wherever package cache cannot find them in Terraform's record.
func (u *Unit) AllStatePaths() []string {
	arguments := u.Arguments()
	env := arguments.Env("apply")
	paths := append(u.StatePaths(), arguments.Of("apply").WithEnv(env).Values("state")...)
	if env["TF_DATA_DIR"] == "" && u.place.InCache {
		return paths
	}
	return append(paths, localPathsOf(u.CodeAtHand())...)
}

// namedStatePaths returns the paths that a unit without a source gives a local backend in any way, or else the default,
// before it has a Place.
func (u *Unit) namedStatePaths() []string {
	module, arguments := u.codeWithBackend(u.Dir), u.Arguments()
	paths := append(u.StatePaths(), localPathsOf(module)...)
	for _, setting := range arguments.Of("init").WithEnv(arguments.Env("init")).Values("backend-config") {
		if key, path, _ := strings.Cut(setting, "="); key == "path" || key == "workspace_dir" {
			paths = append(paths, path)
		}
	}
	isLocal := module == nil || module.Backend != nil && module.Backend.Type == "local" && !module.Backend.HasComputed
	if state := u.Config.RemoteState; len(paths) == 0 && isLocal && (state == nil || state.Backend == "local") {
		return []string{backend.KindOf("local").Default("path")}
	}
	return paths
}

// localPathsOf returns where a module, which may be nil, tells a local backend to keep its states.
func localPathsOf(module *tfcode.Module) []string {
	if module == nil || module.Backend == nil || module.Backend.Type != "local" {
		return nil
	}
	return localPaths(module.Backend.Settings)
}

func localPaths(settings map[string]cty.Value) []string {
	paths := []string{schema.Text(settings["path"]), schema.Text(settings["workspace_dir"])}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// hasBackendInOwnFolder reports whether we have set a backend up in the unit's folder. Only that record may know how.
func (u *Unit) hasBackendInOwnFolder() bool {
	arguments := u.Arguments()
	arguments.RunDir = u.Dir
	dataDir := arguments.DataDir(u.Purpose.Command)
	return util.Within(u.Dir, dataDir) && datadir.HasBackend(dataDir) && !datadir.IsNew(dataDir)
}

// needsOwnFolder reports whether a unit without a source would not work in a copy: its code, hooks, extra_arguments or
// inputs reach outside its folder, or its backend block names a state file. What the user types has no say.
func (u *Unit) needsOwnFolder() bool {
	block, words := u.Terraform(), u.GeneratedPaths()
	for _, extra := range block.ExtraArguments {
		// A plan that is saved outside is made absolute, whether or not it exists yet.
		given := tfargs.Parse([]string{"plan"}).WithExtra(extra.Arguments).Without("out").Args()
		words = slices.Concat(words, given, extra.RequiredVarFiles, extra.OptionalVarFiles)
	}
	inRunDir := func(command string) bool { return command != steps.ReadConfig && command != steps.Fetch }
	for _, hook := range slices.Concat(block.BeforeHooks, block.AfterHooks) {
		if hook.WorkingDir == nil && slices.ContainsFunc(hook.Commands, inRunDir) {
			words = append(words, hook.Execute...)
		}
	}
	existsOutside := func(path string) bool {
		outside := filepath.Join(u.Dir, path)
		return strings.HasPrefix(strings.TrimPrefix(path, "./"), "../") && (util.IsFile(outside) || util.IsDir(outside))
	}
	for _, word := range words {
		if !strings.HasPrefix(word, "-out=") && existsOutside(word[strings.LastIndex(word, "=")+1:]) {
			return true
		}
	}
	for _, value := range cty.DeepValues(cty.ObjectVal(u.Config.Inputs)) {
		if existsOutside(schema.Text(value)) {
			return true
		}
	}
	return len(u.statePathsInCode()) > 0 || u.Code().LeavesFolder(u.Dir)
}

// statePathsInCode returns the relative paths at which the backend block of the unit's own code keeps local states.
func (u *Unit) statePathsInCode() []string {
	module, err := u.Code().Read(u.Dir)
	if err != nil || u.Config.RemoteState != nil {
		return nil
	}
	return slices.DeleteFunc(localPathsOf(module), filepath.IsAbs)
}

var quotedPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:\$\{path\.module\}/)?(\.\.?/[^"$]*)"`)
})

// GeneratedPaths returns the relative paths, such as those of local modules, that generate blocks quote.
func (u *Unit) GeneratedPaths() []string {
	var paths []string
	for _, block := range u.Config.Generate {
		for _, text := range u.GeneratedTexts(block) {
			if !strings.Contains(text, "./") {
				continue
			}
			for _, match := range quotedPath().FindAllStringSubmatch(text, -1) {
				paths = append(paths, match[1])
			}
		}
	}
	return paths
}

// GeneratedTexts returns the contents of a generate block, or what is known of them. A disabled block has none.
func (u *Unit) GeneratedTexts(block config.Generate) []string {
	if block.Disable {
		return nil
	}
	return append(u.PartlyKnown(block.Name, "contents"), block.Contents)
}
