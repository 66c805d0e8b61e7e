#include "script/host.h"

#include <stdlib.h>

#include "base/file_owner.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "output/json/json_writer.h"
#include "output/perf/perf_text.h"
#include "script/arguments.h"
#include "script/host_internal.h"
#include "script/samples.h"

static void call_by_name(struct host *host, const char *name)
{
	struct script_function *function =
		host->outcome == SCRIPT_GOES_ON ? find_fixed(host, name, 0, "") : NULL;

	if (function && !call_script(host, function, NULL, 0))
		error_set(&host->failure, "%s failed in %s", host->options.argv[0], name);
}

static const struct route *route_of(struct host *host, const struct perf_type *type)
{
	return (type->index < host->route_count ? host->routes[type->index] : NULL)
		       ?: add_route(host, type);
}

static void blame_event(struct host *host, const struct perf_event *event)
{
	SCOPED_BUFFER struct buffer line = { 0 };

	add_perf_event_line(&line, event);
	error_set(&host->failure, "%s failed on the event: %s", host->options.argv[0],
		  buffer_text(&line));
}

/* Without a binding, it goes to process_event. */
static void deliver(struct host *host, const struct event *source, const struct perf_type *type,
		    const struct route *route, const struct binding *binding)
{
	struct script_value arguments[ARGUMENT_LIMIT];
	size_t count = binding ? binding->count : 1;
	struct perf_event event;

	perf_view_read(host->view, type, source, &event);
	arena_reset(&host->arena);
	if (binding) {
		make_arguments(&host->arena, binding,
			       &(struct subject){ &event, &route->name, &route->fields },
			       arguments);
	} else if (host->options.language->id == LANGUAGE_PERL) {
		pack_sample(&host->arena, &event, arguments);
		count = PACKED_SAMPLE_PARTS;
	} else {
		arguments[0] = sample_map(&host->arena, &event);
	}
	host->result->took_events = true;
	host->services.event = &event;
	if (!call_script(host, binding ? binding->function : host->process_event, arguments, count))
		blame_event(host, &event);
	host->services.event = NULL;
}

static bool give_to_handler(struct host *host, const struct event *event,
			    const struct perf_type *type)
{
	const struct route *route = type ? route_of(host, type) : NULL;

	if (!route || !route->handler.function)
		return false;
	deliver(host, event, type, route, &route->handler);
	return true;
}

/*
 * In Python, perf keeps tracepoints from process_event. So does spoor, if the script gets anything.
 */
static void consider_type(void *context, const struct perf_type *type)
{
	struct host *host = context;

	if (!type->is_idle)
		host->processes_only_samples |=
			type->is_sample || host->unhandled || find_handler(host, type->point);
}

static bool is_processed(struct host *host, const struct event *event, const struct perf_type *type)
{
	if (!host->knows_types)
		perf_view_each_point(host->view, event->definitions, consider_type, host);
	host->knows_types = true;
	/* Its users count samples, and a call is one. */
	return type->is_sample || (!host->processes_only_samples && event->kind != EVENT_CALL_END);
}

static void give_to_perf_handlers(struct host *host, const struct event *event)
{
	const struct perf_type *other = perf_view_type(host->view, event, FORM_ON_REQUEST);
	const struct perf_type *shown = perf_view_type(host->view, event, FORM_SHOWN);
	bool handled = give_to_handler(host, event, other);

	handled |= give_to_handler(host, event, shown);
	if (!shown)
		return;

	const struct route *route = route_of(host, shown);

	if (!handled && route->unhandled.function)
		deliver(host, event, shown, route, &route->unhandled);
	if (host->process_event && is_processed(host, event, shown))
		deliver(host, event, shown, route, NULL);
}

static void give_to_notice_handler(struct host *host, const struct event *event)
{
	struct script_value arguments[NOTICE_ARGUMENT_LIMIT];
	enum notice notice = notice_of(event, arguments);

	if (notice == NOTICE_COUNT || !host->notices[notice].function)
		return;
	if (!host->notices[notice].count)
		bind_notice(host, &notice_handlers[notice], &host->notices[notice]);
	host->result->took_events = true;
	if (!call_script(host, host->notices[notice].function, arguments,
			 host->notices[notice].count))
		error_set(&host->failure, "%s failed in %s, for thread %d at %llu ns",
			  host->options.argv[0], notice_handlers[notice].name,
			  (int)event->thread->tid, event->time);
}

static void blame_fields(struct host *host, const struct event *event)
{
	SCOPED_BUFFER struct buffer text = { 0 };
	struct json_writer json;

	json_writer_init(&json, &text, host->options.descriptor_paths);
	add_fields_json(&json, event);
	error_set(&host->failure, "%s failed on the event: {%s}", host->options.argv[0],
		  buffer_text(&text));
	json_writer_free(&json);
}

static void give_to_simple_handler(struct host *host, const struct event *event)
{
	if (!event_kind_name(event))
		return;
	arena_reset(&host->arena);

	struct script_value value = event_value(&host->builder, event);

	host->result->took_events = true;
	if (!call_script(host, host->on_event, &value, 1))
		blame_fields(host, event);
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct host *host = container_of(sink, struct host, sink);

	if (host->outcome == SCRIPT_GOES_ON)
		give_to_perf_handlers(host, event);
	if (host->takes_notices)
		give_to_notice_handler(host, event);
	if (host->on_event && host->outcome == SCRIPT_GOES_ON && !event_is_notice(event))
		give_to_simple_handler(host, event);
}

static bool flush(struct sink *sink)
{
	struct host *host = container_of(sink, struct host, sink);

	if (host->outcome == SCRIPT_GOES_ON)
		host->outcome = host->engine->rest();
	return host->outcome == SCRIPT_GOES_ON && !*host->options.interrupted;
}

static void free_host(struct host *host)
{
	for (size_t i = 0; i < host->route_count; i++) {
		if (!host->routes[i])
			continue;
		free((char *)host->routes[i]->name.bytes);
		script_fields_free(&host->routes[i]->fields);
		free(host->routes[i]);
	}
	free(host->routes);
	field_writer_free(&host->builder.fields);
	perf_view_free(host->view);
	services_free(&host->services);
	arena_free(&host->arena);
	free(host->folder);
	free(host);
}

static bool finish(struct sink *sink, struct error *error)
{
	struct host *host = container_of(sink, struct host, sink);

	if (host->options.note_end)
		host->options.note_end(host->options.context);
	call_by_name(host, "trace_end");
	host->result->status = host->engine->stop();

	bool ok = host->outcome != SCRIPT_FAILED;

	*error = host->failure;
	free_host(host);
	return ok;
}

static void begin(struct host *host)
{
	bool is_perl = host->options.language->id == LANGUAGE_PERL;

	error_set(&host->failure, "%s failed", host->options.argv[0]);
	host->outcome = host->engine->start(&host->setup);
	if (host->outcome == SCRIPT_GOES_ON && host->engine->find(NULL, "sample_table")) {
		host->outcome = SCRIPT_FAILED;
		error_set(&host->failure,
			  "%s needs perf's database export, which spoor lacks; run it with perf",
			  host->options.argv[0]);
	}

	call_by_name(host, "trace_begin");
	if (host->outcome != SCRIPT_GOES_ON)
		return;
	for (size_t i = 0; i < NOTICE_COUNT; i++) {
		host->notices[i].function = host->engine->find(NULL, notice_handlers[i].name);
		host->takes_notices |= !!host->notices[i].function;
	}
	host->unhandled = host->engine->find(NULL, "trace_unhandled");
	host->on_event = find_fixed(host, "on_event", 1, is_perl ? "$event" : "event");
	host->process_event =
		find_fixed(host, "process_event", is_perl ? PACKED_SAMPLE_PARTS : 1,
			   is_perl ? "$event, $attr, $sample, $raw_data" : "perf_sample_dict");
}

/* With the modules that it came with, one of perf's scripts prints just what it does under perf. */
static void choose_helpers(const struct host *host, bool from_perf)
{
	SCOPED_MEMORY char *root =
		from_perf ? perf_root_of(host->options.argv[0], host->options.language) : NULL;

	setenv("PERF_EXEC_PATH", root ?: host->folder, !*(getenv("PERF_EXEC_PATH") ?: ""));
}

struct sink *host_new(const struct host_options *options, const struct trace_info *info,
		      struct host_result *result, struct error *error)
{
	struct host *host = allocate(1, sizeof(*host));

	*host = (struct host){ { take_event, flush, finish }, *options, result };
	host->view = perf_view_new(info, options->raw_calls);
	value_builder_init(&host->builder, &host->arena, options->descriptor_paths);
	services_init(&host->services, options->call_name, info->abi, options->descriptor_paths);
	host->engine = load_engine(options->language, &host->folder, error);
	if (!host->engine) {
		free_host(host);
		return NULL;
	}
	host->setup = (struct script_setup){ options->argv, host->folder, &host->services.offered };
	host->knows_types = !info->from_perf || options->language->id != LANGUAGE_PYTHON;
	choose_helpers(host, info->from_perf);
	make_new_files_private();
	begin(host);
	result->ended_early = host->outcome != SCRIPT_GOES_ON;
	return &host->sink;
}
