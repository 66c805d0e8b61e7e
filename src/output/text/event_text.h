/* The text of an event, whichever layout frames it. */
#pragma once

#include "event/event.h"
#include "output/text/text_writer.h"

void add_call_name(struct text_writer *text, const struct call *call);

/* NAME(ARGUMENTS), once the call has ended. */
void add_invocation_text(struct text_writer *text, const struct call *call);

/* What follows "= ". */
void add_result_text(struct text_writer *text, const struct call *call);

/* NAME(ARGUMENTS) = RESULT */
void add_call_text(struct text_writer *text, const struct call *call);

void add_signal_text(struct text_writer *text, const struct event *event);

/* For an EVENT_EXIT or an EVENT_SUPERSEDED. */
void add_exit_text(struct buffer *buffer, const struct event *event);

/* For any event that has a line of its own. */
void add_event_text(struct text_writer *text, const struct event *event);
