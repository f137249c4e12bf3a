package telemetry

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"

	"github.com/terragrunt/terragrunt/internal/base/envlist"
	"github.com/terragrunt/terragrunt/internal/base/secret"
)

// TraceParent is the variable by which a program learns the span that it runs in.
const TraceParent = "TRACEPARENT"

type (
	hiddenArgsKey struct{}
	goodCodeKey   struct{}
)

// HidingArgs returns, if hide is set, a context whose programs' spans show no arguments.
func HidingArgs(ctx context.Context, hide bool) context.Context {
	if !hide || scopeOf(ctx) == nil {
		return ctx
	}
	return context.WithValue(ctx, hiddenArgsKey{}, true)
}

// Accepting returns a context whose programs have not failed if they exit with this code.
func Accepting(ctx context.Context, code int) context.Context {
	if scopeOf(ctx) == nil {
		return ctx
	}
	return context.WithValue(ctx, goodCodeKey{}, code)
}

// Program is the span of one process. Nil records nothing.
type Program struct {
	span     *Span
	goodCode int
}

// StartProgram begins the span of a process.
func StartProgram(ctx context.Context, path string, args []string, dir string) *Program {
	s := scopeOf(ctx)
	if s == nil {
		return nil
	}
	if ctx.Value(hiddenArgsKey{}) != nil && len(args) > 0 {
		args = []string{secret.Hidden}
	}
	binary := filepath.Base(path)
	attributes := []Attribute{Text("binary", binary), Args(args), Text("dir", dir)}
	goodCode, _ := ctx.Value(goodCodeKey{}).(int)
	return &Program{span: s.start("run_"+binary, attributes), goodCode: goodCode}
}

// Env returns the program's environment: env with a TRACEPARENT, if we are tracing and it has none. The variable is
// added only here, at the last moment, so that nothing which compares environments sees a span's id.
func (p *Program) Env(env map[string]string) map[string]string {
	if p == nil || p.span.traced == nil || env[TraceParent] != "" {
		return env
	}
	r, own := p.span.recorder, propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(r.sdkContext(p.span), own)
	return envlist.With(env, map[string]string{TraceParent: cmp.Or(r.TraceParent, own.Get("traceparent"))})
}

// End ends the span. The code is -1 if the program has none to tell, as when it could not be started.
func (p *Program) End(code int, failure error) {
	if p == nil {
		return
	}
	if code == p.goodCode {
		failure = nil
	}
	p.span.attributes = append(p.span.attributes, attribute.Int("exit_code", code))
	p.span.End(&failure)
}

// Args returns the attribute for a command line, without its secrets.
func Args(words []string) Attribute {
	return Text("args", "["+strings.Join(secret.Words(words), " ")+"]")
}
