/* The text of an event, whichever layout frames it. */
#pragma once

#include "event/fields.h"
#include "output/text/text_writer.h"

/* These two go around the arguments: "TITLE(" and ")". */
void add_event_title(struct text_writer *text, const char *title);
void add_closing_bracket(struct text_writer *text);

/* NAME(ARGUMENTS), once the call has ended. */
void add_invocation_text(struct text_writer *text, const struct call *call);

/* A comment, if the call has lasted longer than its times say. */
void add_start_note(struct buffer *buffer, const struct call *call);

/* What follows "= ". */
void add_result_text(struct text_writer *text, const struct call *call);

void add_signal_text(struct text_writer *text, const struct event *event);

/* For an EVENT_EXIT or an EVENT_SUPERSEDED. */
void add_exit_text(struct buffer *buffer, const struct event *event);

/* For any event that has a line of its own. */
void add_event_text(struct text_writer *text, const struct event *event);

/* For add_event_text(), with the paths of descriptors. */
void event_text_init(struct text_writer *text, struct buffer *buffer);
