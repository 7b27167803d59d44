// Package traces turns a host's events into OpenTelemetry spans with the GenAI conventions.
package traces

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/errand/errand/event"
)

// A Tracer has a span for each run, model call and tool call. It is safe for concurrent use.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
	content  bool     // spans hold what was said
	runs     sync.Map // of *run, by id
}

// A run is changed only by its own events, which come in order.
type run struct {
	ctx   context.Context
	model []attribute.KeyValue // its name first
	asked time.Time            // when the request under way began, or zero
}

// FromEnvironment returns nil unless OpenTelemetry's standard variables ask for traces over OTLP.
func FromEnvironment(ctx context.Context) (_ *Tracer, err error) {
	is := func(name, value string) bool { return strings.EqualFold(os.Getenv(name), value) }
	endpoint := cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"))
	if is("OTEL_SDK_DISABLED", "true") || !is("OTEL_TRACES_EXPORTER", "otlp") && (!is("OTEL_TRACES_EXPORTER", "") || endpoint == "") {
		return nil, nil
	}
	var exporter sdk.SpanExporter
	if cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), os.Getenv("OTEL_EXPORTER_OTLP_PROTOCOL")) == "grpc" {
		exporter, err = otlptracegrpc.New(ctx)
	} else {
		exporter, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(semconv.ServiceName("errand")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))
	return &Tracer{
		provider: provider, tracer: provider.Tracer("github.com/errand/errand", trace.WithSchemaURL(semconv.SchemaURL)),
		content: is("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true"),
	}, nil
}

// Close sends what is left.
func (t *Tracer) Close(ctx context.Context) error { return t.provider.Shutdown(ctx) }

// find returns one with no span if there is none.
func (t *Tracer) find(id string) *run {
	known, _ := t.runs.Load(id)
	if r, ok := known.(*run); ok {
		return r
	}
	return &run{ctx: context.Background()}
}

// Export returns the W3C trace context of a run.
func (t *Tracer) Export(id string) map[string]string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(t.find(id).ctx, carrier)
	return carrier
}

// Import makes that of a run on another host the parent of the runs that it requests here.
func (t *Tracer) Import(id string, carrier map[string]string) (forget func()) {
	t.runs.Store(id, &run{ctx: propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier(carrier))})
	return func() { t.runs.Delete(id) }
}

// Listen is for a host's OnEvent.
func (t *Tracer) Listen(e event.Event) {
	switch r := t.find(event.RunOf(e)); e := e.(type) {
	case event.RunStarted:
		t.start(e)
	case event.Fallback:
		t.failRequest(r, "unreachable")
		r.model = []attribute.KeyValue{semconv.GenAIRequestModel(e.Model), r.model[1]}
	case event.Retry:
		trace.SpanFromContext(r.ctx).AddEvent("retry", trace.WithAttributes(attribute.Int("errand.attempt", e.Attempt)))
	case event.TurnStarted:
		r.asked = time.Now()
	case event.TurnEnded:
		span := t.request(r)
		if span.SetAttributes(usage(e.Usage)...); t.content {
			span.SetAttributes(messages(semconv.GenAIInputMessagesKey, e.Prompt...),
				messages(semconv.GenAIOutputMessagesKey, event.Message{Role: event.Assistant, Content: e.Reply + e.Calls}))
		}
		span.End()
	case event.ToolCall:
		t.call(r, e)
	case event.RunEnded:
		t.failRequest(r, string(e.Status))
		t.runs.Delete(e.Run)
		span := trace.SpanFromContext(r.ctx)
		if span.SetAttributes(append(usage(e.Usage), attribute.String("errand.run.status", string(e.Status)))...); e.Status != event.StatusOK {
			fail(span, string(e.Status))
		}
		span.End()
	}
}

func (t *Tracer) start(e event.RunStarted) {
	r, kind := &run{model: []attribute.KeyValue{semconv.GenAIRequestModel(e.Model), semconv.GenAIProviderNameKey.String(e.Provider)}}, trace.SpanKindInternal
	attributes := r.model
	if e.Queue != "" {
		kind, attributes = trace.SpanKindClient, []attribute.KeyValue{attribute.String("errand.queue", e.Queue), semconv.GenAIProviderNameKey.String("errand")}
	}
	r.ctx, _ = t.tracer.Start(t.find(e.Requester).ctx, "invoke_agent "+e.Persona, trace.WithSpanKind(kind), trace.WithAttributes(attributes...), trace.WithAttributes(
		semconv.GenAIOperationNameInvokeAgent, semconv.GenAIAgentName(e.Persona), semconv.GenAIConversationID(e.Thread), attribute.String("errand.run.id", e.Run)))
	t.runs.Store(e.Run, r)
}

// request returns the span of the one under way, for its caller to end.
func (t *Tracer) request(r *run) trace.Span {
	_, span := t.tracer.Start(r.ctx, "chat "+r.model[0].Value.AsString(), trace.WithTimestamp(r.asked), trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(r.model...), trace.WithAttributes(semconv.GenAIOperationNameChat))
	r.asked = time.Time{}
	return span
}

func (t *Tracer) failRequest(r *run, why string) {
	if !r.asked.IsZero() {
		span := t.request(r)
		fail(span, why)
		span.End()
	}
}

func (t *Tracer) call(r *run, e event.ToolCall) {
	_, span := t.tracer.Start(r.ctx, "execute_tool "+e.Tool, trace.WithTimestamp(time.Now().Add(-e.Elapsed)),
		trace.WithAttributes(semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName(e.Tool)))
	if e.Error != "" {
		fail(span, "tool_error") // its text may quote a file
	}
	if t.content {
		span.SetAttributes(inJSON(semconv.GenAIToolCallArgumentsKey, e.Args), inJSON(semconv.GenAIToolCallResultKey, e.Result))
	}
	span.End()
}

func fail(span trace.Span, kind string) {
	span.SetAttributes(semconv.ErrorTypeKey.String(kind))
	span.SetStatus(codes.Error, kind)
}

func usage(u event.Usage) []attribute.KeyValue {
	return []attribute.KeyValue{semconv.GenAIUsageInputTokens(u.Input), semconv.GenAIUsageCacheReadInputTokens(u.Cached), semconv.GenAIUsageOutputTokens(u.Output)}
}

func messages(key attribute.Key, said ...event.Message) attribute.KeyValue {
	type message struct {
		Role  event.Role          `json:"role"`
		Parts []map[string]string `json:"parts"`
	}
	list := make([]message, len(said))
	for i, m := range said {
		list[i] = message{m.Role, []map[string]string{{"type": "text", "content": m.Content}}}
	}
	return inJSON(key, list)
}

func inJSON(key attribute.Key, data any) attribute.KeyValue {
	text, _ := json.Marshal(data) // events hold plain data
	return key.String(string(text))
}
