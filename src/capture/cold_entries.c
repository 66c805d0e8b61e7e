#include "capture/cold_entries.h"

#include <unistd.h>

#include "base/scoped.h"
#include "capture/process/fetch.h"
#include "capture/records.h"
#include "event/pieces.h"

#define MADE_UP_ADDRESS 4096
#define PAUSE_US 100
#define PAUSES_FOR_EXIT 100
#define PAUSES_FOR_EXEC 5000
#define PAUSES_FOR_PAGE 1000
#define PAGE_PAUSE_US 1000

struct completion {
	struct pieces original;
	struct pieces outputs; /* what the call may have overwritten since its entry */
	struct buffer *batch;
};

static void add_piece(struct completion *completion, struct piece piece, const void *bytes)
{
	const struct piece *old = pieces_find(&completion->original, piece.kind, piece.key);

	if ((old && !old->hit_unreadable) ||
	    (piece.kind == PIECE_MEMORY &&
	     pieces_find(&completion->outputs, piece.kind, piece.key)))
		return;
	buffer_add(completion->batch, &piece, sizeof(piece));
	buffer_add(completion->batch, bytes, piece.size);
	buffer_repeat(completion->batch, 0, RECORD_ALIGN(piece.size) - piece.size);
}

static void add_memory_of(struct completion *completion, const struct record *entry)
{
	struct pieces pieces = pieces_of(entry, sizeof(struct entry_record));

	for (const struct piece *piece = NULL; (piece = pieces_next(&pieces, piece));) {
		if (piece->kind == PIECE_MEMORY)
			add_piece(completion, *piece, piece_bytes(piece));
	}
}

static const struct record *await_next(const struct merger *merger, const struct record *record,
				       int pauses)
{
	const struct record *next;

	while (!(next = merger_look_ahead(merger, record)) && pauses-- &&
	       !merger_is_crowded(merger))
		usleep(PAUSE_US);
	return next;
}

/* Returns false where the captured part of the list ends. */
static bool list_element(struct completion *completion, u64 list, u32 index, u32 size, u64 *element)
{
	struct byte_range range =
		pieces_memory(&completion->original, list + (u64)index * size, size);

	*element = 0;
	memcpy(element, range.bytes, range.size);
	return range.size == size;
}

/* The kernel's copy of the strings, one after the other. */
struct strings {
	const char *start;
	const char *next;
	const char *end;
};

static u32 skip_string(struct strings *strings)
{
	u32 size = strings->next < strings->end
			   ? strnlen(strings->next, strings->end - strings->next - 1) + 1
			   : 0;

	strings->next += size;
	return size;
}

/* Gives `count` elements of a list, from `first` on, the next strings, and ends the list. */
static void add_strings(struct completion *completion, u64 list, u32 size, u32 first, u32 count,
			struct strings *strings)
{
	for (u32 i = first; list && i <= first + count; i++) {
		const char *string = strings->next;
		u32 length = i < first + count ? skip_string(strings) : 0;
		u64 address;

		/* Where the list itself was cold, its strings get addresses of their own. */
		if (!list_element(completion, list, i, size, &address)) {
			address = length ? MADE_UP_ADDRESS + (string - strings->start) : 0;
			add_piece(completion, (struct piece){ list + (u64)i * size, size },
				  &address);
		}
		if (address && length)
			add_piece(completion, (struct piece){ address, length }, string);
	}
}

static void add_exec_strings(struct completion *completion, const struct entry_record *entry,
			     bool has_directory, const struct exec_record *exec)
{
	struct pieces pieces = pieces_of(&exec->task.head, sizeof(*exec));
	const struct piece *name = pieces_next(&pieces, NULL);
	const struct piece *block = name ? pieces_next(&pieces, name) : NULL;
	const u64 *args = entry->args + has_directory;
	u32 size = abi_is_32_bit(entry->abi) ? sizeof(u32) : sizeof(u64);

	if (!block)
		return;
	if (name->size)
		add_piece(completion, (struct piece){ args[0], name->size }, piece_bytes(name));

	const char *bytes = piece_bytes(block);
	struct strings strings = { bytes, bytes, bytes + block->size };
	u32 count = 0;
	u64 element;
	bool ends;

	if (!block->size)
		return;
	while ((ends = list_element(completion, args[1], count, size, &element)) && element)
		count++;

	/*
	 * An interpreter's words replace argv[0], and the others keep their distance from the end.
	 * The kernel also gives an empty list an empty argv[0].
	 */
	bool altered = exec->interpreted || (exec->arg_count == 1 && !*bytes && !count);
	u32 kept = !altered				       ? exec->arg_count
		   : ends && count && count <= exec->arg_count ? count - 1
							       : 0;

	for (u32 i = kept; i < exec->arg_count; i++)
		skip_string(&strings);
	if (kept)
		add_strings(completion, args[1], size, altered, kept, &strings);
	add_strings(completion, args[2], size, 0, exec->env_count, &strings);
}

static void add_missing_pieces(struct completion *completion, const struct merger *merger,
			       const struct fetch_program *program,
			       const struct entry_record *entry)
{
	u32 actions = program->calls[entry->abi][entry->slot].actions;

	/* In execve the process cannot be read: its memory may be the new program's already. */
	const struct record *next =
		await_next(merger, &entry->task.head, actions & CALL_EXECS ? PAUSES_FOR_EXEC : 0);

	if (!next && !(actions & CALL_EXECS)) {
		SCOPED_BUFFER struct buffer record = { 0 };

		/* What this finds holds only if the thread is still in the call afterwards. */
		for (int pauses = PAUSES_FOR_PAGE;; record.size = 0) {
			bool is_whole = process_fetch_entry(program, entry, &record);

			next = merger_look_ahead(merger, &entry->task.head);
			if (is_whole || next || !pauses-- || merger_is_crowded(merger))
				break;
			usleep(PAGE_PAUSE_US);
		}
		if (!next)
			add_memory_of(completion, (const struct record *)record.bytes);
	}
	if (next && next->kind == RECORD_EXEC) {
		add_exec_strings(completion, entry, actions & CALL_EXECS_AT,
				 (const struct exec_record *)next);
	} else if (next && next->kind == RECORD_CALL_ENTRY && next->flags & ENTRY_REREAD) {
		const struct record *exit = await_next(merger, next, PAUSES_FOR_EXIT);

		if (exit && exit->kind == RECORD_CALL_EXIT)
			completion->outputs = pieces_of(exit, sizeof(struct return_record));
		add_memory_of(completion, next);
	}
}

void complete_cold_entry(const struct merger *merger, const struct fetch_program *program,
			 const struct entry_record *entry, struct buffer *batch)
{
	struct completion completion = { pieces_of(&entry->task.head, sizeof(*entry)),
					 .batch = batch };
	size_t start = batch->size;

	buffer_add(batch, entry, entry->task.head.size);
	add_missing_pieces(&completion, merger, program, entry);
	end_record(batch, start);
}
