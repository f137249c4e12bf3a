// Package rundir is the second stage of a unit: it fills the folder that Terraform runs in with the module, the unit's
// files and the generated ones, and keeps processes that work in that folder out of each other's way.
package rundir

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/internal/lang/eval"
	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/tf/tfargs"
	"github.com/terragrunt/terragrunt/internal/tf/tfcode"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/internal/unit/unitstate"
	"github.com/terragrunt/terragrunt/util"
)

// Filler fills the run folders of one session. The zero value is ready, and it is safe for concurrent use.
type Filler struct {
	listings cache.Listings
	// updated holds the cache folders that --source-update has been applied to.
	updated sync.Map
}

// Dir is a filled run folder. It is what the next stage, package command, starts from.
type Dir struct {
	*load.Place
	Unit *load.Ready
	// Generated are the absolute paths of the files that the configuration has written.
	Generated []string

	filler *Filler
	files  []cache.File
	seen   cache.Seen
	// added has the names of the files that Recopy has added to the run folder.
	added []string
	// runsTerraform says that the binary's version is to be checked before a fetch.
	runsTerraform bool
	// neverSettles says that the generated files differ even right after they are written, as when two paths lead to one.
	neverSettles bool
	// isPastInit says that PastInit is running.
	isPastInit bool
}

// filling says what a fill does besides bringing the folder up to date.
type filling struct {
	// update is --source-update.
	update bool
	// hasMoved says that the source's branch is to be fetched again.
	hasMoved bool
	// undo has the editors whose changes are put back, but not in a file that one of the kept has changed too.
	undo, kept []cache.Editor
	// regenerate does the same for the generated files that hooks may change.
	regenerate bool
	// mayWait says that the caller holds no lock, and tries again after cache.ErrInUse.
	mayWait bool
	// replaces says that another version of the source is to come.
	replaces bool
	// isAlone says that no command runs in the folder meanwhile.
	isAlone bool
	// isGenerated says that the generated files were found to be right, under the lock that is still held.
	isGenerated bool
}

// Fill assumes the unit's role, fetches its source and writes its generated files.
func (f *Filler) Fill(ctx context.Context, u *load.Ready) (*Dir, error) { return f.fill(ctx, u, false) }

// Prepare is Fill for a Terraform command, followed by Check.
func (f *Filler) Prepare(ctx context.Context, u *load.Ready) (*Dir, error) {
	d, err := f.fill(ctx, u, u.Purpose.Outputs != eval.UnknownOutputs)
	if err != nil {
		return nil, err
	}
	return d, d.Check(ctx)
}

// Check makes sure that the folder has code, and that the Terraform which runs there has the right version.
func (d *Dir) Check(ctx context.Context) error {
	if !tfcode.HasCodeBelow(d.Run) {
		return fmt.Errorf("%s has no Terraform code: there is no .tf or .tofu file in %s; add one, or set terraform.source",
			d.Unit.File, d.Run)
	}
	return d.Unit.Binary().CheckConstraint(ctx)
}

func (f *Filler) fill(ctx context.Context, u *load.Ready, runsTerraform bool) (*Dir, error) {
	if err := u.Retries.Require(ctx, func() error { return u.AssumeRole(ctx) }); err != nil {
		return nil, err
	}
	place, err := u.Locate()
	if err != nil {
		return nil, err
	}
	d := &Dir{Place: place, Unit: u, filler: f, runsTerraform: runsTerraform}
	if u.Purpose.Command == "fmt" && d.Sourceless {
		return d, nil
	}
	if d.files, err = GeneratedFiles(u.Unit); err != nil {
		return nil, err
	}
	noteMocked, err := d.replaceMocked(ctx)
	if err != nil {
		return nil, err
	}
	if u.Purpose.IsAhead() && (len(u.History().Formers()) > 0 || d.generatesOutsideCache()) {
		return nil, load.ErrWaitsForTurn
	}
	how := filling{update: f.claimUpdate(d), hasMoved: d.refHasMoved(ctx), mayWait: true}
	if err = d.refill(ctx, how); errors.Is(err, cache.ErrInUse) {
		how.replaces, how.mayWait = true, false
		err = d.refill(ctx, how)
	}
	if err != nil {
		if how.update {
			f.updated.Delete(d.Root)
		}
		return nil, err
	}
	d.Generated = absolute(d.Run, d.files)
	u.IsFilled = true
	return d, noteMocked()
}

// refill brings the folder up to date under the setup lock. To change a generated file, put back what a hook changed
// or delete the providers, it waits until no command runs there.
func (d *Dir) refill(ctx context.Context, how filling) error {
	putsBack := how.update || len(how.undo) > 0 || how.regenerate || how.replaces
	mustBeAlone := func() bool {
		how.isGenerated = !putsBack && cache.IsGenerated(d.cacheRoot(), d.Run, d.files)
		return !d.isHeldForUs(d.useLock()) && !how.isGenerated && (putsBack || d.needsGenerating())
	}
	unlock, err := d.Acquire(ctx, d.setupLock(), func(ctx context.Context, lock string) (unlock func(), err error) {
		unlock, how.isAlone, err = cache.LockToFill(ctx, lock, mustBeAlone)
		return unlock, err
	})
	if err != nil {
		return err
	}
	defer unlock()
	return d.write(ctx, how)
}

// cacheRoot returns the cache folder around the run folder, or "" for a unit that runs in its own.
func (d *Dir) cacheRoot() string {
	if d.InCache {
		return d.Root
	}
	return ""
}

func (d *Dir) needsGenerating() bool { return cache.NeedsGenerating(d.cacheRoot(), d.Run, d.files) }

// generatesOutsideCache reports whether a fill would change a file in one of the user's folders.
func (d *Dir) generatesOutsideCache() bool {
	return cache.NeedsGenerating("", d.Run, slices.DeleteFunc(slices.Clone(d.files), d.isInCache))
}

func (d *Dir) isInCache(file cache.File) bool {
	return d.InCache && util.Within(d.Root, util.Abs(d.Run, file.Path))
}

// write is refill for a caller that holds the setup lock.
func (d *Dir) write(ctx context.Context, how filling) error {
	if d.InCache {
		if err := cache.Undo(d.Root, how.undo, how.kept...); err != nil {
			return err
		}
		if how.regenerate {
			if err := cache.Regenerate(d.Root); err != nil {
				return err
			}
		}
		if err := d.sync(ctx, how); err != nil {
			return err
		}
		if err := d.askForInitHooks(); err != nil {
			return err
		}
	}
	if how.isGenerated && !d.seen.Changed {
		return nil
	}
	if err := d.generate(); err != nil {
		return err
	}
	d.neverSettles = how.isAlone && d.needsGenerating()
	return d.Recopy(ctx, d.copiesOfGenerated(), true)
}

// generate writes the generated files. The caller holds the setup lock.
func (d *Dir) generate() error {
	byInner := d.InCache && d.isHeldForUs(d.useLock()) && d.needsGenerating()
	if err := cache.Generate(d.cacheRoot(), d.Run, d.files); err != nil {
		return fmt.Errorf("%s: %w", d.Unit.File, err)
	}
	if !byInner {
		return nil
	}
	return cache.NoteGeneratedByInner(d.Root)
}

// copiesOfGenerated returns the names of the files that are generated into the unit's folder and were copied from there
// before that, as an earlier run had left them.
func (d *Dir) copiesOfGenerated() []string {
	if !d.InCache {
		return nil
	}
	var names []string
	generated := absolute(d.Run, d.files)
	for _, file := range generated {
		name := util.Rel(d.Unit.Dir, file)
		if copied := filepath.Join(d.Run, name); !util.Within(d.Root, file) && util.IsFile(copied) &&
			!slices.Contains(generated, copied) {
			names = append(names, name)
		}
	}
	return names
}

// askForInitHooks has those run again if a file is about to be generated. The apply of a saved plan can do without them
// for a file whose content the plan holds.
func (d *Dir) askForInitHooks() error {
	if !d.hasInitHooks() {
		return nil
	}
	names := cache.ToGenerate(d.Root, d.Run, d.files)
	switch {
	case slices.ContainsFunc(names, func(name string) bool { return !tfcode.IsLoaded(name) }):
		return cache.RequireInit(d.Run)
	case len(names) > 0:
		return cache.SuggestInit(d.Run)
	}
	return nil
}

func (d *Dir) hasInitHooks() bool {
	hooks := steps.HooksOf(d.Unit.Terraform(), "init")
	return len(hooks.Before)+len(hooks.After) > 0
}

// claimUpdate reports whether --source-update is to be applied to the folder now. It is so once a session, and not
// for a unit that is only read, since that would lose the record of where its state was.
func (f *Filler) claimUpdate(d *Dir) bool {
	if !d.Unit.Session.Settings.Source.Update || d.Unit.Purpose.AsDependency || !d.InCache || d.isHeldForUs(d.useLock()) {
		return false
	}
	if d.usesLastPlan() {
		return false
	}
	_, done := f.updated.LoadOrStore(d.Root, true)
	return !done
}

// sync brings the cache up to date with the source and the unit folder.
func (d *Dir) sync(ctx context.Context, how filling) error {
	u := d.Unit
	var handling steps.Handling
	hooks := cache.FetchHooks{Keys: steps.HooksOf(u.Terraform(), steps.Fetch).Keys(), RanForPlan: d.usesLastPlan}
	if len(hooks.Keys) > 0 {
		hooks.Outputs, hooks.Mocks = u.OutputDigests()
	}
	if u.SkipsHooks(steps.Fetch) {
		hooks.Keys = append(hooks.Keys, cache.Skipped)
	}
	err := cache.Sync(ctx, cache.SyncRequest{
		Place: d.Place.Place, UnitDir: u.Dir, DownloadDir: u.DownloadDir(), Source: d.Source, Sourceless: d.Sourceless,
		Include: u.Terraform().IncludeInCopy, Exclude: u.Terraform().ExcludeFromCopy, Update: how.update,
		HasMoved:     how.hasMoved,
		KeepsBackend: how.update && u.Purpose.Command == "init" && tfargs.Parse(u.Purpose.Args).ChangesState(),
		StatePaths:   u.AllStatePaths(), DataDir: u.Arguments().Env(u.Purpose.Command)["TF_DATA_DIR"],
		Generated: cache.GeneratedPaths(d.files), Yielding: cache.YieldingPaths(d.files),
		Fetcher: &u.Session.Fetcher, Listings: &d.filler.listings, Log: u.Log,
		Homes: d.Homes, SelectsWith: d.Configured, HasInitHooks: d.hasInitHooks(), HasPlanHooks: u.HasHooks("plan"),
		Seen: &d.seen, Hooks: hooks, MayApplyPlan: d.mayApplyPlan(), MaySelect: u.Purpose.Command == "workspace",
		InUse:  sync.OnceValue(func() bool { return !how.isAlone && cache.IsHeld(d.useLock()) }),
		Access: u.Access(ctx), MayWait: how.mayWait && !d.isHeldForUs(d.useLock()),
		AroundFetch: func(fetch func() error) (err error) {
			if d.runsTerraform {
				if err := u.Binary().CheckOldest(ctx); err != nil {
					return err
				}
			}
			hooks := u.Hooks(steps.Fetch, u.Dir, d.DuringSetup(u.Arguments().Env(steps.Fetch)))
			handling, err = u.Retries.Attempt(ctx, func() error { return hooks.Around(ctx, fetch) })
			if err == nil && handling.Ignored != nil {
				// The source is not what its hooks make of it, so the fetch must not count.
				return load.ErrSkipped
			}
			return err
		},
	})
	switch {
	case err != nil && handling.Ignored != nil:
		return load.IgnoredError{Block: handling.Ignored}
	case err != nil && !strings.HasPrefix(err.Error(), u.File):
		return fmt.Errorf("%s: %w", u.File, err)
	}
	return err
}

// GeneratedFiles returns the files of a unit's generate blocks, and then that of its remote_state.
func GeneratedFiles(u *load.Unit) ([]cache.File, error) {
	var files []cache.File
	for _, block := range u.Config.Generate {
		files = append(files, cache.File{
			Name: block.Name, Path: block.Path, Contents: block.Contents, IfExists: block.IfExists,
			IfDisabled: block.IfDisabled, CommentPrefix: &block.CommentPrefix, Disable: block.Disable,
			DisableSignature: block.DisableSignature, Format: block.HCLFmt,
		})
	}
	state, err := unitstate.BackendConfig(u)
	if err != nil || state == nil || u.Config.RemoteState.Generate == nil {
		return files, err
	}
	contents, err := state.File()
	if err != nil {
		return nil, fmt.Errorf("%s: remote_state: %w", u.File, err)
	}
	target := u.Config.RemoteState.Generate
	return append(files, cache.File{
		Name: "remote_state", Path: target.Path, IfExists: target.IfExists, Contents: contents, Format: new(false),
	}), nil
}

// GeneratedPaths returns the absolute paths at which a unit that runs in a folder writes over whatever is there.
func GeneratedPaths(u *load.Unit, runDir string) []string {
	files, _ := GeneratedFiles(u) // A fill reports its error.
	return absolute(runDir, files)
}

func absolute(runDir string, files []cache.File) []string {
	paths := cache.GeneratedPaths(files)
	for i, path := range paths {
		paths[i] = util.Abs(runDir, path)
	}
	return paths
}

// Module returns what the code in the folder declares.
func (d *Dir) Module() (*tfcode.Module, error) { return d.Unit.Code().Read(d.Run) }

// CopyLockFile copies the lock file that Terraform wrote in the cache to the unit folder, unless that is turned off.
func (d *Dir) CopyLockFile() error {
	if wanted := d.Unit.Terraform().CopyTerraformLockFile; !d.InCache || wanted != nil && !*wanted {
		return nil
	}
	return cache.CopyLockFile(d.Place.Place, d.Unit.Dir)
}
