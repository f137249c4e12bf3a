//go:build !linux

package shell

import "os"

// spareReader gives nothing where a program is not told of its parent's death, and would fill the pipe and block.
func spareReader(*os.File) *os.File { return nil }
