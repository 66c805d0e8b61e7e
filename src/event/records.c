#include "event/records.h"

#include "abi/mark.h"
#include "abi/point.h"
#include "event/event.h"

static const u8 fixed_sizes[UINT8_MAX + 1] = {
	[RECORD_CALL_ENTRY] = sizeof(struct entry_record),
	[RECORD_CALL_EXIT] = sizeof(struct return_record),
	[RECORD_FORK] = sizeof(struct fork_record),
	[RECORD_EXEC] = sizeof(struct exec_record),
	[RECORD_EXIT] = sizeof(struct exit_record),
	[RECORD_SIGNAL] = sizeof(struct signal_record),
	[RECORD_LOSS] = sizeof(struct loss_record),
	[RECORD_ATTACH] = sizeof(struct attach_record),
	[RECORD_URING_SUBMIT] = sizeof(struct entry_record),
	[RECORD_URING_COMPLETE] = sizeof(struct return_record),
	[RECORD_TICK] = sizeof(struct record),
	[RECORD_DEFINITION] = sizeof(struct definition_record),
	[RECORD_SWITCH_OUT] = sizeof(struct schedule_record),
	[RECORD_SWITCH_IN] = sizeof(struct task_record),
	[RECORD_WAKEUP] = sizeof(struct schedule_record),
	[RECORD_FAULT] = sizeof(struct fault_record),
	[RECORD_POINT] = sizeof(struct point_record),
	[RECORD_MARK] = sizeof(struct mark_record),
	[RECORD_GAP] = sizeof(struct loss_record),
};

size_t record_fixed_size(unsigned int kind)
{
	return fixed_sizes[(u8)kind];
}

bool record_is_sound(const struct record *record, size_t room)
{
	if (room < sizeof(*record) || record->size > room || record->size % 8 ||
	    !fixed_sizes[record->kind] || record->size < fixed_sizes[record->kind])
		return false;

	const struct entry_record *entry = (const struct entry_record *)record;

	switch (record->kind) {
	case RECORD_CALL_ENTRY:
	case RECORD_URING_SUBMIT:
		return entry->abi < ABI_COUNT && entry->slot < CALL_SLOTS;
	case RECORD_DEFINITION:
		return ((const struct definition_record *)record)->size <=
		       record->size - sizeof(struct definition_record);
	case RECORD_FAULT:
		return ((const struct fault_record *)record)->region < REGION_COUNT;
	default:
		return true;
	}
}

const struct piece *event_piece(const struct event *event, enum piece_kind kind)
{
	const struct record *record = event->record;

	if (!record || record->size == fixed_sizes[record->kind])
		return NULL;

	struct pieces pieces = pieces_of(record, fixed_sizes[record->kind]);

	return pieces_first_of_kind(&pieces, kind);
}

void add_definition(struct buffer *batch, enum definition_kind kind, u32 id, const void *bytes,
		    size_t size)
{
	struct definition_record record = {
		{ sizeof(record) + RECORD_ALIGN(size), RECORD_DEFINITION, kind }, id, size
	};

	buffer_add(batch, &record, sizeof(record));
	buffer_add(batch, bytes, size);
	buffer_repeat(batch, 0, RECORD_ALIGN(size) - size);
}
