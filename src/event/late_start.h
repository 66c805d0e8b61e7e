/*
 * Probes are armed one by one, while a running program's calls are traced already. So that all
 * events begin at one instant, this replaces the records before it with the state that they led to.
 */
#pragma once

#include "event/event.h"

struct late_start;

/* `announces` the threads as those that were asked for. */
struct late_start *late_start_new(const struct call_decoder *decoder, bool has_scheduling,
				  u64 start, bool announces);
void late_start_free(struct late_start *late);

/* Rewrites a batch; the last may be empty. Returns false once the start has been passed. */
bool late_start_take(struct late_start *late, struct buffer *batch, bool is_last);
