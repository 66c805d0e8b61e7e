#include "event/warnings.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/utf8.h"

#define C1_LEAD 0xc2

/* Beyond it, as in a damaged file, each replaces the one before. */
#define PROBE_WARNING_LIMIT 4096

static bool has_probe_warning(const struct warnings *warnings, const char *message)
{
	for (size_t i = 0; i < warnings->probe_count; i++) {
		if (!strcmp(warnings->of_probes[i], message))
			return true;
	}
	return false;
}

bool warnings_put(struct warnings *warnings, u32 topic, const char *message)
{
	char **kept = &warnings->by_topic[topic % WARNING_TOPIC_COUNT];

	if (*kept && !strcmp(*kept, message))
		return false;
	if (topic == PROBE_TOPIC && has_probe_warning(warnings, message))
		return false;
	if (topic == PROBE_TOPIC && *kept && warnings->probe_count < PROBE_WARNING_LIMIT)
		APPEND(warnings->of_probes, warnings->probe_count, *kept);
	else
		free(*kept);
	*kept = copy_string(message);
	return true;
}

static void blank_controls(u8 *text)
{
	for (; *text; text++) {
		if (*text == C1_LEAD && text[1] >= 0x80 && text[1] < 0xa0)
			text[0] = text[1] = ' ';
		else if (*text < ' ' || *text == 0x7f)
			*text = ' ';
	}
}

/* A warning may quote a path, which is any bytes. */
static void replace_stray_bytes(char *text)
{
	for (char *end = text + strlen(text); (text += utf8_valid_length(text, end - text)) < end;)
		*text = '?';
}

const char *warnings_take(struct warnings *warnings, const struct piece *piece)
{
	struct error line;

	snprintf(line.message, sizeof(line.message), "%.*s", (int)piece->size,
		 (const char *)piece_bytes(piece));
	blank_controls((u8 *)line.message);
	replace_stray_bytes(line.message);

	u32 topic = piece->key % WARNING_TOPIC_COUNT;

	return warnings_put(warnings, topic, line.message) && topic != LOSS_CAUSE_TOPIC
		       ? warnings->by_topic[topic]
		       : NULL;
}

void warnings_free(struct warnings *warnings)
{
	for (size_t i = 0; i < WARNING_TOPIC_COUNT; i++)
		free(warnings->by_topic[i]);
	for (size_t i = 0; i < warnings->probe_count; i++)
		free(warnings->of_probes[i]);
	free(warnings->of_probes);
}

const char *warnings_next(const struct warnings *warnings, size_t *position, u32 *topic)
{
	if (*position < warnings->probe_count) {
		*topic = PROBE_TOPIC;
		return warnings->of_probes[(*position)++];
	}
	/* The last of the probes' comes first, to follow the others. */
	while (*position - warnings->probe_count < WARNING_TOPIC_COUNT) {
		*topic =
			(PROBE_TOPIC + (*position)++ - warnings->probe_count) % WARNING_TOPIC_COUNT;
		if (warnings->by_topic[*topic])
			return warnings->by_topic[*topic];
	}
	return NULL;
}

void warnings_print(const struct warnings *warnings, const char *prefix)
{
	const char *message;
	u32 topic;

	for (size_t at = 0; (message = warnings_next(warnings, &at, &topic));) {
		if (topic != LOSS_CAUSE_TOPIC)
			fprintf(stderr, "%s%s\n", prefix, message);
	}
}

/* It is a loss of nothing, which a reader that does not know the piece passes over. */
void add_warning_record(struct buffer *records, u32 topic, const char *message, u64 time)
{
	/* An error's later lines point into the command line. */
	const char *pointer = strstr(message, "\n  ");
	u32 size = pointer ? (size_t)(pointer - message) : strlen(message);
	struct piece piece = { topic, size, PIECE_WARNING };
	struct loss_record loss = { .task.head = {
					    sizeof(loss) + sizeof(piece) + RECORD_ALIGN(size),
					    RECORD_LOSS, LOSS_ONLY_MARKS, UNKNOWN_CPU, time } };

	buffer_add(records, &loss, sizeof(loss));
	buffer_add(records, &piece, sizeof(piece));
	buffer_add(records, message, size);
	buffer_repeat(records, 0, RECORD_ALIGN(size) - size);
}
