#include "output/json/json.h"

#include <stdlib.h>

#include "base/memory.h"
#include "output/json/json_writer.h"

struct json {
	struct sink sink;
	struct stream *stream;
	struct json_writer values;
};

static void take_event(struct sink *sink, const struct event *event)
{
	struct json *json = container_of(sink, struct json, sink);

	if (!event_kind_name(event))
		return;
	buffer_add_char(&json->stream->buffer, '{');
	add_fields_json(&json->values, event);
	buffer_add_text(&json->stream->buffer, "}\n");
	stream_flush_if_full(json->stream);
}

static bool flush(struct sink *sink)
{
	return stream_flush(container_of(sink, struct json, sink)->stream);
}

static bool finish(struct sink *sink, struct error *error)
{
	struct json *json = container_of(sink, struct json, sink);

	json_writer_free(&json->values);
	free(json);
	return true;
}

struct sink *json_new(struct stream *stream, bool paths)
{
	struct json *json = allocate(1, sizeof(*json));

	json->sink = (struct sink){ take_event, flush, finish };
	json->stream = stream;
	json_writer_init(&json->values, &stream->buffer, paths);
	return &json->sink;
}
