#include "cmd/sources/point_sources.h"

#include <stdlib.h>

#include "base/memory.h"
#include "cmd/probe/saved_events.h"
#include "cmd/sources/kernel_name_source.h"
#include "cmd/sources/sources.h"

enum handler {
	HANDLE_TRACEPOINT,
	HANDLE_CLOCK,
	HANDLE_KERNEL_PROBE,
	HANDLE_USER_PROBE,
	HANDLER_COUNT
};

static bool (*const handlers[HANDLER_COUNT])(const struct point_requests *, struct error *) = {
	add_tracepoints,
	add_clock,
	add_kernel_probes,
	add_user_probes,
};

static enum handler handler_of(const char *text)
{
	static const struct {
		const char *prefix;
		enum handler handler;
	} prefixes[] = {
		{ "kprobe:", HANDLE_KERNEL_PROBE }, { "kretprobe:", HANDLE_KERNEL_PROBE },
		{ "uprobe:", HANDLE_USER_PROBE },   { "uretprobe:", HANDLE_USER_PROBE },
		{ "usdt:", HANDLE_USER_PROBE },	    { "sdt_", HANDLE_USER_PROBE },
		{ "cpu-clock", HANDLE_CLOCK },
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(text, prefixes[i].prefix, strlen(prefixes[i].prefix)))
			return prefixes[i].handler;
	}
	return HANDLE_TRACEPOINT;
}

void add_point_source(const struct point_requests *requests, struct source *source)
{
	struct capture_options *capture = &requests->options->capture;

	capture->sources =
		reallocate(capture->sources, capture->source_count + 1, sizeof(struct source *));
	capture->sources[capture->source_count++] = source;
}

u32 define_kernel_point(const struct point_requests *requests, const struct point *point)
{
	u32 id = point_engine_define(requests->engine, point);

	kernel_names_watch(requests->kernel_names, id, point);
	return id;
}

static bool dispatch(struct point_requests requests, enum handler handler, struct error *error)
{
	const struct event_options *events = &requests.options->events;

	for (size_t i = 0; i < events->point_count; i++) {
		if (handler_of(events->points[i].text) == handler)
			APPEND(requests.all, requests.count, events->points[i]);
	}

	bool ok = !requests.count || handlers[handler](&requests, error);

	free(requests.all);
	return ok;
}

bool add_point_sources(struct trace_options *options, struct error *error)
{
	if (!options->events.point_count)
		return true;
	if (!expand_saved_probes(&options->events, error))
		return false;

	struct point_requests requests = { options, point_engine_new(),
					   .kernel_names = kernel_names_new() };

	add_point_source(&requests, point_engine_source(requests.engine));
	add_point_source(&requests, requests.kernel_names);
	for (enum handler handler = 0; handler < HANDLER_COUNT; handler++) {
		if (!dispatch(requests, handler, error))
			return false;
	}
	return true;
}
