package workdir

import (
	"io/fs"
	"os"
)

func lockDirs() []string { return []string{os.TempDir()} }

// inodeOf knows only the modification time, as Windows tells the rest only of an open file.
func inodeOf(info fs.FileInfo) inode { return inode{changed: info.ModTime().UnixNano()} }
