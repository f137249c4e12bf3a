package export

import (
	"errors"
	"sync/atomic"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
)

// troubles turns the first of the SDK's errors into a warning. A collector that is down would give one every second.
type troubles struct {
	warnf  func(format string, args ...any)
	redact func(string) string
	warned atomic.Bool
	// printed is closed once the warning is out.
	printed chan struct{}
}

// watchTroubles keeps the SDK from writing to standard error by itself.
func watchTroubles(warnf func(format string, args ...any), redact func(string) string) *troubles {
	t := &troubles{warnf: warnf, redact: redact, printed: make(chan struct{})}
	otel.SetErrorHandler(t)
	otel.SetLogger(logr.New(sdkLog{t}))
	return t
}

// Handle takes an error or nil.
func (t *troubles) Handle(err error) {
	if err != nil && t.warned.CompareAndSwap(false, true) {
		t.warnf("Not all telemetry is exported: %s", t.redact(err.Error()))
		close(t.printed)
	}
}

// wait returns once a warning that one of the SDK's goroutines has begun is out, so that the exit does not cut it off.
func (t *troubles) wait() {
	if t.warned.Load() {
		<-t.printed
	}
}

// sdkLog takes the SDK's log, whose errors are about malformed variables. It drops their details, which quote them.
type sdkLog struct{ troubles *troubles }

func (l sdkLog) Error(_ error, message string, _ ...any) {
	l.troubles.Handle(errors.New("check the OTEL_ variables; the SDK has failed at this: " + message))
}

func (sdkLog) Init(logr.RuntimeInfo)            {}
func (sdkLog) Enabled(int) bool                 { return false }
func (sdkLog) Info(int, string, ...any)         {}
func (l sdkLog) WithValues(...any) logr.LogSink { return l }
func (l sdkLog) WithName(string) logr.LogSink   { return l }
