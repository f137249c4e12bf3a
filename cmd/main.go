// Package cmd is the terragrunt program. It alone touches the process: its arguments, environment, streams, signals and
// exit code.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/terragrunt/terragrunt/cli"
	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/guard"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/base/version"
	"github.com/terragrunt/terragrunt/internal/base/watchdog"
	"github.com/terragrunt/terragrunt/internal/invocation/commands"
	"github.com/terragrunt/terragrunt/internal/run"
	"github.com/terragrunt/terragrunt/internal/tf/provider/server"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/internal/unit/load"
	"github.com/terragrunt/terragrunt/internal/unit/steps"
	"github.com/terragrunt/terragrunt/shell"
)

var errInterrupted = errors.New("interrupted")

// Main carries out the process's command line and returns its exit code.
func Main() int {
	if len(os.Args) == 3 && os.Args[1] == server.Word {
		return serveProviders(os.Args[2])
	}
	env := envlist.ByName(os.Environ())
	inv, err := cli.Parse(os.Args[1:], env, version.String(), os.Stdout)
	if err != nil || inv == nil {
		return endEarly(err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return endEarly(err)
	}
	process := load.Process{
		Env: env, Dir: filepath.Clean(dir), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Runner: &shell.Runner{},
	}
	if err := commands.Start(inv, &process); err != nil {
		return endEarly(err)
	}
	defer watchdog.Stop()
	ctx, finishTelemetry, err := startTelemetry(interruptible(process.Runner), inv, process.Log)
	if err != nil {
		return conclude(err, process.Log, inv.Log.Disabled)
	}
	for _, warning := range inv.Warnings {
		process.Log.Warnf("%s", warning)
	}
	err = profiled(inv.Profiles, func() error {
		return guard.Run(func() error { return inv.Action(ctx, process) })
	})
	if ctx.Err() != nil && !inv.UntilSignal && !errors.Is(err, errInterrupted) {
		err = errors.Join(err, errInterrupted)
	}
	err = errors.Join(err, process.Log.WriteErr())
	defer finishTelemetry(err)
	return conclude(err, process.Log, inv.Log.Disabled)
}

// endEarly returns the exit code of a command line that ends before there is a logger.
func endEarly(err error) int {
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "terragrunt:", secret.URL(err.Error()))
	return 1
}

// interruptible returns a context that ends at the first signal to stop. Signals are passed on to the running programs.
func interruptible(runner *shell.Runner) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	// With a handler, a closed pipe fails a write and does not end the process. Ignoring the signal would be inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	watchdog.NotifyHangup(signals)
	go func() {
		isTerminated := false
		for received := range signals {
			// Terraform would die of these without saving its state, so it gets SIGTERM.
			isFatal := received == syscall.SIGHUP || received == syscall.SIGQUIT
			// It gets only one, since a second aborts it. Hangups come in pairs, and so does the signal of timeout(1).
			if isFatal && ctx.Err() != nil || received == syscall.SIGTERM && isTerminated {
				continue
			} else if isFatal || received == syscall.SIGTERM {
				received, isTerminated = syscall.SIGTERM, true
			}
			runner.Signal(received)
			cancel(errInterrupted)
		}
	}()
	return ctx
}

// conclude logs a command's error and returns the exit code.
func conclude(err error, logger *log.Logger, logsOff bool) int {
	if err == nil {
		return 0
	}
	var code commands.ExitStatus
	if errors.As(err, &code) && err.Error() == code.Error() {
		return int(code)
	}
	text := strings.TrimPrefix(steps.Explain(err), code.Error()+"\n")
	if logsOff {
		// A failure must never be silent.
		fmt.Fprintln(logger.Stderr(), "terragrunt:", logger.Secrets().Text(text))
	}
	logger.Errorf("%s", text)

	result := steps.ExitCode(err)
	if failed, ok := errors.AsType[*run.Error](err); ok {
		result = failed.Code
	}
	if result == 2 && errors.Is(err, errInterrupted) {
		return 1
	}
	return result
}
