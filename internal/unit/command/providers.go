package command

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/usercache"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/cliconfig"
	"github.com/terragrunt/terragrunt/internal/tf/plugincache"
	"github.com/terragrunt/terragrunt/internal/tf/provider"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/util"
)

const (
	pluginCacheVariable = "TF_PLUGIN_CACHE_DIR"
	// Without this, Terraform downloads a cached provider again unless the lock file has its checksum.
	trustCacheVariable = "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE"
)

// Providers is what the commands of a session know of the shared provider cache, and of the providers that are served.
// The zero value is ready, and it is safe for concurrent use.
type Providers struct {
	// met holds the requirements that an init has put into a cache.
	met    sync.Map
	cached plugincache.Checker
	// asked has the hashes that a registry has given for a cached package.
	asked util.Memo[string, []string]
	host  provider.Host
}

// ProviderCacheDir returns the folder in which units share providers, or "" if the environment names no home.
func ProviderCacheDir(settings load.ProviderSettings, env map[string]string) string {
	if dir := cmp.Or(settings.Dir, env[pluginCacheVariable]); dir != "" {
		return dir
	}
	if dir := usercache.Dir(env); dir != "" {
		return filepath.Join(dir, "providers")
	}
	return ""
}

// share runs an init with the shared provider cache, if there is one. Inits that may add the same provider to it take
// turns, across processes too.
func (p *Providers) share(ctx context.Context, c *call, state *initState, init func(*call) error) error {
	binary, err := c.unit.Binary().Version(ctx)
	if err != nil {
		return err
	}
	// From 1.10 on, OpenTofu leaves a provider that is in the cache alone, and locks one that it is adding.
	careful := binary.IsOpenTofu && binary.AtLeast("1.10.0")
	session, cli := c.unit.Session, cliconfig.Read(c.env)
	settings, dir := session.Settings.Providers, cli.PluginCacheDir
	if settings.Shared || dir == "" && careful && !settings.NoAuto {
		dir = cmp.Or(settings.Dir, dir, ProviderCacheDir(settings, session.Env))
	}
	if dir == "" {
		return init(c)
	}
	dir = util.Abs(c.dir, dir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		c.unit.Log.WarnOnce(dir, "Providers are not shared between units: %v", err)
		return init(c)
	}
	shared := *c
	shared.env = envlist.With(c.env, map[string]string{pluginCacheVariable: dir})
	// An init without a lock file would otherwise link a mirrored provider anew, and for that moment it is gone for
	// units that are running. A folder gives no checksums but this platform's, so the lock file loses nothing.
	if state.lock == "" && cli.InstallsOnlyFromFolders {
		shared.env = envlist.With(map[string]string{trustCacheVariable: "true"}, shared.env)
	}

	// Once an init has met some needs, another with the same ones only reads the cache.
	needs := strings.Join([]string{dir, c.unit.Binary().Name, state.needs.Fingerprint, state.lock}, "\x00")
	reuses := !c.Has("upgrade") && (careful || state.lock != "" || settings.Shared || shared.env[trustCacheVariable] != "")
	pinned, _ := tfcode.ReadLock(filepath.Join(c.dir, tfcode.LockFile)) // Terraform reports a bad one.
	release, err := lockProviders(ctx, dir, state.needs, func() bool {
		_, met := p.met.Load(needs)
		return reuses && (met || pinsAll(pinned, state.needs.Providers)) && (careful && met || p.cached.HoldsAll(dir, pinned))
	})
	defer release()
	switch {
	case err != nil:
	case settings.Shared:
		err = p.initWithHashes(ctx, &shared, cli, dir, init)
	default:
		err = init(&shared)
	}
	if err == nil {
		p.met.Store(needs, true)
	}
	return err
}

// lockProviders takes the lock of each provider that an init may add to a cache. It holds none once onlyReads says that
// the init will add nothing. Call release after an error too.
func lockProviders(
	ctx context.Context, cacheDir string, needs tfcode.Requirements, onlyReads func() bool,
) (release func(), err error) {
	var unlocks []func()
	release = func() {
		for _, unlock := range unlocks {
			unlock()
		}
	}
	providers := slices.Clone(needs.Providers)
	if needs.HasRemoteModules {
		providers = append(providers, "~any")
	}
	for _, name := range providers {
		if onlyReads() {
			break
		}
		unlock, err := cache.Lock(ctx, filepath.Join(cacheDir, name))
		if err != nil {
			return release, err
		}
		unlocks = append(unlocks, unlock)
	}
	if onlyReads() {
		release()
	}
	return release, nil
}

// pinsAll reports whether a lock file has an entry for each namespace/name.
func pinsAll(pinned []tfcode.LockedProvider, providers []string) bool {
	for _, name := range providers {
		isThis := func(locked tfcode.LockedProvider) bool { return strings.HasSuffix(locked.Address, "/"+name) }
		if !slices.ContainsFunc(pinned, isThis) {
			return false
		}
	}
	return true
}
