package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// rangesFile returns the empty file that holds all of this user's locks. It is made recent, so that no cleaner of old
// temporary files takes it while it is in use.
var rangesFile = sync.OnceValue(func() string {
	path := fmt.Sprintf("/tmp/terragrunt-%d.locks", os.Getuid())
	_ = unix.UtimesNanoAt(unix.AT_FDCWD, path, nil, unix.AT_SYMLINK_NOFOLLOW) // It may not exist yet.
	return path
})

// lockRange takes a lock as one byte of that file, which spares making and deleting a file for each. The error is
// errHeld, or errors.ErrUnsupported where the system or its /tmp does not allow that.
func lockRange(name string, shared bool) (unlock func(), err error) {
	fd, err := unix.Open(rangesFile(), unix.O_RDWR|unix.O_CREAT|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0o600)
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) {
		return nil, fmt.Errorf("locking %s: %w", name, err)
	} else if err != nil {
		return nil, errors.ErrUnsupported
	}
	sum := sha256.Sum256([]byte(name))
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(binary.BigEndian.Uint64(sum[:]) >> 2), Len: 1}
	if shared {
		lock.Type = unix.F_RDLCK
	}
	if err := unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, &lock); err != nil {
		_ = unix.Close(fd) // Nothing was written.
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
			return nil, errHeld
		}
		return nil, errors.ErrUnsupported
	}
	return sync.OnceFunc(func() {
		// Closing is not enough while a child that is about to start still has the descriptor.
		lock.Type = unix.F_UNLCK
		_, _ = unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, &lock), unix.Close(fd)
	}), nil
}
