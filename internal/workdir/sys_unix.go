//go:build unix

package workdir

import (
	"io/fs"
	"os"
	"syscall"
)

// lockDirs prefers a fixed folder, since processes that share a cache need not share TMPDIR.
func lockDirs() []string { return []string{"/tmp", os.TempDir()} }

func inodeOf(info fs.FileInfo) inode {
	stat := info.Sys().(*syscall.Stat_t)
	return inode{device: uint64(stat.Dev), number: stat.Ino, isShared: stat.Nlink > 1, changed: changeTime(stat)}
}
