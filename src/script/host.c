#include "script/host.h"

#include <stdlib.h>

#include "base/memory.h"
#include "output/json.h"
#include "output/perf/perf_text.h"
#include "script/arguments.h"
#include "script/field_names.h"
#include "script/samples.h"
#include "script/services.h"

/* What is done with the events of one type. */
struct route {
	struct script_value name;
	struct script_fields fields;
	struct binding handler;
	struct binding unhandled;
};

struct host {
	struct sink sink;
	struct host_options options;
	struct host_result *result;
	const struct script_engine *engine;
	char *folder;
	struct script_setup setup;
	struct services services;
	enum script_outcome outcome;
	struct error failure;

	struct script_function *unhandled;
	struct script_function *process_event;
	struct script_function *on_event;

	struct perf_view *view;
	struct route **routes;
	size_t route_count;
	struct value_pool pool;
	struct stream json_text;
	struct sink *json;
};

/* Returns false if the script has failed just now. */
static bool call(struct host *host, struct script_function *function,
		 const struct script_value *arguments, size_t count)
{
	if (host->outcome != SCRIPT_GOES_ON)
		return true;
	host->outcome = host->engine->call(function, arguments, count);
	return host->outcome != SCRIPT_FAILED;
}

static const struct script_signature *signature_of(const struct host *host,
						   struct script_function *function,
						   struct script_signature *signature)
{
	return host->engine->describe(function, signature) ? signature : NULL;
}

static void refuse_signature(struct host *host, const char *name, const char *parameters)
{
	bool is_perl = host->options.language->id == LANGUAGE_PERL;

	if (host->outcome != SCRIPT_GOES_ON)
		return;
	host->outcome = SCRIPT_FAILED;
	error_set(&host->failure, "%s in %s has the wrong parameters; it should be: %s %s(%s)",
		  name, host->options.argv[0], is_perl ? "sub" : "def", name, parameters);
}

/* Finds a function that always gets the same `count` arguments. */
static struct script_function *find_fixed(struct host *host, const char *name, size_t count,
					  const char *parameters)
{
	struct script_function *function = host->engine->find(NULL, name);
	struct script_signature signature;

	if (function && !signature_takes(signature_of(host, function, &signature), count))
		refuse_signature(host, name, parameters);
	return function;
}

static void call_by_name(struct host *host, const char *name)
{
	struct script_function *function =
		host->outcome == SCRIPT_GOES_ON ? find_fixed(host, name, 0, "") : NULL;

	if (function && !call(host, function, NULL, 0))
		error_set(&host->failure, "%s failed in %s", host->options.argv[0], name);
}

static void define(struct host *host, const char *name, const struct script_value *arguments,
		   size_t count)
{
	struct script_function *function =
		host->engine->find(NULL, name) ?: host->engine->find("Core", name);

	if (function && !call(host, function, arguments, count))
		error_set(&host->failure, "%s failed in %s", host->options.argv[0], name);
}

/* For flag_str() and symbol_str(). */
static void define_names(struct host *host, const struct route *route, const struct point *point)
{
	struct named_fields fields = named_fields_of(point);

	for (size_t i = 0; i < fields.count; i++) {
		const struct named_field *field = &fields.all[i];
		bool are_flags = field->delimiter;
		struct script_value arguments[4] = { route->name, text_value(field->field),
						     text_value(field->delimiter) };

		define(host, are_flags ? "define_flag_field" : "define_symbolic_field", arguments,
		       are_flags ? 3 : 2);
		for (size_t k = 0; k < field->name_count; k++) {
			u64 value = field->names[k].value;

			arguments[2] = are_flags ? unsigned_value(value) : signed_value((s64)value);
			arguments[3] = text_value(field->names[k].name);
			define(host, are_flags ? "define_flag_value" : "define_symbolic_value",
			       arguments, 4);
		}
	}
	named_fields_free(&fields);
}

static void bind_route(struct host *host, struct route *route, const struct point *point)
{
	const struct language *language = host->options.language;
	char *name = handler_name(language, point);
	struct script_signature signature;
	struct buffer parameters = { 0 };

	route->handler.function =
		host->engine->find(NULL, route->name.bytes) ?: host->engine->find(NULL, name);
	route->unhandled.function = route->handler.function ? NULL : host->unhandled;
	add_parameters(&parameters, language, &route->fields, NULL);
	if (route->handler.function &&
	    !bind_handler(&route->handler, signature_of(host, route->handler.function, &signature),
			  &route->fields))
		refuse_signature(host, name, buffer_text(&parameters));
	if (route->unhandled.function &&
	    !bind_unhandled(&route->unhandled, signature_of(host, host->unhandled, &signature),
			    &route->fields, language))
		refuse_signature(
			host, "trace_unhandled",
			language->id == LANGUAGE_PERL
				? "$event_name, $context, $common_cpu, $common_secs, $common_nsecs, "
				  "$common_pid, $common_comm, $common_callchain, @fields"
				: "event_name, context, event_fields_dict, perf_sample_dict");
	if (route->handler.function || route->unhandled.function)
		define_names(host, route, point);
	buffer_free(&parameters);
	free(name);
}

static const struct route *add_route(struct host *host, const struct perf_type *type)
{
	struct route *route = allocate(1, sizeof(*route));

	while (host->route_count <= type->index)
		APPEND(host->routes, host->route_count, NULL);
	host->routes[type->index] = route;
	route->name = text_value(script_event_name(host->options.language, type->point));
	route->fields = script_fields_of(type);
	if (!type->is_sample)
		bind_route(host, route, type->point);
	return route;
}

static const struct route *route_of(struct host *host, const struct perf_type *type)
{
	return (type->index < host->route_count ? host->routes[type->index] : NULL)
		       ?: add_route(host, type);
}

static void blame_event(struct host *host, const struct perf_event *event)
{
	struct buffer line = { 0 };

	add_perf_event_line(&line, event);
	error_set(&host->failure, "%s failed on the event: %s", host->options.argv[0],
		  buffer_text(&line));
	buffer_free(&line);
}

/* Without a binding, it goes to process_event. */
static void deliver(struct host *host, const struct event *source, const struct perf_type *type,
		    const struct route *route, const struct binding *binding)
{
	struct script_value arguments[ARGUMENT_LIMIT];
	size_t count = binding ? binding->count : 1;
	struct perf_event event;

	perf_view_read(host->view, type, source, &event);
	pool_empty(&host->pool);
	if (binding) {
		make_arguments(&host->pool, binding,
			       &(struct subject){ &event, &route->name, &route->fields },
			       arguments);
	} else if (host->options.language->id == LANGUAGE_PERL) {
		pack_sample(&host->pool, &event, arguments);
		count = PACKED_SAMPLE_PARTS;
	} else {
		arguments[0] = sample_map(&host->pool, &event);
	}
	host->result->took_events = true;
	host->services.event = &event;
	if (!call(host, binding ? binding->function : host->process_event, arguments, count))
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

static void give_to_perf_handlers(struct host *host, const struct event *event)
{
	const struct perf_type *other = perf_view_type(host->view, event, FORM_ON_REQUEST);
	const struct perf_type *shown = perf_view_type(host->view, event, FORM_SHOWN);
	bool handled = give_to_handler(host, event, other);

	if (give_to_handler(host, event, shown) || handled || !shown)
		return;

	const struct route *route = route_of(host, shown);

	if (route->unhandled.function)
		deliver(host, event, shown, route, &route->unhandled);
	/* Its users count samples, and a call is one. */
	else if (host->process_event && event->kind != EVENT_CALL_END)
		deliver(host, event, shown, route, NULL);
}

static void give_to_simple_handler(struct host *host, const struct event *event)
{
	struct buffer *text = &host->json_text.buffer;

	text->size = 0;
	host->json->take(host->json, event);
	if (!text->size)
		return;
	text->bytes[text->size - 1] = '\0';
	pool_empty(&host->pool);

	char *copy = memcpy(pool_take(&host->pool, text->size), text->bytes, text->size);
	struct script_value value = value_of_json(&host->pool, copy);

	host->result->took_events = true;
	if (!call(host, host->on_event, &value, 1))
		error_set(&host->failure, "%s failed on the event: %s", host->options.argv[0],
			  text->bytes);
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct host *host = container_of(sink, struct host, sink);

	if (host->outcome == SCRIPT_GOES_ON)
		give_to_perf_handlers(host, event);
	if (host->on_event && host->outcome == SCRIPT_GOES_ON)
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
	host->json->finish(host->json, &host->failure);
	buffer_free(&host->json_text.buffer);
	perf_view_free(host->view);
	services_free(&host->services);
	pool_free(&host->pool);
	free(host->folder);
	free(host);
}

static bool finish(struct sink *sink, struct error *error)
{
	struct host *host = container_of(sink, struct host, sink);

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
	host->unhandled = host->engine->find(NULL, "trace_unhandled");
	host->on_event = find_fixed(host, "on_event", 1, is_perl ? "$event" : "event");
	host->process_event =
		find_fixed(host, "process_event", is_perl ? PACKED_SAMPLE_PARTS : 1,
			   is_perl ? "$event, $attr, $sample, $raw_data" : "perf_sample_dict");
}

struct sink *host_new(const struct host_options *options, const struct trace_info *info,
		      struct host_result *result, struct error *error)
{
	struct host *host = allocate(1, sizeof(*host));

	*host = (struct host){ { take_event, flush, finish }, *options, result };
	host->view = perf_view_new(info, options->raw_calls);
	host->json_text.is_in_memory = true;
	host->json = json_new(&host->json_text, options->descriptor_paths);
	services_init(&host->services, options->call_name, info->abi);
	host->engine = load_engine(options->language, &host->folder, error);
	if (!host->engine) {
		free_host(host);
		return NULL;
	}
	host->setup = (struct script_setup){ options->argv, host->folder, &host->services.offered };
	setenv("PERF_EXEC_PATH", host->folder, !*(getenv("PERF_EXEC_PATH") ?: ""));
	begin(host);
	result->ended_early = host->outcome != SCRIPT_GOES_ON;
	return &host->sink;
}
