#include "output/text/repeats.h"

#include <stdlib.h>

#include "base/memory.h"

#define PLACE_COUNT 256
#define RECORDS_LIMIT 512
#define TEXT_LIMIT 320

/* A call that keeps changing is kept only now and then. */
#define EAGER_MISSES 4
#define LAZY_PERIOD 16

/* Before this are a record's size, flags, CPU and time. */
#define COMPARED_FROM offsetof(struct record, pid)

struct kept_call {
	size_t situation;
	const char *interrupted;
	u64 definition_count;
	u32 entry_size; /* 0 while nothing is kept */
	u32 exit_size;
	u32 misses;
	u16 text_size;
	u16 invisible;
	u8 entry_flags;
	u8 note;
	_Alignas(u64) u8 records[RECORDS_LIMIT];
	char text[TEXT_LIMIT];
};

struct repeats {
	struct kept_call *awaiting_text; /* or NULL */
	u32 entry_size;
	size_t text_start;
	size_t invisible_before;
	struct kept_call places[PLACE_COUNT];
};

struct repeats *repeats_new(const struct text_style *style)
{
	return style->comm_of || style->outer_ids ? NULL : allocate(1, sizeof(struct repeats));
}

void repeats_free(struct repeats *repeats)
{
	free(repeats);
}

static inline const u8 *compared_part(const struct record *record)
{
	return (const u8 *)record + COMPARED_FROM;
}

static inline u32 compared_size(const struct record *record)
{
	return record ? record->size - COMPARED_FROM : 0;
}

static inline bool is_equal(const struct kept_call *kept, const struct call *call, size_t situation)
{
	const struct record *entry = &call->entry->task.head;
	const struct record *exit = (const struct record *)call->exit;

	return kept->entry_size == compared_size(entry) && kept->exit_size == compared_size(exit) &&
	       kept->situation == situation && kept->entry_flags == entry->flags &&
	       kept->interrupted == call->interrupted &&
	       kept->definition_count == call->definition_count &&
	       !memcmp(kept->records, compared_part(entry), kept->entry_size) &&
	       (!exit ||
		!memcmp(kept->records + kept->entry_size, compared_part(exit), kept->exit_size));
}

static void start_keeping(struct repeats *repeats, struct kept_call *kept,
			  const struct text_writer *text, const struct call *call, size_t situation)
{
	const struct record *entry = &call->entry->task.head;
	const struct record *exit = (const struct record *)call->exit;
	u32 entry_size = compared_size(entry);

	if (entry_size + compared_size(exit) > RECORDS_LIMIT)
		return;
	kept->situation = situation;
	kept->interrupted = call->interrupted;
	kept->definition_count = call->definition_count;
	kept->entry_size = 0;
	kept->exit_size = compared_size(exit);
	kept->entry_flags = entry->flags;
	memcpy(kept->records, compared_part(entry), entry_size);
	if (exit)
		memcpy(kept->records + entry_size, compared_part(exit), kept->exit_size);
	repeats->awaiting_text = kept;
	repeats->entry_size = entry_size;
	repeats->text_start = text->buffer->size;
	repeats->invisible_before = text->invisible;
}

int repeats_recall(struct repeats *repeats, struct text_writer *text, const struct call *call,
		   size_t situation)
{
	if (!repeats)
		return -1;

	const struct entry_record *entry = call->entry;
	u32 hash = (entry->task.head.tid * 37 + entry->slot) * 2 + !call->exit;
	struct kept_call *kept = &repeats->places[hash % PLACE_COUNT];

	situation = situation << 3 | call->state;
	if (is_equal(kept, call, situation)) {
		kept->misses = 0;
		text->invisible += kept->invisible;
		buffer_add(text->buffer, kept->text, kept->text_size);
		return kept->note;
	}
	if (++kept->misses <= EAGER_MISSES || kept->misses % LAZY_PERIOD == 0)
		start_keeping(repeats, kept, text, call, situation);
	return -1;
}

void repeats_keep(struct repeats *repeats, const struct text_writer *text, u8 note)
{
	if (!repeats || !repeats->awaiting_text)
		return;

	struct kept_call *kept = repeats->awaiting_text;
	size_t size = text->buffer->size - repeats->text_start;

	repeats->awaiting_text = NULL;
	if (size > TEXT_LIMIT)
		return;
	memcpy(kept->text, text->buffer->bytes + repeats->text_start, size);
	kept->text_size = size;
	kept->invisible = text->invisible - repeats->invisible_before;
	kept->note = note;
	kept->entry_size = repeats->entry_size;
}
