// Package fsread reads many small files cheaply, and tells when one has to be read again.
package fsread

import (
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/terragrunt/terragrunt/internal/base/inode"
)

// Tick is how old a file's time must be to count as settled. It is well above the step of the clock by which a modern
// file system dates files.
const Tick = 50 * time.Millisecond

// Settled reports whether an edit from now on would give a file another time than this one.
func Settled(fileTime time.Time) bool {
	tick := Tick
	if fileTime.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return time.Since(fileTime) >= tick
}

// Memo remembers what was made of files for as long as they stay as they are. The zero value is ready, and it is
// safe for concurrent use.
type Memo[V any] struct {
	// entries maps a path to a *fileEntry[V].
	entries sync.Map
}

type fileEntry[V any] struct {
	info  fs.FileInfo
	value V
}

// Do returns what read made of the file at path, calling it unless the file has not changed since.
func (m *Memo[V]) Do(path string, read func() (V, error)) (V, error) {
	info, err := os.Stat(path)
	if err != nil {
		var none V
		return none, err
	}
	if found, ok := m.entries.Load(path); ok {
		if entry := found.(*fileEntry[V]); isUnchanged(entry.info, info) {
			return entry.value, nil
		}
	}
	settled := Settled(time.Unix(0, inode.Of(info).Changed))
	value, err := read()
	if settled && err == nil {
		m.entries.Store(path, &fileEntry[V]{info, value})
	}
	return value, err
}

// isUnchanged also compares the change time, which a program cannot set back as it can the modification time.
func isUnchanged(was, now fs.FileInfo) bool {
	return os.SameFile(was, now) && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime()) &&
		inode.Of(was).Changed == inode.Of(now).Changed
}

// IsSame reports whether two paths lead to one existing file or folder.
func IsSame(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// IsPipe reports whether a path leads to a pipe, whose content goes to whoever reads it first.
func IsPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// IsLink reports whether a path is a symbolic link, or on Windows a junction.
func IsLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
