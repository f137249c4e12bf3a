package cmd

import (
	"runtime"
	"syscall"
)

// useHugePages has the system give the next part of the heap in large pages, which spares a run over many units
// thousands of page faults. It costs a few milliseconds. The runtime takes no such advice, so a block is marked for it
// and freed untouched.
func useHugePages() {
	const size = 48 << 20
	_ = syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE) // Small pages do too.
	runtime.GC()
}
