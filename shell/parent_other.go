//go:build unix && !linux

package shell

import "syscall"

// stopWithParent does nothing where there is no parent-death signal.
func stopWithParent(*syscall.SysProcAttr) {}
