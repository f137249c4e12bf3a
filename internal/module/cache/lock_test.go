package cache

import (
	"context"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLockHasOneHolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	var holders atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 20 {
				unlock, err := Lock(t.Context(), dir)
				if !assert.NoError(t, err) {
					return
				}
				assert.EqualValues(t, 1, holders.Add(1))
				runtime.Gosched()
				holders.Add(-1)
				unlock()
			}
		})
	}
	group.Wait()
	assert.NoDirExists(t, dir)
}

func TestWaitingForALockEndsWithTheContext(t *testing.T) {
	dir := t.TempDir()
	unlock, err := Lock(t.Context(), dir)
	require.NoError(t, err)
	defer unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 2*lockPollInterval)
	defer cancel()
	_, err = Lock(ctx, dir)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestLockFileHasOneHolderAndGoesWithIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := lockFile(path, (*flock.Flock).TryRLock)
	require.NoError(t, err)
	_, err = lockFile(path, (*flock.Flock).TryLock)
	require.ErrorIs(t, err, errHeld)
	unlock()
	unlock, err = lockFile(path, (*flock.Flock).TryLock)
	require.NoError(t, err)
	unlock()
	if runtime.GOOS != "windows" {
		assert.NoFileExists(t, path)
	}
}
