// Library plans every unit below a folder. Terragrunt's Go API prepares each one, and terraform-exec runs the plan.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/terragrunt/terragrunt/configstack"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: library FOLDER")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := planAll(ctx, os.Args[1], configstack.Options{Log: os.Stderr, LogLevel: "warn"}, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// planAll prints a line for each unit, dependencies first. It stops at the first failure.
func planAll(ctx context.Context, dir string, options configstack.Options, out io.Writer) (err error) {
	stack, err := configstack.Open(ctx, dir, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stack.Close()) }()

	for _, unit := range stack.Units() {
		verdict, err := planUnit(ctx, unit)
		if err != nil {
			return fmt.Errorf("%s: %w", unit.Path(), err)
		}
		if _, err := fmt.Fprintf(out, "%s: %s\n", unit.Path(), verdict); err != nil {
			return err
		}
	}
	return nil
}

func planUnit(ctx context.Context, unit *configstack.Unit) (verdict string, err error) {
	prepared, err := unit.Prepare(ctx)
	if errors.Is(err, configstack.ErrSkipped) {
		return "skipped", nil
	} else if err != nil {
		return "", err
	}
	changes, err := plan(ctx, prepared)
	if err != nil {
		return "", err
	}
	verdict = "no changes"
	if changes {
		verdict = "changes"
	}
	if len(prepared.Mocked) > 0 {
		verdict += ", with mock outputs of " + strings.Join(prepared.Mocked, ", ")
	}
	return verdict, nil
}
