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

// Recopy has the cache follow what hooks have done to some files of the unit's folder, named from the run folder.
// hasSetupLock says that the caller holds that lock.
func (d *Dir) Recopy(ctx context.Context, names []string, hasSetupLock bool) error {
	if !d.InCache {
		return nil
	}
	block := d.Unit.Terraform()
	added, err := d.seen.Recopy(cache.RecopyRequest{
		Place: d.Place.Place, UnitDir: d.Unit.Dir, Include: block.IncludeInCopy, Exclude: block.ExcludeFromCopy, Names: names,
		Lock: d.setupLocker(ctx, hasSetupLock), Log: d.Unit.Log, Added: d.added,
	})
	d.added = append(d.added, added...)
	return err
}

// Undo puts back the copies that the hooks of a command changed when they last ran, so that they start from the same
// files as in a fresh cache. So it does for hooks that are turned off or gone, unless the command needs the rest as it
// is, as the apply of a saved plan does. The caller holds the setup lock if it says so, and otherwise no lock.
func (d *Dir) Undo(ctx context.Context, command string, keepsRest, hasSetupLock bool) error {
	if !d.InCache {
		return nil
	}
	block := d.Unit.Terraform()
	running := cache.Hooks(steps.HooksOf(block, command).Keys())
	active := cache.Hooks(steps.ActiveKeys(block))
	// The other commands may come between a plan and its apply.
	keepsRest = keepsRest || !slices.Contains([]string{"plan", "apply", "destroy", "refresh", "import"}, command)
	if keepsRest && len(running) == 0 {
		return nil
	}
	how := filling{undo: slices.DeleteFunc(d.seen.EditingHooks(d.Root), func(hook cache.Editor) bool {
		return !slices.Contains(running, hook) && (keepsRest || slices.Contains(active, hook))
	})}
	how.regenerate = len(running) > 0 && (hasSetupLock || !keepsRest) && cache.HasChangedGenerated(d.Root)
	switch {
	case len(how.undo) == 0 && !how.regenerate:
		return nil
	case hasSetupLock:
		return d.write(ctx, how)
	}
	return d.refill(ctx, how)
}
