/* The text of an event, whichever layout frames it. */
#pragma once

#include "event/fields.h"
#include "output/text/text_writer.h"

/* These two go around the arguments: "TITLE(" and ")". */
static inline void add_event_title(struct text_writer *text, const char *title)
{
	text_writer_colour(text, COLOUR_CALL);
	buffer_add_text(text->buffer, title);
	text->tone = COLOUR_VALUE;
	text_writer_add_word(text, "(", COLOUR_PUNCTUATION);
}

static inline void add_closing_bracket(struct text_writer *text)
{
	text->tone = COLOUR_NONE;
	text_writer_add_word(text, ")", COLOUR_PUNCTUATION);
}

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
