package command

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/terragrunt/terragrunt/internal/base/fswrite"
	"github.com/terragrunt/terragrunt/internal/base/gitrepo"
	"github.com/terragrunt/terragrunt/internal/cloud/backend"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/datadir"
	"github.com/terragrunt/terragrunt/internal/unit/initrecord"
	"github.com/terragrunt/terragrunt/util"
)

// An init ahead of a unit's turn changes only the cache, and says so in its record. The next command that runs in turn,
// in this run or a later one, takes it over if no init is due then, and otherwise undoes it.

// mayInitAhead reports whether the init that is due can be undone, and needs no value that is not known yet.
func (c *call) mayInitAhead(state *initState) bool {
	arguments := c.unit.Arguments()
	isUnknown := func(name string) bool { _, unknown := c.inputs.unknown[name]; return unknown }
	mayMigrate := state.noBackend && (util.IsFile(filepath.Join(c.dir, "terraform.tfstate")) ||
		util.IsDir(filepath.Join(c.dir, "terraform.tfstate.d")))
	// Terraform's record of a backend is either new, or left as it is.
	keepsBackend := !datadir.HasBackend(c.dataDir) ||
		state.record.Backend == state.needs.BackendFingerprint && !state.overridesChanged() &&
			(state.backend == nil || state.change.Kind == backend.None) && len(state.needs.InitVariables) == 0
	return c.runner.Dir.InCache && !c.unit.Session.Settings.NoAutoInit && !mayMigrate && keepsBackend &&
		!arguments.AutoInit().ChangesState() &&
		!slices.ContainsFunc(state.needs.InitVariables, isUnknown)
}

// unfixedModules returns the folders of the downloaded modules whose origin may yet change: a branch, or anything but a
// repository that has no version.
func (c *call) unfixedModules() []string {
	installed, _ := tfcode.Installed(c.dataDir) // Without the list, no module has a version.
	modules := filepath.Join(c.dataDir, "modules")
	entries, _ := os.ReadDir(modules) // There may be none.
	var dirs []string
	for _, entry := range entries {
		dir := filepath.Join(modules, entry.Name())
		hasVersion := slices.ContainsFunc(installed, func(module tfcode.InstalledModule) bool {
			return module.Key == entry.Name() && module.Version != ""
		})
		if entry.IsDir() && (gitrepo.IsOnBranch(dir) || !hasVersion && !util.IsDir(filepath.Join(dir, ".git"))) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// dropModules removes the unfixed modules, other than the kept ones, and undoes the init that has installed them. A
// unit before this one may yet publish such a module.
func (c *call) dropModules(kept []string) (err error) {
	for _, dir := range c.unfixedModules() {
		if !slices.Contains(kept, dir) {
			err = errors.Join(err, c.undoInitAhead(), os.RemoveAll(dir))
		}
	}
	return err
}

// settleInitAhead takes over or undoes an init that was made ahead, if there is one. The caller holds the setup lock.
func (c *call) settleInitAhead(ctx context.Context) error {
	if initrecord.Read(c.dataDir).Ahead == nil {
		return nil
	}
	state, reason, err := c.initNeeded(ctx)
	switch {
	case err != nil:
		return err
	case reason != "" || state.whyNeeded(!c.unit.SkipsBackend()) != "" && state.record.Configured != nil:
		return c.undoInitAhead()
	case c.unit.Purpose.IsAhead():
		return nil
	}
	if err := c.runner.Early.showInit(ctx, c.unit.Console); err != nil {
		return err
	}
	init, err := c.runner.newCall(tfargs.Parse([]string{"init"}), Options{}, c.Name)
	if err == nil {
		err = init.bootstrap(ctx)
	}
	if err == nil {
		err = c.runner.Dir.CopyLockFile()
	}
	state.record.Ahead = nil
	if err == nil {
		err = state.record.Write(c.dataDir)
	}
	return err
}

// undoInitAhead removes what an init that was made ahead has added, and what would sway the next one.
func (c *call) undoInitAhead() (err error) {
	record := initrecord.Read(c.dataDir)
	ahead := record.Ahead
	if ahead == nil {
		return nil
	}
	if ahead.NewLock && !cache.IsCopy(c.runner.Dir.Root, filepath.Join(c.dir, tfcode.LockFile)) {
		err = fswrite.RemoveIfExists(filepath.Join(c.dir, tfcode.LockFile))
	}
	if ahead.NewBackend {
		record = initrecord.Record{}
		err = errors.Join(err, datadir.ForgetBackend(c.dataDir))
	}
	record.Complete, record.Ahead = false, nil
	return errors.Join(err, record.Write(c.dataDir))
}
