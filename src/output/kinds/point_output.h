/*
 * Hits of tracepoints, probes and clocks, as text and as JSON. Each function takes an EVENT_POINT.
 */
#pragma once

#include "event/event.h"
#include "output/json/json_writer.h"
#include "output/text/text_writer.h"

/* What follows "=== " in strace's layout, and the thread in the timed one. */
void add_point_text(struct text_writer *text, const struct event *event);

/* The value of "kind", or NULL to leave the event out of text and JSON alike. */
const char *point_kind(const struct event *event);

/* The members after "kind", each with its comma before it. */
void add_point_json(struct json_writer *json, const struct event *event);
