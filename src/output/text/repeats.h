/*
 * The programs that make most calls make the same ones again and again. Decoding is pure, so a call
 * whose records equal those of the thread's last one of its kind gets a copy of that one's text.
 */
#pragma once

#include "event/event.h"
#include "output/text/text_writer.h"

struct repeats;

/* Returns NULL, which keeps nothing, for a style whose text depends on more than the records. */
struct repeats *repeats_new(const struct text_style *style);
void repeats_free(struct repeats *repeats);

/*
 * Adds the text of an equal call in an equal `situation`, and returns the note kept with it.
 * Otherwise returns -1; the caller then adds the text itself, and calls repeats_keep().
 */
int repeats_recall(struct repeats *repeats, struct text_writer *text, const struct call *call,
		   size_t situation);
void repeats_keep(struct repeats *repeats, const struct text_writer *text, u8 note);
