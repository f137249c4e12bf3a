package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const lockPollInterval = 10 * time.Millisecond

// Lock waits until no other goroutine or process of this user holds dir, which need not exist and is not touched.
// The lock dies with its process and is not re-entrant. Calling unlock again does nothing.
func Lock(ctx context.Context, dir string) (unlock func(), err error) {
	return waitFor(ctx, dir, false)
}

// Share is Lock for one of any number of holders, who together keep Lock waiting.
func Share(ctx context.Context, dir string) (unlock func(), err error) {
	return waitFor(ctx, dir, true)
}

func waitFor(ctx context.Context, dir string, shared bool) (unlock func(), err error) {
	for ctx.Err() == nil {
		if unlock, err := tryLock(dir, shared); !errors.Is(err, errHeld) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(lockPollInterval):
		}
	}
	return nil, fmt.Errorf("locking %s: %w", dir, ctx.Err())
}

// IfFree calls action under Lock if that can be had at once.
func IfFree(dir string, action func() error) error {
	unlock, err := tryLock(dir, false)
	if errors.Is(err, errHeld) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	return action()
}

// IsHeld reports whether anyone holds or shares dir.
func IsHeld(dir string) bool {
	isFree := false
	err := IfFree(dir, func() error {
		isFree = true
		return nil
	})
	return err != nil || !isFree
}

// LockToFill takes Lock on root. If mustBeAlone then reports true, it takes Lock on the UseLock too, and so waits until
// no command runs there. It asks again as it waits, since another process may meanwhile do what this one came for.
func LockToFill(ctx context.Context, root string, mustBeAlone func() bool) (unlock func(), isAlone bool, err error) {
	for {
		unlockRoot, err := Lock(ctx, root)
		if err != nil || !mustBeAlone() {
			return unlockRoot, false, err
		}
		unlockUse, err := tryLock(UseLock(root), false)
		if err == nil {
			return func() { unlockRoot(); unlockUse() }, true, nil
		}
		// The commands that run there may need the first lock for an init.
		unlockRoot()
		if !errors.Is(err, errHeld) {
			return nil, false, err
		}
		select {
		case <-ctx.Done():
			return nil, false, ctx.Err()
		case <-time.After(10 * lockPollInterval):
		}
	}
}

// UseLock returns the name of the lock that the commands which run in a cache folder share.
func UseLock(root string) string { return root + ".in-use" }

var errHeld = errors.New("it is held")

// tryLock returns errHeld in place of waiting.
func tryLock(dir string, shared bool) (unlock func(), err error) {
	dir = realPath(dir)
	if unlock, err := lockRange(dir, shared); !errors.Is(err, errors.ErrUnsupported) {
		return unlock, err
	}
	take := (*flock.Flock).TryLock
	if shared {
		take = (*flock.Flock).TryRLock
	}
	name := fmt.Sprintf("terragrunt-%d-%s.lock", os.Getuid(), hashName(dir))
	// A fixed folder comes first, since processes that share a cache need not share TMPDIR.
	lockDirs := []string{"/tmp", os.TempDir()}
	if runtime.GOOS == "windows" {
		lockDirs = lockDirs[1:]
	}
	for _, lockDir := range lockDirs {
		unlock, err = lockFile(filepath.Join(lockDir, name), take)
		if err == nil {
			return unlock, nil
		}
		if _, unusable := errors.AsType[*fs.PathError](err); !unusable {
			break
		}
	}
	return nil, fmt.Errorf("locking %s: %w", dir, err)
}

// lockFile locks a file that exists only while it is held.
func lockFile(path string, take func(*flock.Flock) (bool, error)) (unlock func(), err error) {
	for {
		lock := flock.New(path)
		if taken, err := take(lock); !taken {
			return nil, cmp.Or(err, errHeld)
		}
		if err := stillNamed(lock); errors.Is(err, fs.ErrNotExist) {
			// The previous holder removed the file between our opening and locking it.
			_ = lock.Close()
			continue
		} else if err != nil {
			return nil, errors.Join(err, lock.Close())
		}
		return sync.OnceFunc(func() {
			// Only the last holder removes the file. One that stays, as on Windows, is used again.
			if alone, _ := lock.TryLock(); alone && stillNamed(lock) == nil {
				_ = os.Remove(path)
			}
			_ = lock.Close()
		}), nil
	}
}

// stillNamed returns fs.ErrNotExist if the locked file is no longer the one at its path.
func stillNamed(lock *flock.Flock) error {
	held, heldErr := lock.Stat()
	named, namedErr := os.Stat(lock.Path())
	if err := errors.Join(heldErr, namedErr); err != nil || os.SameFile(held, named) {
		return err
	}
	return fs.ErrNotExist
}
