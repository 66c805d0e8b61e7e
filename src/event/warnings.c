#include "event/warnings.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"

#define C1_LEAD 0xc2

bool warnings_put(struct warnings *warnings, u32 topic, const char *message)
{
	char **kept = &warnings->by_topic[topic % WARNING_TOPIC_COUNT];

	if (*kept && !strcmp(*kept, message))
		return false;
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

const char *warnings_take(struct warnings *warnings, const struct piece *piece)
{
	struct error line;

	snprintf(line.message, sizeof(line.message), "%.*s", (int)piece->size,
		 (const char *)piece_bytes(piece));
	blank_controls((u8 *)line.message);

	u32 topic = piece->key % WARNING_TOPIC_COUNT;

	return warnings_put(warnings, topic, line.message) && topic != LOSS_CAUSE_TOPIC
		       ? warnings->by_topic[topic]
		       : NULL;
}

void warnings_free(struct warnings *warnings)
{
	for (size_t i = 0; i < WARNING_TOPIC_COUNT; i++)
		free(warnings->by_topic[i]);
}

void warnings_print(const struct warnings *warnings, const char *prefix)
{
	for (size_t i = 0; i < LOSS_CAUSE_TOPIC; i++) {
		if (warnings->by_topic[i])
			fprintf(stderr, "%s%s\n", prefix, warnings->by_topic[i]);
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
