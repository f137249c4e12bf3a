package rundir

import (
	"context"
	"slices"

	"github.com/terragrunt/terragrunt/internal/module/cache"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
)

// Note records that an editor which has just ended made the changes that the cache's copies show, so that they stay.
// hasSetupLock says that the caller holds that lock.
func (d *Dir) Note(ctx context.Context, by cache.Editor, hasSetupLock bool) error {
	if !d.InCache {
		return nil
	}
	// What an interrupted program has changed counts too.
	return d.seen.NoteChanges(d.Root, by, d.setupLocker(context.WithoutCancel(ctx), hasSetupLock))
}

// setupLocker returns a function that takes the setup lock, unless the caller holds it.
func (d *Dir) setupLocker(ctx context.Context, isHeld bool) func() (func(), error) {
	return func() (func(), error) {
		if isHeld {
			return func() {}, nil
		}
		return d.LockSetup(ctx)
	}
}

// Recopy has the cache follow what hooks have done to some files of the unit or its local source, named from the
// run folder. hasSetupLock says that the caller holds that lock, as a fill and an init do.
func (d *Dir) Recopy(ctx context.Context, names []string, hasSetupLock bool) error {
	if !d.InCache || len(names) == 0 {
		return nil
	}
	block := d.Unit.Terraform()
	sourceDir, _ := d.Source.LocalDir()
	added, err := d.seen.Recopy(cache.RecopyRequest{
		Place: d.Place.Place, UnitDir: d.Unit.Dir, SourceDir: sourceDir,
		Include: block.IncludeInCopy, Exclude: block.ExcludeFromCopy, Names: names,
		Lock: d.setupLocker(ctx, hasSetupLock), Log: d.Unit.Log, Added: d.added, IsForInit: hasSetupLock,
	})
	d.added = append(d.added, added...)
	return err
}

// Keep says what Undo leaves of the changes of the hooks that are not about to run, and of Terraform's.
type Keep int

const (
	// KeepActive leaves those of the hooks that still exist, in the files that are not put back for another reason.
	KeepActive Keep = iota
	// KeepOthers does so for hooks that are turned off or gone too.
	KeepOthers
	// KeepAll does not even put back a file that holds a change of another hook, or of a plan, beside that of a hook
	// which is about to run. It is for the commands from a saved plan to its apply, which must not lose what was built.
	KeepAll
)

// Undo puts back the copies that the hooks of a command changed when they last ran, so that they start from the same
// files as in a fresh cache. The caller holds the setup lock if it says so, and otherwise no lock.
func (d *Dir) Undo(ctx context.Context, command string, keep Keep, hasSetupLock bool) error {
	if !d.InCache {
		return nil
	}
	block := d.Unit.Terraform()
	running := cache.Hooks(steps.HooksOf(block, command).Keys())
	active := cache.Hooks(steps.ActiveKeys(block))
	// The command whose hook has started this one may have hooks that are turned off here.
	keepsRest := keep != KeepActive || d.isHeldForUs(d.useLock())
	if keepsRest && len(running) == 0 {
		return nil
	}
	var how filling
	if keep == KeepAll {
		how.kept = []cache.Editor{cache.Planner}
	}
	// A file that is put back has the init hooks run again, unless the automatic init is off.
	ofInit := cache.Hooks(steps.HooksOf(block, "init").Keys())
	runsInit := !d.Unit.Session.Settings.NoAutoInit
	for _, hook := range d.seen.EditingHooks(d.Root) {
		switch {
		case slices.Contains(running, hook) || !keepsRest && !slices.Contains(active, hook):
			how.undo = append(how.undo, hook)
		case slices.Contains(ofInit, hook) && !runsInit, !slices.Contains(ofInit, hook) && keep == KeepAll:
			how.kept = append(how.kept, hook)
		}
	}
	// With no hook left, a change is that of one which has gone.
	how.regenerate = (len(running) > 0 || len(active) == 0) && (hasSetupLock || !keepsRest) &&
		cache.HasChangedGenerated(d.Root)
	switch {
	case len(how.undo) == 0 && !how.regenerate:
		return nil
	case hasSetupLock:
		return d.write(ctx, how)
	}
	return d.refill(ctx, how)
}

// AfterHook is Note for a hook. It also writes the generated files again if a Terragrunt that the hook started has put
// its own in their place, unless the hook has gone on to edit those.
func (d *Dir) AfterHook(ctx context.Context, key string, hasSetupLock bool) error {
	if err := d.Note(ctx, cache.Hook(key), hasSetupLock); err != nil {
		return err
	}
	if !d.InCache || ctx.Err() != nil || !cache.IsGeneratedByInner(d.Root) || !d.needsGenerating() {
		return nil
	}
	unlock, err := d.setupLocker(ctx, hasSetupLock)()
	if err != nil {
		return err
	}
	defer unlock()
	return d.generate()
}
