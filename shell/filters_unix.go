//go:build unix

package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// interruptGroup sends SIGINT to a program's process group. It spares a filter such as the tee of a wrapper script,
// without which Terraform would die of SIGPIPE before it had saved its state. Without /proc no filter is known.
func interruptGroup(leader int) {
	members := groupOf(leader)
	filters := filtersAmong(members)
	if len(filters) == 0 {
		members = []int{-leader}
	}
	for _, pid := range members {
		if !slices.Contains(filters, pid) {
			_ = syscall.Kill(pid, syscall.SIGINT) // It fails only for a process that has ended.
		}
	}
}

// filtersAmong returns the processes that SIGINT would end, and that read what one which handles it writes, directly or
// through each other. They end by themselves after that one.
func filtersAmong(members []int) []int {
	var writers, filters []int
	for _, pid := range members {
		if catchesInterrupt(pid) {
			writers = append(writers, pid)
		}
	}
	for i := 0; i < len(writers); i++ {
		written := []string{streamOf(writers[i], syscall.Stdout), streamOf(writers[i], syscall.Stderr)}
		for _, pid := range members {
			read := streamOf(pid, syscall.Stdin)
			if strings.HasPrefix(read, "pipe:") && slices.Contains(written, read) && !slices.Contains(writers, pid) {
				writers, filters = append(writers, pid), append(filters, pid)
			}
		}
	}
	return filters
}

// groupOf returns the processes of a group.
func groupOf(leader int) []int {
	var members []int
	entries, _ := os.ReadDir("/proc") // Not every system has it.
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if group, err := syscall.Getpgid(pid); err == nil && group == leader {
				members = append(members, pid)
			}
		}
	}
	return members
}

func procFile(pid int, name string) string { return filepath.Join("/proc", strconv.Itoa(pid), name) }

// streamOf returns what a descriptor of a process leads to, or "".
func streamOf(pid, descriptor int) string {
	target, _ := os.Readlink(procFile(pid, "fd/"+strconv.Itoa(descriptor))) // The process may have ended.
	return target
}

func catchesInterrupt(pid int) bool {
	status, _ := os.ReadFile(procFile(pid, "status")) // As above.
	return interruptIsCaught().Match(status)
}

// interruptIsCaught matches the mask of a process's handlers if it has the second bit, which is SIGINT's.
var interruptIsCaught = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^SigCgt:.*[2367abef]$`)
})
