package shell

import "syscall"

// stopWithParent has the kernel terminate the program if we are killed.
func stopWithParent(attr *syscall.SysProcAttr) {
	attr.Pdeathsig = syscall.SIGTERM
}
