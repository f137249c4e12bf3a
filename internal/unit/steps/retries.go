package steps

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/terragrunt/terragrunt/config"
	"github.com/terragrunt/terragrunt/internal/lang/retry"
	"github.com/terragrunt/terragrunt/internal/ui/log"
	"github.com/terragrunt/terragrunt/util"
)

// SignalsFile is the file in the unit folder that gets the signals of an ignore block that has matched.
const SignalsFile = "error-signals.json"

// Retries applies a unit's errors block, and its legacy retry attributes, to its steps.
type Retries struct {
	Policy  *retry.Policy
	Log     *log.Logger
	UnitDir string
	// NoRetry and NoIgnore turn that half of the policy off.
	NoRetry, NoIgnore bool
}

// Handling says what the errors block did on the way to a success.
type Handling struct {
	// Retried is the rule that allowed the last attempt, or nil if there was only one.
	Retried *retry.Rule
	// Ignored is the block that turned a failure into a success, or nil.
	Ignored *config.Ignore
}

// exhaustedError is a failure that was tried as often as its rule allows.
type exhaustedError struct {
	attempts int
	last     error
}

func (e *exhaustedError) Error() string {
	return fmt.Sprintf("giving up after %d attempts: %v", e.attempts, e.last)
}

func (e *exhaustedError) Unwrap() error { return e.last }

type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// Final marks an error as a refusal of ours, which no errors block may retry or ignore.
func Final(err error) error { return finalError{err} }

type noRetryError struct{ error }

func (e noRetryError) Unwrap() error { return e.error }

// NoRetry marks the failure of a step that cannot be done twice. It may still be ignored.
func NoRetry(err error) error { return noRetryError{err} }

// Require is Attempt for a step that the unit cannot go on without, whose failure is never ignored.
func (r Retries) Require(ctx context.Context, step func() error) error {
	r.NoIgnore = true
	_, err := r.Attempt(ctx, step)
	return err
}

// Attempt runs a step until it succeeds, its failure is ignored, or no rule retries it any more.
func (r Retries) Attempt(ctx context.Context, step func() error) (Handling, error) {
	var rule *retry.Rule
	for attempt := 1; ; attempt++ {
		err := step()
		if _, final := errors.AsType[finalError](err); err == nil || final || ctx.Err() != nil {
			return Handling{Retried: rule}, err
		}
		if block := r.ignoring(err); block != nil && !r.NoIgnore {
			return Handling{Ignored: block}, r.ignore(block, err)
		}
		_, exhausted := errors.AsType[*exhaustedError](err)
		if _, once := errors.AsType[noRetryError](err); once || exhausted {
			return Handling{}, err
		}
		rule = r.Policy.Retried(FailureText(err))
		if err := r.Await(ctx, rule, attempt, err); err != nil {
			return Handling{}, err
		}
	}
}

// ignoring returns the block that ignores an error, or nil. Each of several failures needs a match of its own.
func (r Retries) ignoring(err error) *config.Ignore {
	if slices.ContainsFunc(failures(err), func(failed *Failure) bool { return failed.IsCutShort }) {
		return nil
	}
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		several, isJoined := inner.(interface{ Unwrap() []error })
		if !isJoined || len(failures(inner)) == 0 {
			continue
		}
		if slices.ContainsFunc(several.Unwrap(), func(one error) bool { return r.ignoring(one) == nil }) {
			return nil
		}
		return r.ignoring(several.Unwrap()[0])
	}
	return r.Policy.Ignored(FailureText(err))
}

// Await returns nil once it is time for the attempt after this failed one, and otherwise the error to end with.
// A nil rule allows no other attempt.
func (r Retries) Await(ctx context.Context, rule *retry.Rule, attempt int, err error) error {
	switch {
	case rule == nil || r.NoRetry || ctx.Err() != nil:
		return err
	case attempt >= rule.Attempts:
		return &exhaustedError{attempt, err}
	}
	r.Log.Warnf("Attempt %d of %d failed (%v). Trying again in %s.", attempt, rule.Attempts, err, rule.Sleep)
	select {
	case <-ctx.Done():
		return err
	case <-time.After(rule.Sleep):
		return nil
	}
}

func (r Retries) ignore(block *config.Ignore, cause error) error {
	r.Log.Warnf("Ignoring a failure, as the ignore block %q asks: %v", block.Name, cause)
	if block.Message != "" {
		r.Log.Warnf("%s", block.Message)
	}
	if len(block.Signals) == 0 {
		return nil
	}
	signals := cty.ObjectVal(block.Signals)
	if uniform, err := convert.Convert(signals, cty.Map(cty.DynamicPseudoType)); err == nil {
		signals = uniform
	}
	text, err := ctyjson.SimpleJSONValue{Value: signals}.MarshalJSON()
	if err != nil {
		return fmt.Errorf("the signals of the ignore block %q: %w", block.Name, err)
	}
	return util.WriteFile(filepath.Join(r.UnitDir, SignalsFile), append(text, '\n'), 0o644)
}
