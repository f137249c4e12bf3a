// Package shell runs programs so that each interrupt reaches them exactly once.
//
// Terraform takes a first SIGINT or SIGTERM as "save the state and stop" and a
// second as "abort now". A signal delivered twice can therefore lose state, and
// this package kills only what is marked disposable: it passes signals on and waits.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/priority"
	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/internal/base/watchdog"
)

// Command describes one run of a program.
type Command struct {
	// Path names the program, and is resolved by [LookPath].
	Path string
	// Args are the arguments after the program's name.
	Args []string
	// Dir is the folder to run in; empty means the process's own.
	Dir string
	// Env is the program's whole environment: nothing is inherited.
	Env map[string]string
	// Stdin, Stdout and Stderr are the null device when nil. An [*os.File] is
	// handed to the program itself, and anything else goes through a pipe.
	// Stdout and Stderr are written concurrently unless they are the same value.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// WholeStdout reads Stdout to its end, as a shell's $(...) does, so Run also waits for the processes that
	// inherited it. Set it when the output is a value.
	WholeStdout bool
	// Disposable marks a program that has nothing to save, such as git. It is killed when the context ends. It stays in
	// our process group, where it can ask the terminal for a password.
	Disposable bool
}

// Runner starts programs and passes signals on to those that are running.
// The zero value is ready, and it is safe for concurrent use.
type Runner struct {
	mu       sync.Mutex
	signals  []os.Signal
	children map[*child]struct{}
}

// Run starts the program and waits for it, however long that takes. A program
// that does not exit with 0 gives an [*ExitError]. One that exits with 0 after a
// signal gives nil, so a caller that cares checks ctx.
//
// Once ctx is done or r was signalled nothing starts, and the error wraps ctx's
// cause or [context.Canceled]. If ctx ends while the program runs and r was not
// signalled, the program gets one SIGINT.
//
// Short of file descriptors, the start waits for another program to end. If this
// process is killed, a program that has had no signal yet gets one SIGTERM.
//
// When Run returns, all that the program wrote has been passed on. Without
// WholeStdout, what the processes it left behind write afterwards is dropped.
func (r *Runner) Run(ctx context.Context, c Command) error {
	if err := r.stopped(ctx); err != nil {
		return fmt.Errorf("%s was not started: %w", c.Path, err)
	}
	// The arguments of a helper, such as one that prints a key, may hold secrets that nobody has named.
	span := telemetry.StartProgram(telemetry.HidingArgs(ctx, c.Disposable), c.Path, c.Args, c.Dir)
	c.Env = span.Env(c.Env)
	err := r.run(ctx, c)
	span.End(exitCode(err), err)
	return err
}

func (r *Runner) run(ctx context.Context, c Command) error {
	path, err := LookPath(c.Path, c.Dir, c.Env)
	if err != nil {
		return err
	}
	var outputs relays
	var started *child
	err = descriptors.take(ctx, func() (err error) {
		if err = r.stopped(ctx); err == nil {
			started, outputs, err = launch(ctx, path, c)
		}
		return err
	})
	if err != nil {
		return startError(c, err)
	}
	defer descriptors.giveBack()
	defer started.undrain()

	r.add(started)
	defer r.remove(started)
	stop := context.AfterFunc(ctx, func() {
		if c.Disposable {
			_ = started.cmd.Process.Kill() // It fails only when the program has ended.
		} else {
			r.interrupt(started)
		}
	})
	waitErr := started.cmd.Wait()
	started.unwatch()
	stop()
	started.stopOrphans()
	copyErr := outputs.wait(ctx, started.hasOrphans)

	if exit, ok := errors.AsType[*exec.ExitError](waitErr); ok {
		return exitError(c.Path, exit.ProcessState)
	}
	if err := errors.Join(waitErr, copyErr); err != nil {
		return fmt.Errorf("running %s: %w", c.Path, err)
	}
	return nil
}

// launch starts the program at path. If it fails, nothing has run, been read or been left open.
func launch(ctx context.Context, path string, c Command) (*child, relays, error) {
	// Without a watchdog, as on a system that has no shell, programs run all the same.
	watched := false
	if !c.Disposable {
		err := watchdog.Start()
		if lacksDescriptors(err) {
			return nil, nil, err
		}
		watched = err == nil
	}
	cmd := &exec.Cmd{Path: path, Args: append([]string{c.Path}, c.Args...), Dir: c.Dir, Env: envlist.List(c.Env)}
	started := &child{cmd: cmd, unwatch: func() {}, undrain: func() {}}
	var outputs relays
	input, err := outputs.connect(cmd, c, watched)
	if err == nil {
		err = started.start(c.Disposable)
	}
	if err == nil {
		priority.Apply(ctx, cmd.Process.Pid)
	}
	if err == nil && watched {
		started.unwatch, started.undrain = watchdog.Watch(cmd.Process.Pid, inodes(cmd.ExtraFiles)...)
	}
	outputs.closeChildEnds()
	if err != nil {
		_ = outputs.wait(ctx, started.hasOrphans) // Nothing was written; this waits for our ends to be closed.
		return nil, nil, err
	}
	if input != nil {
		go feed(input, c.Stdin)
	}
	return started, outputs, nil
}

// Signal passes a signal that this process received on to every running program,
// and keeps any other from starting. Call it for each SIGINT and SIGTERM, and
// before cancelling the context given to Run, which would send one of its own.
//
// In the foreground of a terminal programs share our process group, so that they
// can use the terminal. SIGINT is then taken to be a Ctrl-C that they already have.
func (r *Runner) Signal(sig os.Signal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.signals = append(r.signals, sig)
	for c := range r.children {
		if c.getsFromTerminal(sig) {
			c.unwatch()
		} else {
			c.signal(sig)
		}
	}
}

func (r *Runner) stopped(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.signals) > 0 {
		return context.Canceled
	}
	return nil
}

// add registers c and gives it the signals that arrived while it was starting.
func (r *Runner) add(c *child) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.children == nil {
		r.children = map[*child]struct{}{}
	}
	r.children[c] = struct{}{}
	for _, sig := range r.signals {
		c.signal(sig)
	}
}

func (r *Runner) remove(c *child) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.children, c)
}

// interrupt stops c for a cancelled context, unless a signal has done so.
func (r *Runner) interrupt(c *child) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, running := r.children[c]; running && len(r.signals) == 0 {
		c.signal(os.Interrupt)
	}
}
