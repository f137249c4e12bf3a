package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/base/proc"
	"github.com/terragrunt/terragrunt/internal/tf/cliconfig"
	"github.com/terragrunt/terragrunt/internal/tf/plugincache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/shell"
	"github.com/terragrunt/terragrunt/util"
)

// lockKeeper is one init under --provider-cache. Terraform records only an h1: checksum for a package that it takes
// from the cache, and a lock file with no other fails on the next platform.
type lockKeeper struct {
	*Providers
	call  *call
	cli   cliconfig.Config
	store plugincache.Store
	path  string
}

// initWithHashes runs an init that takes from the cache all that it can, and leaves the lock file as a download would.
func (p *Providers) initWithHashes(
	ctx context.Context, c *call, cli cliconfig.Config, cacheDir string, init func(*call) error,
) error {
	k := lockKeeper{
		Providers: p, call: c, cli: cli, path: filepath.Join(c.dir, tfcode.LockFile),
		store: plugincache.Store{Dir: cacheDir, Installation: cli.Installation},
	}
	mode, _ := c.asRead().Value("lockfile")
	mayWrite := mode != "readonly"
	if mayWrite {
		if err := k.store.CompleteLock(k.path, k.entries()); err != nil {
			return err
		}
	}
	before, trusting := k.entries(), *c
	text, _ := os.ReadFile(k.path) // There may be none.
	// Terraform fails on a cached copy that it is told to trust, if the lock file has only other platforms' checksums.
	if p.cached.HoldsAll(cacheDir, before) {
		trusting.env = envlist.With(map[string]string{trustCacheVariable: "true"}, c.env)
	}
	if err := init(&trusting); err != nil || !mayWrite {
		return err
	}
	after := k.entries()
	for _, entry := range after {
		if err := k.learn(ctx, entry, before); err != nil {
			// The next init would go by the checksum that is in doubt.
			return errors.Join(err, k.restore(text))
		}
	}
	return k.store.CompleteLock(k.path, after)
}

func (k lockKeeper) entries() []tfcode.LockedProvider {
	entries, _ := tfcode.ReadLock(k.path) // Terraform reports a bad one.
	return entries
}

func (k lockKeeper) restore(text []byte) error {
	if text == nil {
		return fswrite.RemoveIfExists(k.path)
	}
	return util.WriteFile(k.path, text, 0o644)
}

// learn puts the hashes of an entry's package into the store, unless they are there or not needed.
func (k lockKeeper) learn(ctx context.Context, entry tfcode.LockedProvider, before []tfcode.LockedProvider) error {
	var earlier []string
	for _, old := range before {
		if old.Address == entry.Address && old.Version == entry.Version {
			earlier = old.Hashes
		}
	}
	hasSigned := plugincache.HasArchiveHash(entry.Hashes)
	if k.isKnown(entry) || hasSigned && slices.Equal(entry.Hashes, earlier) || !hasSigned && !k.mayAskRegistry() {
		return nil
	}
	cached, err := k.cached.Verify(k.store.Dir, entry)
	if err != nil {
		return nil // The provider has not come through the cache.
	}
	if !hasSigned {
		return k.askRegistry(ctx, entry, cached.Checksum)
	}
	isOld := func(hash string) bool { return slices.Contains(earlier, hash) }
	switch {
	case !plugincache.HasArchiveHash(earlier):
		added := slices.DeleteFunc(slices.Clone(entry.Hashes), isOld)
		k.store.Write(entry, plugincache.Hashes{Checksum: cached.Checksum, Listed: added, Verified: true})
	case !isOld(cached.Checksum):
		// The archive has matched one of the earlier hashes, which may not all be the registry's.
		k.store.Write(entry, plugincache.Hashes{Checksum: cached.Checksum, Listed: entry.Hashes})
	}
	return nil
}

func (k lockKeeper) isKnown(entry tfcode.LockedProvider) bool {
	known, ok := k.store.Read(entry)
	return ok && known.Verified && slices.Contains(entry.Hashes, known.Checksum)
}

// mayAskRegistry reports whether the init's providers may have come from a registry, and not from a folder of its own.
func (k lockKeeper) mayAskRegistry() bool {
	return !k.cli.InstallsOnlyFromMirrors && !k.call.asRead().Has("plugin-dir") &&
		!util.IsDir(filepath.Join(k.call.dir, "terraform.d", "plugins"))
}

// askRegistry has Terraform verify a cached package that came without hashes. That is done once for all units. It is an
// error only if the registry has another package.
func (k lockKeeper) askRegistry(ctx context.Context, entry tfcode.LockedProvider, checksum string) error {
	dir := plugincache.PackageDir(k.store.Dir, entry)
	listed, err := k.asked.Do(dir+" "+k.store.Installation, func() ([]string, error) { return k.download(ctx, entry) })
	switch {
	case ctx.Err() != nil:
		k.asked.Forget(dir + " " + k.store.Installation)
		return context.Cause(ctx)
	case err != nil:
		k.call.unit.Log.Warnf("The lock file has a checksum of %s for this platform only; `terragrunt providers lock` "+
			"adds others. Asking its registry failed: %v", entry.Address, err)
	case !slices.Contains(listed, checksum):
		return fmt.Errorf("the provider cache has another %s %s than its registry; delete %s", entry.Address,
			entry.Version, dir)
	default:
		k.store.Write(entry, plugincache.Hashes{Checksum: checksum, Listed: listed, Verified: true})
	}
	return nil
}

// download returns the hashes that an init gives a provider in an empty folder. The cache is left alone, since other
// units may be running its copy.
func (k lockKeeper) download(ctx context.Context, entry tfcode.LockedProvider) (_ []string, err error) {
	binary, err := k.call.unit.Binary().Path()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "terragrunt-hashes-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	code := hclwrite.NewEmptyFile()
	required := code.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("required_providers", nil).Body()
	required.SetAttributeValue("wanted", cty.ObjectVal(map[string]cty.Value{
		"source": cty.StringVal(entry.Address), "version": cty.StringVal(entry.Version),
	}))
	emptyCache := filepath.Join(dir, "cache")
	err = errors.Join(os.Mkdir(emptyCache, 0o700), os.WriteFile(filepath.Join(dir, "main.tf"), code.Bytes(), 0o600))
	if err != nil {
		return nil, err
	}
	env := envlist.With(tfargs.WithoutEnvWords(k.call.env), map[string]string{pluginCacheVariable: emptyCache})
	maps.DeleteFunc(env, func(name, _ string) bool {
		return strings.HasPrefix(name, tfargs.VariablePrefix) ||
			slices.Contains([]string{"TF_DATA_DIR", "TF_WORKSPACE", "TF_ENCRYPTION"}, name)
	})
	// It starts in the run folder, by which a version manager goes.
	args := []string{"-chdir=" + dir, "init", "-backend=false", "-input=false", "-no-color"}
	if _, err := proc.Output(ctx, shell.Command{Path: binary, Args: args, Dir: k.call.dir, Env: env}); err != nil {
		return nil, err
	}
	locked, err := tfcode.ReadLock(filepath.Join(dir, tfcode.LockFile))
	if err != nil || len(locked) == 0 {
		return nil, errors.Join(errors.New("its init has locked no provider"), err)
	}
	return locked[0].Hashes, nil
}
