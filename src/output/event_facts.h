/* The kind, name and length of any event, for outputs that treat all kinds alike. */
#pragma once

#include "event/event.h"
#include "output/text/event_text.h"

/* As "kind" in JSON; NULL for scheduling, and for what only frames a thread's life or a call. */
const char *event_category(const struct event *event);

/* The name of its call, point, span or signal; else its category. It may be any bytes. */
const char *event_title(const struct event *event);

/* Of an event that ends a call, an operation, a timed fault or a span; else 0. */
u64 event_duration(const struct event *event);

/* For add_event_text(), with the paths of descriptors. */
void event_text_init(struct text_writer *text, struct buffer *buffer);

/* Such as "exit 1" and "killed by SIGINT". */
void add_exit_status(struct buffer *buffer, u32 status);
