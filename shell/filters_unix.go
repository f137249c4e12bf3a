//go:build unix

package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// interruptGroup sends SIGINT to a program's process group. It spares a filter such as the tee of a wrapper script,
// which ends by itself after what feeds it: without it, Terraform would die of SIGPIPE before it had saved its state.
// Without /proc no filter is known.
func interruptGroup(leader int) {
	var others []int
	hasFilter := false
	for _, pid := range groupOf(leader) {
		if input := inputOf(pid); strings.HasPrefix(input, "pipe:") && input != inputOf(leader) && !catchesInterrupt(pid) {
			hasFilter = true
		} else {
			others = append(others, pid)
		}
	}
	if !hasFilter {
		others = []int{-leader}
	}
	for _, pid := range others {
		_ = syscall.Kill(pid, syscall.SIGINT) // It fails only for a process that has ended.
	}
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

// inputOf returns what a process has as its standard input, or "".
func inputOf(pid int) string {
	target, _ := os.Readlink(procFile(pid, "fd/0")) // The process may have ended.
	return target
}

func catchesInterrupt(pid int) bool {
	status, _ := os.ReadFile(procFile(pid, "status")) // As above.
	// SIGINT is the second bit of the mask.
	return regexp.MustCompile(`(?m)^SigCgt:.*[2367abef]$`).Match(status)
}
