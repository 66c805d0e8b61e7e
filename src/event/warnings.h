/*
 * Warnings tell of events that may be missing, where nobody can count or place them. Each has a
 * topic, and brings the earlier ones of that topic up to date.
 */
#pragma once

#include "abi/record.h"
#include "base/buffer.h"

#define WARNING_TOPIC_COUNT 32

/* No warning, but the cause of the losses that are counted. It completes "spoor lost 5 events ". */
#define LOSS_CAUSE_TOPIC (WARNING_TOPIC_COUNT - 1)

/* What was doubtful about a probe as it was resolved. These add up, and none replaces another. */
#define PROBE_TOPIC (WARNING_TOPIC_COUNT - 2)

struct warnings {
	char *by_topic[WARNING_TOPIC_COUNT];
	char **of_probes; /* those before the last */
	size_t probe_count;
};

/* Returns false if that is the topic's message already. */
bool warnings_put(struct warnings *warnings, u32 topic, const char *message);

/* Keeps what a PIECE_WARNING says, as one line that is safe to print. Returns a new warning. */
const char *warnings_take(struct warnings *warnings, const struct piece *piece);

void warnings_free(struct warnings *warnings);

/* Returns the next one, or NULL. `*position` starts at 0. */
const char *warnings_next(const struct warnings *warnings, size_t *position, u32 *topic);

/* Prints each on stderr, after the prefix. */
void warnings_print(const struct warnings *warnings, const char *prefix);

void add_warning_record(struct buffer *records, u32 topic, const char *message, u64 time);
