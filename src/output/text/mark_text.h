#pragma once

#include "event/event.h"
#include "output/text/text_writer.h"

/* Takes an EVENT_MARK or an EVENT_SPAN. */
void add_mark_text(struct text_writer *text, const struct event *event);
