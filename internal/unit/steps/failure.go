package steps

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/terragrunt/terragrunt/internal/base/ansi"
	"github.com/terragrunt/terragrunt/internal/lang/diag"
	"github.com/terragrunt/terragrunt/internal/tf/tfdiag"
	"github.com/terragrunt/terragrunt/shell"
)

// Failure is a program that did not succeed, with the end of what it printed.
type Failure struct {
	*shell.ExitError
	Stdout, Stderr string
	// IsCutShort marks a Terraform that was killed. It has not had its say, so no ignore block speaks for it.
	IsCutShort bool
}

func (f *Failure) Unwrap() error { return f.ExitError }

// WasKilled reports whether the program has died of a signal, is a wrapper that reports such a death or a timeout, or
// has crashed. Go's runtime ends a crash with a list of stacks and with 2, the code that Terraform has for changes.
func (f *Failure) WasKilled() bool {
	const timedOut, crashed = 124, 2
	// A shell adds the signal's number to 128, and Python takes it from 256.
	reportsSignal := 128 < f.Code && f.Code < 160 || f.Code == 256-9 || f.Code == 256-15
	return f.Signal != nil || reportsSignal || f.Code == timedOut ||
		f.Code == crashed && regexp.MustCompile(`(?m)^goroutine \d+ .*\[.+\]:$`).MatchString(f.Stderr)
}

// failures returns every program that failed, in order.
func failures(err error) []*Failure {
	switch cause := err.(type) { //nolint:errorlint // This walks the tree of errors itself, to reach every failure.
	case *Failure:
		return []*Failure{cause}
	case interface{ Unwrap() error }:
		return failures(cause.Unwrap())
	case interface{ Unwrap() []error }:
		var all []*Failure
		for _, inner := range cause.Unwrap() {
			all = append(all, failures(inner)...)
		}
		return all
	}
	return nil
}

// FailureText returns what retry and ignore patterns are matched against: the standard error and status of each
// program that failed, or else our own error. Our words around a program's, such as a hook's name, must not match.
func FailureText(err error) string {
	var texts []string
	for _, failed := range failures(err) {
		texts = append(texts, fmt.Sprintf("%s\nexit status %d", failed.Stderr, failed.Code))
	}
	if texts == nil {
		return err.Error()
	}
	return strings.Join(texts, "\n")
}

// Describe returns an error's text after what the programs that failed printed on standard error, without colours.
func Describe(err error) string {
	var text strings.Builder
	for _, failed := range failures(err) {
		text.WriteString(failed.Stderr + "\n")
	}
	return strings.TrimSpace(ansi.Strip(text.String() + err.Error()))
}

// FirstError returns the cause of a failure on one line: Terraform's first error, or else the start of our own. It may
// hold secrets.
func FirstError(err error) string {
	for _, failed := range failures(err) {
		if found := tfdiag.Errors(failed.Stderr, failed.Stdout); len(found) > 0 {
			return found[0].String()
		}
	}
	// A line that ends in a colon is followed by what it announces.
	first, _, _ := strings.Cut(strings.Replace(err.Error(), ":\n  ", ": ", 1), "\n")
	return first
}

// Explain returns an error's text for the user, with the source lines of the faults in a configuration.
// It may hold secrets, which the logger hides.
func Explain(err error) string {
	// Each of several errors may have its own faults. One that only wraps others has a text of its own.
	if several, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(several.Unwrap()...).Error() == err.Error() {
		var texts []string
		for _, one := range several.Unwrap() {
			texts = append(texts, Explain(one))
		}
		return strings.Join(texts, "\n")
	}
	diags, ok := errors.AsType[hcl.Diagnostics](err)
	if !ok {
		return err.Error()
	}
	var text strings.Builder
	if before, _, found := strings.Cut(err.Error(), diags.Error()); found && before != "" {
		text.WriteString(before + "\n")
	}
	if diag.Text(&text, diag.Normalize(diags), false, nil) != nil {
		return err.Error()
	}
	return strings.TrimPrefix(strings.TrimSpace(text.String()), "Error: ")
}

type notChangesError struct{ error }

func (e notChangesError) Unwrap() error { return e.error }

// NotChanges marks a failure under -detailed-exitcode, where the code 2 would be taken for a plan with changes.
func NotChanges(err error) error {
	if ExitCode(err) != 2 {
		return err
	}
	return notChangesError{err}
}

// ExitCode returns the code that an error should end the process with: that of the first program that failed, or 1.
func ExitCode(err error) int {
	_, exhausted := errors.AsType[*exhaustedError](err)
	_, notChanges := errors.AsType[notChangesError](err)
	if failed, ok := errors.AsType[*Failure](err); ok && !exhausted && !notChanges {
		return failed.Code
	}
	return 1
}
