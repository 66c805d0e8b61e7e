/* Hits of tracepoints, probes and clocks. */
#include "event/fields.h"
#include "event/tracepoint.h"

static const char *kind_of(const struct event *event)
{
	if (event->point && event->point->kind == POINT_TRACEPOINT)
		return "tracepoint";
	return event->point && event->point->kind == POINT_CLOCK ? "sample" : "probe";
}

static const char *name_of(const struct event *event)
{
	return event->point ? event->point->full_name : "unknown";
}

static void write_values(const struct event *event, struct writer *out)
{
	struct point_hit hit;

	if (point_hit_of(event, &hit))
		point_hit_write(&hit, out);
}

static void write_details(const struct event *event, struct writer *out)
{
	struct buffer text = { 0 };
	struct point_hit hit;

	if (!point_hit_of(event, &hit))
		return;
	if (writer_wants(out, "text") && add_tracepoint_line(&text, &hit)) {
		write_field(out, "text");
		write_string(out, buffer_text(&text), text.size, STRING_LABEL);
	}
	buffer_free(&text);
	if (hit.record->instruction_pointer)
		write_address_field(out, "ip", hit.record->instruction_pointer);
	if (point_hit_key(&hit, PIECE_POINT_CALLER))
		write_address_field(out, "caller", point_hit_key(&hit, PIECE_POINT_CALLER));
	if (hit.point->kind == POINT_CLOCK)
		write_unsigned_field(out, "period", point_hit_period(&hit));
}

const struct event_type point_type = {
	.kind_of = kind_of,
	.name = name_of,
	.arguments = write_values,
	.details = write_details,
};
