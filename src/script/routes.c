/* Finds a script's handlers, and checks their parameters. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "script/field_names.h"
#include "script/host_internal.h"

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

struct script_function *find_fixed(struct host *host, const char *name, size_t count,
				   const char *parameters)
{
	struct script_function *function = host->engine->find(NULL, name);
	struct script_signature signature;

	if (function && !signature_takes(signature_of(host, function, &signature), count))
		refuse_signature(host, name, parameters);
	return function;
}

static void define(struct host *host, const char *name, const struct script_value *arguments,
		   size_t count)
{
	struct script_function *function =
		host->engine->find(NULL, name) ?: host->engine->find("Core", name);

	if (function && !call_script(host, function, arguments, count))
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

struct script_function *find_handler(const struct host *host, const struct point *point)
{
	SCOPED_MEMORY char *as_given = script_event_name(host->options.language, point);
	SCOPED_MEMORY char *valid = handler_name(host->options.language, point);

	return host->engine->find(NULL, as_given) ?: host->engine->find(NULL, valid);
}

static void bind_route(struct host *host, struct route *route, const struct point *point)
{
	const struct language *language = host->options.language;
	SCOPED_MEMORY char *name = handler_name(language, point);
	struct script_signature signature;
	SCOPED_BUFFER struct buffer parameters = { 0 };

	route->handler.function = find_handler(host, point);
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
}

const struct route *add_route(struct host *host, const struct perf_type *type)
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

void bind_notice(struct host *host, const struct notice_handler *handler, struct binding *binding)
{
	struct script_signature room;
	const struct script_signature *signature = signature_of(host, binding->function, &room);
	SCOPED_BUFFER struct buffer parameters = { 0 };

	binding->count =
		signature_takes(signature, handler->count) ? handler->count : handler->older_count;
	if (signature_takes(signature, binding->count))
		return;
	for (size_t i = 0; i < handler->count; i++)
		buffer_printf(&parameters, "%s%s%s", i ? ", " : "", host->options.language->sigil,
			      handler->parameters[i]);
	refuse_signature(host, handler->name, buffer_text(&parameters));
}
