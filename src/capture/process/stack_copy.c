#include "capture/process/stack_copy.h"

#include <stddef.h>
#include <sys/param.h>
#include <unistd.h>

#include "capture/process/proc.h"

/* The main stack lies above all other memory, and reading ends at its top. */
static u64 size_to_copy(const struct stack_settings *settings, u64 pointer, u64 control_block)
{
	if (control_block - pointer < THREAD_STACK_REACH)
		return MIN(control_block - pointer, settings->copy_limit);
	return pointer > control_block ? settings->copy_limit : settings->blind_copy_limit;
}

/* Returns the offset of the piece. */
static size_t add_memory(pid_t tid, u64 pointer, u64 size, struct buffer *records)
{
	struct piece piece = { (pointer - RED_ZONE) & ~7ULL, .kind = PIECE_STACK_MEMORY };
	char *room = buffer_reserve(records, sizeof(piece) + RED_ZONE + size);
	ssize_t got = process_read_some(tid, room + sizeof(piece), RED_ZONE + size, piece.key);
	size_t start = records->size;

	if (got < 0) {
		piece.key = roundup(piece.key, getpagesize());
		got = process_read_some(tid, room + sizeof(piece), size, piece.key);
	}
	piece.size = MAX(got, 0) & ~7;
	memcpy(room, &piece, sizeof(piece));
	records->size += piece.size ? sizeof(piece) + piece.size : 0;
	return start;
}

/* Returns 0 unless the copy has the frame of a signal that came on another stack. */
static u64 interrupted_elsewhere(const struct piece *copy)
{
	const u8 *bytes = piece_bytes(copy);
	u64 end = copy->key + copy->size, pointer;

	for (u64 state = roundup(copy->key + SAVED_STACK_POINTER_DEPTH, FPU_STATE_ALIGNMENT);
	     state < end; state += FPU_STATE_ALIGNMENT) {
		const u8 *place = bytes + (state - copy->key);

		if (memcmp(place - FPU_STATE_MARK_DEPTH, &(u64){ FPU_STATE_MARK(state) },
			   sizeof(state)) != 0)
			continue;
		memcpy(&pointer, place - SAVED_STACK_POINTER_DEPTH, sizeof(pointer));
		if (pointer < copy->key || pointer >= end)
			return pointer;
	}
	return 0;
}

void add_stack_copy(const struct stack_settings *settings, pid_t tid,
		    const struct thread_registers *registers, struct buffer *records)
{
	u64 pointer = registers->all.sp, control_block = registers->thread_pointer;

	buffer_add(records, &((struct piece){ 0, CAPTURED_REGISTERS_SIZE, PIECE_REGISTERS }),
		   sizeof(struct piece));
	buffer_add(records, &registers->all, CAPTURED_REGISTERS_SIZE);

	size_t copy =
		add_memory(tid, pointer, size_to_copy(settings, pointer, control_block), records);
	u64 other = interrupted_elsewhere((const struct piece *)(records->bytes + copy));

	if (other)
		add_memory(tid, other, size_to_copy(settings, other, control_block), records);
}
