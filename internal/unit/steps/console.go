// Package steps holds what every step of a unit's run is made of: starting a program with its output in the right
// place, the hooks around the step, and the rules that retry or ignore its failure.
package steps

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/terragrunt/terragrunt/internal/base/ansi"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/shell"
)

// Console starts the programs of one unit, and says where their output goes.
type Console struct {
	// Start runs a program to its end.
	Start func(context.Context, shell.Command) error
	Log   *log.Logger
	// Stdin is nil for a unit that must not take the user's input.
	Stdin io.Reader
	// Stdout and Stderr are the terminal itself. They are nil when the user has none.
	Stdout, Stderr io.Writer
	// Many is set in a run over many units, whose lines have to be told apart.
	Many bool
	// Tee, if not nil, also gets all that the programs print.
	Tee io.Writer
}

// Output says where the output of one program goes. The zero value shows both streams.
type Output struct {
	Call log.Call
	// Stdout and Stderr, where not nil, take the place of showing that stream.
	Stdout, Stderr *bytes.Buffer
	// OffStdout shows standard output on standard error, and DropStdout does not show it at all.
	OffStdout, DropStdout bool
	// KeepStdout makes standard output part of a Failure.
	KeepStdout bool
	// Terminal hands the program the terminal, if there is one.
	Terminal bool
}

// Run starts a program and waits for it. One that ran and failed gives a *Failure.
func (c Console) Run(ctx context.Context, command shell.Command, to Output) error {
	var err error
	to.Call.Captured, to.Call.Failed = to.Stdout != nil, func() bool { return err != nil }
	shownOut, shownErr := c.Streams(to.Call)
	closers := []io.Closer{shownOut, shownErr}
	command.Stdin, command.Stdout, command.Stderr = c.Stdin, shownOut, shownErr
	switch {
	case to.Stdout != nil:
		to.Stdout.Reset()
		command.Stdout, command.WholeStdout = to.Stdout, true
	case to.DropStdout && !to.Call.Hook && c.Tee != nil:
		command.Stdout = c.Tee
	case to.DropStdout:
		command.Stdout = io.Discard
	case to.OffStdout:
		_, second := c.Streams(to.Call)
		command.Stdout, closers = second, append(closers, second)
	}
	if to.Stderr != nil {
		command.Stderr = to.Stderr
	} else if len(to.Call.Args) > 0 && to.Call.Args[0] == "init" {
		command.Stderr = redacting{shownErr, c.Log}
	}
	var stdout, stderr Tail
	command.Stderr = io.MultiWriter(command.Stderr, &stderr)
	if to.KeepStdout {
		command.Stdout = io.MultiWriter(command.Stdout, &stdout)
	}
	if to.Terminal && c.Stdout != nil {
		command.Stdout, command.Stderr = c.Stdout, c.Stderr
	}
	err = c.Start(ctx, command)
	if exit, ok := errors.AsType[*shell.ExitError](err); ok {
		err = &Failure{ExitError: exit, Stdout: stdout.String(), Stderr: stderr.String()}
	}
	for _, closer := range closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// Streams returns the writers that show a program's output to the user. Close both.
func (c Console) Streams(call log.Call) (stdout, stderr io.WriteCloser) {
	call.Many, call.Tee = c.Many, c.Tee
	return c.Log.Terraform(call)
}

// tailLimit is how much of a stream is kept for matching errors.
const tailLimit = 1 << 20

// Tail is a writer that keeps the end of what is written to it.
type Tail struct{ data []byte }

func (t *Tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if len(t.data) > 2*tailLimit {
		t.data = append(t.data[:0], t.data[len(t.data)-tailLimit:]...)
	}
	return len(p), nil
}

func (t *Tail) String() string { return string(t.data) }

// redacting is a writer that hides known secrets in what init prints, since init quotes the backend's settings when it
// rejects them. Terraform writes each error in one piece.
type redacting struct {
	io.Writer
	log *log.Logger
}

func (r redacting) Write(p []byte) (int, error) {
	text := string(p)
	// An underline may start in the middle of a secret, so an error that has one loses its colours.
	plain := ansi.Strip(text)
	if shown := r.log.Secrets().Text(plain); shown != plain {
		text = shown
	}
	_, err := io.WriteString(r.Writer, text)
	return len(p), err
}
