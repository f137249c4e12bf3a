//go:build unix

package shell

import (
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/terragrunt/terragrunt/internal/base/watchdog"
)

// child is a started program.
type child struct {
	cmd      *exec.Cmd
	ownGroup bool
	// unwatch keeps the watchdog from signalling it, which would be a second signal or hit another process.
	unwatch func()
	// undrain tells the watchdog that we have read all of its output.
	undrain func()
	// orphaned says that it died of our SIGTERM, and its group was told to follow.
	orphaned atomic.Bool

	mu sync.Mutex
	// terminated says that we sent it SIGTERM.
	terminated bool
	// wrapped are the processes that handle that signal in its place, if it is a wrapper.
	wrapped []int
}

// start puts the program out of reach of signals to our process group, unless
// that group is the foreground of a terminal, which the program may need.
func (c *child) start(disposable bool) error {
	if disposable {
		return c.cmd.Start()
	}
	hasTerminal, foreground, err := controllingTerminal()
	if err != nil {
		return err
	}
	c.ownGroup = !foreground
	c.cmd.SysProcAttr = &syscall.SysProcAttr{
		Setpgid: !hasTerminal,
		// A background group that reads the terminal is stopped, and the shell's
		// fg would resume only ours. Another session is exempt from that.
		Setsid: hasTerminal && !foreground,
	}
	if foreground {
		// A terminal that closes sends our whole group a SIGHUP, of which Terraform would die.
		return watchdog.IgnoringHangup(c.cmd.Start, terminalIsGone)
	}
	return c.cmd.Start()
}

func terminalIsGone() bool {
	exists, _, err := controllingTerminal()
	return !exists && err == nil
}

// controllingTerminal fails only if there is no descriptor to ask with.
func controllingTerminal() (exists, foreground bool, err error) {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if lacksDescriptors(err) {
		return false, false, err
	} else if err != nil {
		return false, false, nil
	}
	defer func() { _ = unix.Close(tty) }()
	group, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	return true, err == nil && group == syscall.Getpgrp(), nil
}

func (c *child) getsFromTerminal(sig os.Signal) bool {
	return !c.ownGroup && sig == os.Interrupt
}

// signal sends SIGINT to the program's group, as a terminal would, because a
// shell script holds it back until its command ends. Any other signal goes to the
// program alone: Terraform's providers ignore SIGINT but die of SIGTERM.
// Sending fails only when the program has ended.
func (c *child) signal(sig os.Signal) {
	c.unwatch()
	switch {
	case c.ownGroup && sig == os.Interrupt:
		interruptGroup(c.cmd.Process.Pid)
	case c.orphaned.Load():
		_ = c.signalGroup(syscall.SIGTERM)
	case sig == syscall.SIGTERM:
		c.terminate()
	default:
		_ = c.cmd.Process.Signal(sig)
	}
}

// terminate sends SIGTERM to the program, or to what it wraps.
func (c *child) terminate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.terminated = true
	for _, pid := range c.wrapped {
		_ = syscall.Kill(pid, syscall.SIGTERM)
	}
	if hasEnded := c.cmd.Process.Signal(syscall.Signal(0)) != nil; hasEnded || len(c.wrapped) > 0 {
		return
	}
	handlers, err := watchdog.Terminate(c.cmd.Process.Pid)
	if err != nil {
		_ = c.cmd.Process.Signal(syscall.SIGTERM)
	}
	c.wrapped = slices.DeleteFunc(handlers, func(pid int) bool { return pid == c.cmd.Process.Pid })
}

func (c *child) signalGroup(sig syscall.Signal) error {
	return syscall.Kill(-c.cmd.Process.Pid, sig)
}

// stopOrphans hands our SIGTERM on to the rest of the group if the program died
// of it, and nothing behind it was found. A wrapper would leave its Terraform running.
func (c *child) stopOrphans() {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.cmd.ProcessState
	if !c.ownGroup || !c.terminated || len(c.wrapped) > 0 || state == nil {
		return
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signal() == syscall.SIGTERM {
		c.orphaned.Store(c.signalGroup(syscall.SIGTERM) == nil)
	}
}

// hasOrphans reports whether any process that was signalled in the program's place is left.
func (c *child) hasOrphans() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	isLeft := func(pid int) bool { return syscall.Kill(pid, 0) == nil }
	return slices.ContainsFunc(c.wrapped, isLeft) || c.orphaned.Load() && c.signalGroup(0) == nil
}
