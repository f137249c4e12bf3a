package cache

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// folder looks at files below one folder, without the system walking the path to that for each.
type folder struct{ fd int }

// openFolder returns a folder that has seen nothing if dir cannot be opened. Close it.
func openFolder(dir string) folder {
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return folder{fd: -1}
	}
	return folder{fd: fd}
}

func (f folder) close() { _ = unix.Close(f.fd) }

// isAsSeen reports whether look would find a file or a folder just as its entry has it.
func (f folder) isAsSeen(name string, old copied) bool {
	var stat unix.Stat_t
	if unix.Fstatat(f.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || fs.FileMode(stat.Mode).Perm() != old.Mode {
		return false
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return old.Content == content{Sum: folderDigest}
	}
	now := stamp{Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(), Inode: stat.Ino}
	return stat.Mode&unix.S_IFMT == unix.S_IFREG && now == old.Content.Stamp
}

// hasNoLinks reports whether as much of a path as exists is known to lead through no link.
func hasNoLinks(path string) bool {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err == nil {
		_ = unix.Close(fd) // Nothing was written.
	}
	return err == nil || errors.Is(err, unix.ENOENT)
}
