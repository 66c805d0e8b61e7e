/* What host.c and routes.c share. */
#pragma once

#include "script/binding.h"
#include "script/host.h"
#include "script/notices.h"
#include "script/services.h"
#include "script/value_builder.h"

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
	struct binding notices[NOTICE_COUNT];
	bool takes_notices;
	bool knows_types;
	bool processes_only_samples;

	struct perf_view *view;
	struct route **routes;
	size_t route_count;
	struct arena arena;
	struct value_builder builder;
};

/* Returns false if the script has failed just now. */
static inline bool call_script(struct host *host, struct script_function *function,
			       const struct script_value *arguments, size_t count)
{
	if (host->outcome != SCRIPT_GOES_ON)
		return true;
	host->outcome = host->engine->call(function, arguments, count);
	return host->outcome != SCRIPT_FAILED;
}

/* Finds a function that always gets the same `count` arguments. */
struct script_function *find_fixed(struct host *host, const char *name, size_t count,
				   const char *parameters);

struct script_function *find_handler(const struct host *host, const struct point *point);
const struct route *add_route(struct host *host, const struct perf_type *type);

/* Only once it is due, as a script may have a function of its own by such a name. */
void bind_notice(struct host *host, const struct notice_handler *handler, struct binding *binding);
