package rundir

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/terragrunt/terragrunt/internal/base/digest"
	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/module/cache"
)

// A run folder has two locks. The setup lock is held while fetching, generating and initialising. The use lock is
// shared by all commands that run in the folder, and held alone to change something that they may be reading. A cache
// with init hooks has a third, workLock.

// heldLocksVariable lists, for the programs that we start, the locks that we hold while we wait for them. A Terragrunt
// that a hook starts in the same unit would otherwise wait for ever.
const heldLocksVariable = "TG_CTX_HELD_LOCKS"

func (d *Dir) setupLock() string { return d.Lock }
func (d *Dir) useLock() string   { return cache.UseLock(d.Lock) }

// workLock is shared, in a cache with init hooks, by the commands that are past their init.
func (d *Dir) workLock() string { return d.useLock() + ".past-init" }

// PastInit runs the part of a command that follows its init, and that relies on what the init hooks have changed.
// `state` needs none of their files, and may wait for another command at the other end of a pipe.
func (d *Dir) PastInit(ctx context.Context, action func() error) error {
	if !d.InCache || !d.hasInitHooks() || d.Unit.Purpose.Command == "state" {
		return action()
	}
	release, err := d.Acquire(ctx, d.workLock(), cache.Share)
	if err != nil {
		return err
	}
	d.isPastInit = true
	defer func() { d.isPastInit = false; release() }()
	return action()
}

// LockForInit is LockSetup for an init. Its hooks may write files that others read, so if it has any it also waits
// for the commands that are past their init, for as long as isDue holds.
func (d *Dir) LockForInit(ctx context.Context, isDue func() bool) (unlock func(), err error) {
	if !d.InCache || !d.hasInitHooks() || d.isPastInit || d.isHeldForUs(d.useLock()) {
		return d.LockSetup(ctx)
	}
	for {
		unlock, err := d.LockSetup(ctx)
		if err != nil || !cache.IsHeld(d.workLock()) || !isDue() {
			return unlock, err
		}
		unlock()
		release, err := d.Acquire(ctx, d.workLock(), cache.Lock)
		if err != nil {
			return nil, err
		}
		release()
	}
}

// LockSetup waits for the setup lock.
func (d *Dir) LockSetup(ctx context.Context) (unlock func(), err error) {
	return d.Acquire(ctx, d.setupLock(), cache.Lock)
}

// DuringUse returns the environment of a program that we start while we hold the use lock, and these others.
func (d *Dir) DuringUse(env map[string]string, others ...string) map[string]string {
	return d.holding(env, append(others, d.useLock())...)
}

// DuringSetup returns the environment of a program that we start while we hold the setup lock.
func (d *Dir) DuringSetup(env map[string]string) map[string]string {
	return d.holding(env, d.setupLock(), d.useLock())
}

func (d *Dir) holding(env map[string]string, locks ...string) map[string]string {
	list := d.Unit.Session.Env[heldLocksVariable]
	for _, name := range locks {
		list = digest.Of([]byte(name)) + string(filepath.ListSeparator) + list
	}
	return envlist.With(env, map[string]string{heldLocksVariable: list})
}

// isHeldForUs reports whether the Terragrunt whose hook has started us holds a lock.
func (d *Dir) isHeldForUs(lock string) bool {
	return slices.Contains(filepath.SplitList(d.Unit.Session.Env[heldLocksVariable]), digest.Of([]byte(lock)))
}

// Acquire waits for a lock, saying so if that takes a while.
func (d *Dir) Acquire(
	ctx context.Context, lock string, take func(context.Context, string) (func(), error),
) (release func(), err error) {
	if d.isHeldForUs(lock) {
		return func() {}, nil
	}
	notice := time.AfterFunc(2*time.Second, func() {
		d.Unit.Log.Infof("Waiting for another Terragrunt that is at work in %s", d.Unit.Dir)
	})
	defer notice.Stop()
	return take(ctx, lock)
}
