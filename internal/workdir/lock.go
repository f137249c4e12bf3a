package workdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const lockPollInterval = 10 * time.Millisecond

// Lock waits until no other goroutine or process of this user holds dir, which need not exist and is not touched.
// The lock dies with its process and is not re-entrant. Calling unlock again does nothing.
func Lock(ctx context.Context, dir string) (unlock func(), err error) {
	name := fmt.Sprintf("terragrunt-%d-%s.lock", os.Getuid(), hashName(realPath(dir)))
	for _, lockDir := range lockDirs() {
		if unlock, err = lockFile(ctx, filepath.Join(lockDir, name)); err == nil {
			return unlock, nil
		}
		if ctx.Err() != nil {
			break
		}
	}
	return nil, fmt.Errorf("locking %s: %w", dir, err)
}

// lockFile locks a file that exists only while it is held.
func lockFile(ctx context.Context, path string) (unlock func(), err error) {
	for {
		lock := flock.New(path)
		if _, err := lock.TryLockContext(ctx, lockPollInterval); err != nil {
			return nil, err
		}
		held, heldErr := lock.Stat()
		named, namedErr := os.Stat(path)
		if err = errors.Join(heldErr, namedErr); err == nil && os.SameFile(held, named) {
			return sync.OnceFunc(func() {
				// A file that stays, as on Windows, is used again, and closing cannot fail to release it.
				_ = os.Remove(path)
				_ = lock.Close()
			}), nil
		}
		// The previous holder removed the file between our opening and locking it.
		_ = lock.Close()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}
