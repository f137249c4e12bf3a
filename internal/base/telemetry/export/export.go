// Package export sets up the OpenTelemetry SDK as the variables ask, and sends what is left at the exit. The SDK reads
// the OTEL_ variables from the process and reports its errors to a global, so only package cmd may use this one.
package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/terragrunt/terragrunt/internal/base/telemetry"
	"github.com/terragrunt/terragrunt/internal/base/version"
)

const (
	service = "terragrunt"
	// usualPatience is how long the exit waits for a collector, unless OTEL_EXPORTER_OTLP_TIMEOUT says.
	usualPatience = 3 * time.Second
	// queueSize is how many spans or log records may wait. Finding thousands of units overruns the SDK's own 2048.
	queueSize = 1 << 15
)

// Process is what the exporters need from the program.
type Process struct {
	Env map[string]string
	// Stdout takes whole lines, from several goroutines.
	Stdout io.Writer
	// Redact hides the secrets that the run knows.
	Redact func(string) string
	Warnf  func(format string, args ...any)
}

// Exporters send what their Recorder is given.
type Exporters struct {
	Recorder *telemetry.Recorder

	process  Process
	resource *resource.Resource
	troubles *troubles
	// toConsole and toCollector each flush and stop one provider.
	toConsole, toCollector []func(context.Context) error
}

// Start returns nil, having set nothing up, if no exporter is asked for. Otherwise call Close before the exit.
func Start(ctx context.Context, process Process) (*Exporters, error) {
	s, err := variables{process.Env, process.Warnf}.settings()
	if err != nil || s.traces.transport == none && s.metrics.transport == none && s.logs.transport == none {
		return nil, err
	}
	recorder := &telemetry.Recorder{Parent: s.parent, TraceParent: process.Env[telemetry.TraceParent]}
	recorder.Redact = redacting(process)
	e := &Exporters{Recorder: recorder, process: process, troubles: watchTroubles(process.Warnf, recorder.Redact)}
	e.resource, err = resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(
		attribute.String("service.name", service), attribute.String("service.version", version.String()),
	), resource.WithFromEnv())
	e.troubles.Handle(err) // What could be read is used.
	// The command matters more than its telemetry.
	e.troubles.Handle(errors.Join(e.startTraces(ctx, s.traces), e.startMetrics(ctx, s.metrics), e.startLogs(ctx, s.logs)))
	return e, nil
}

func (e *Exporters) startTraces(ctx context.Context, to destination) error {
	if to.transport == none {
		return nil
	}
	exporter, err := to.spanExporter(ctx, e.process.Stdout)
	if err != nil {
		return err
	}
	var options []trace.BatchSpanProcessorOption
	if to.transport == console {
		options = append(options, trace.WithBlocking())
	} else if e.process.Env["OTEL_BSP_MAX_QUEUE_SIZE"] == "" {
		options = append(options, trace.WithMaxQueueSize(queueSize))
	}
	provider := trace.NewTracerProvider(trace.WithResource(e.resource), trace.WithBatcher(exporter, options...))
	e.Recorder.Tracer = provider.Tracer(service)
	e.atExit(to, provider.Shutdown)
	return nil
}

func (e *Exporters) startMetrics(ctx context.Context, to destination) error {
	if to.transport == none {
		return nil
	}
	exporter, err := to.metricExporter(ctx, e.process.Stdout)
	if err != nil {
		return err
	}
	reader := metric.NewPeriodicReader(exporter, metric.WithInterval(time.Second))
	provider := metric.NewMeterProvider(metric.WithResource(e.resource), metric.WithReader(reader))
	e.Recorder.Meter = provider.Meter(service)
	e.atExit(to, provider.Shutdown)
	return nil
}

func (e *Exporters) startLogs(ctx context.Context, to destination) error {
	if to.transport == none {
		return nil
	}
	exporter, err := to.logExporter(ctx, e.process.Stdout)
	if err != nil {
		return err
	}
	var processor log.Processor
	switch {
	case to.transport == console:
		processor = log.NewSimpleProcessor(exporter)
	case e.process.Env["OTEL_BLRP_MAX_QUEUE_SIZE"] == "":
		processor = log.NewBatchProcessor(exporter, log.WithMaxQueueSize(queueSize))
	default:
		processor = log.NewBatchProcessor(exporter)
	}
	provider := log.NewLoggerProvider(log.WithResource(e.resource), log.WithProcessor(processor))
	e.Recorder.Logger = provider.Logger(service)
	e.atExit(to, provider.Shutdown)
	return nil
}

func (e *Exporters) atExit(to destination, shutdown func(context.Context) error) {
	if to.transport == console {
		e.toConsole = append(e.toConsole, shutdown)
	} else {
		e.toCollector = append(e.toCollector, shutdown)
	}
}

// Close sends what is left. It waits for standard output as all output does, and for collectors only briefly. What
// cannot be sent is a warning.
func (e *Exporters) Close() {
	patience := usualPatience
	if millis, err := strconv.Atoi(e.process.Env["OTEL_EXPORTER_OTLP_TIMEOUT"]); err == nil && millis > 0 {
		patience = time.Duration(millis) * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var sending sync.WaitGroup
	for _, shutdown := range e.toCollector {
		sending.Go(func() {
			if err := shutdown(ctx); ctx.Err() != nil {
				e.troubles.Handle(fmt.Errorf("the collector has not taken it within %s", patience))
			} else {
				e.troubles.Handle(err)
			}
		})
	}
	sending.Wait()
	for _, shutdown := range e.toConsole {
		e.troubles.Handle(shutdown(context.Background()))
	}
	e.troubles.wait()
}
