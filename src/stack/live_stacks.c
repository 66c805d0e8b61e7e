#include "stack/live_stacks.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/time_units.h"
#include "event/pieces.h"
#include "event/records.h"
#include "stack/frame_hints.h"
#include "stack/live_objects.h"

#define SCAN_PERIOD (100 * NS_PER_MS)

/* For which a process that has ended may still have events with its own code in them. */
#define EXIT_TIME (5 * NS_PER_MS)

struct live_stacks {
	struct live_stacks_options options;
	struct backtraces backtraces;
	struct frame_hints hints;
	struct processes processes;
	struct live_objects objects;
	u32 command; /* while it still runs spoor's own code; else 0 */
	s64 realtime_offset;
	u64 time; /* of the latest record */

	/* Mappings come ahead of the other records, and wait here for their time. */
	struct buffer early;
	size_t early_start;

	struct buffer refined;
	struct buffer chunks;
	struct buffer hidden;
};

struct live_stacks *live_stacks_new(const struct live_stacks_options *options)
{
	struct live_stacks *stacks = allocate(1, sizeof(*stacks));

	stacks->options = *options;
	stacks->hints.give = options->give_hint;
	stacks->hints.context = options->context;
	stacks->backtraces.frame_limit = options->frame_limit;
	stacks->backtraces.frames.options =
		(struct frame_options){ options->inlined, options->lines, .warn = options->warn };
	return stacks;
}

void live_stacks_free(struct live_stacks *stacks)
{
	processes_free(&stacks->processes);
	backtraces_free(&stacks->backtraces);
	live_objects_free(&stacks->objects);
	buffer_free(&stacks->early);
	buffer_free(&stacks->refined);
	buffer_free(&stacks->chunks);
	buffer_free(&stacks->hidden);
	free(stacks);
}

void live_stacks_hide_until_exec(struct live_stacks *stacks, u32 pid)
{
	stacks->command = pid;
}

static void note_origin(struct live_stacks *stacks, u32 pid, u32 owner, u64 start)
{
	s64 unix_time = (s64)(start + stacks->realtime_offset);

	processes_get(&stacks->processes, pid)->jit_writer =
		(struct jit_writer){ unix_time, unix_time, owner };
}

static void take_fork(struct live_stacks *stacks, const struct fork_record *fork)
{
	const struct record *head = &fork->task.head;

	processes_fork(&stacks->processes, fork->parent_pid, head->pid);
	if (head->pid != fork->parent_pid)
		note_origin(stacks, head->pid,
			    processes_get(&stacks->processes, fork->parent_pid)->jit_writer.owner,
			    head->time);
}

static void take_exit(struct live_stacks *stacks, const struct record *exit)
{
	processes_end(&stacks->processes, exit->pid);
	processes_get(&stacks->processes, exit->pid)->ended_at = exit->time;
}

/* A program that puts a copy in place of its text, as for huge pages, keeps the names in it. */
static bool is_moved_text(struct process *process, const struct mapping_record *mapping)
{
	const struct code_mapping *former =
		process_mapping_at(process, mapping->start)
			?: process_mapping_at(process, mapping->end - 1);

	return former && is_neighbour_of(former->object, mapping);
}

static void apply_mapping(struct live_stacks *stacks, const struct mapping_record *mapping)
{
	const struct record *head = &mapping->head;

	if (head->flags & MAPPING_NEW_IMAGE)
		processes_remove(&stacks->processes, head->pid);

	struct process *process = processes_get(&stacks->processes, head->pid);

	if (mapping->process_start)
		note_origin(stacks, head->pid, mapping->owner, mapping->process_start);
	if (head->flags & (MAPPING_NEW_IMAGE | MAPPING_MISSED))
		process->complete = !(head->flags & MAPPING_MISSED);
	if (head->flags & MAPPING_GONE)
		process_unmap(process, mapping->start, mapping->end);
	else if (mapping->start < mapping->end && !is_moved_text(process, mapping))
		process_map(process, mapping->start, mapping->end, mapping->offset,
			    live_object_of(&stacks->objects, mapping));
	if (mapping->fd >= 0)
		stacks->options.release(stacks->options.context, mapping->fd);
}

/* Returns the offset of the first that is later. */
static size_t apply_mappings(struct live_stacks *stacks, const struct buffer *records,
			     size_t offset, u64 time)
{
	while (offset < records->size) {
		const struct mapping_record *mapping =
			(const struct mapping_record *)(records->bytes + offset);

		if (mapping->head.time > time)
			break;
		apply_mapping(stacks, mapping);
		offset += mapping->head.size;
	}
	return offset;
}

static bool has_since_called_exec(const struct live_stacks *stacks, u32 pid)
{
	for (size_t offset = stacks->early_start; offset < stacks->early.size;) {
		const struct record *head = (const struct record *)(stacks->early.bytes + offset);

		if (head->pid == pid && head->flags & MAPPING_NEW_IMAGE)
			return true;
		offset += head->size;
	}
	return false;
}

/* /proc is the last resort: by now the process may have changed, or gone. */
static bool scan(struct live_stacks *stacks, u32 pid, u64 start, u64 end)
{
	struct buffer records = { 0 };

	if (has_since_called_exec(stacks, pid))
		return false;
	stacks->options.scan(stacks->options.context, pid, start, end, &records);

	bool found = apply_mappings(stacks, &records, 0, UINT64_MAX);

	buffer_free(&records);
	return found;
}

static u32 add_backtrace(struct live_stacks *stacks, const struct raw_stack *raw,
			 const struct record *record)
{
	struct backtraces *backtraces = &stacks->backtraces;
	struct process *process = processes_get(&stacks->processes, record->pid);

	if (!process->complete && raw->registers && record->pid) {
		scan(stacks, record->pid, 0, UINT64_MAX);
		process->complete = true;
	}

	backtraces->frames.unix_time = (s64)record->time + stacks->realtime_offset;

	u32 id = backtraces_add(backtraces, process, raw, &stacks->refined);

	/* mremap() may have moved code, or a thread that is not watched may have mapped it. */
	while (backtraces->unmapped && record->time - process->missed_at > SCAN_PERIOD) {
		if (scan(stacks, record->pid, backtraces->unmapped, backtraces->unmapped + 1))
			id = backtraces_add(backtraces, process, raw, &stacks->refined);
		else
			process->missed_at = record->time;
	}
	return id;
}

/* Returns false if the piece is not one of a stack. */
static bool take_piece(struct live_stacks *stacks, const struct piece *piece, struct raw_stack *raw,
		       struct user_registers *place)
{
	const u64 *words = piece_bytes(piece);

	switch (piece->kind) {
	case PIECE_KERNEL_CHAIN:
		raw->kernel_chain = words;
		raw->kernel_count = piece->size / sizeof(u64);
		raw->kernel_chain_is_full = raw->kernel_count >= stacks->options.kernel_frame_limit;
		return true;
	case PIECE_USER_CHAIN:
		raw->user_chain = words;
		raw->user_count = piece->size / sizeof(u64);
		return true;
	case PIECE_REGISTERS:
		raw->registers = piece->size ? piece_bytes(piece) : NULL;
		raw->crowded = piece->key & COPY_CROWDED;
		return true;
	case PIECE_STACK_MEMORY:
		buffer_add(&stacks->chunks,
			   &((struct stack_chunk){ piece->key, piece->size, piece_bytes(piece) }),
			   sizeof(struct stack_chunk));
		return true;
	case PIECE_HIDDEN_RETURN:
		buffer_add(&stacks->hidden, &((struct hidden_return){ piece->key, *words }),
			   sizeof(struct hidden_return));
		return true;
	case PIECE_PLACE:
		*place = (struct user_registers){ .ip = piece->key };
		*raw = (s64)piece->key < 0 ? (struct raw_stack){ &piece->key, 1 }
					   : (struct raw_stack){ .registers = place };
		raw->place_only = true;
		return true;
	default:
		return false;
	}
}

static bool is_stack_piece(const struct piece *piece)
{
	return piece->kind >= PIECE_PRIVATE && piece->kind < PIECE_STACK_KINDS_END;
}

/* Returns false if the record has no pieces of a stack. `*id` stays 0 if there are no frames to
 * show. */
static bool stack_among(struct live_stacks *stacks, const struct pieces *pieces,
			const struct record *record, u64 *id)
{
	struct raw_stack raw = { 0 };
	struct user_registers place;
	bool found = false;

	stacks->chunks.size = stacks->hidden.size = 0;
	for (const struct piece *piece = NULL; (piece = pieces_next(pieces, piece));)
		found |= take_piece(stacks, piece, &raw, &place);
	if (!found)
		return false;
	if (stacks->command && record->pid == stacks->command) {
		raw.registers = NULL;
		raw.crowded = false;
		if (!raw.kernel_count)
			return true;
	}
	raw.chunks = (const struct stack_chunk *)stacks->chunks.bytes;
	raw.chunk_count = stacks->chunks.size / sizeof(*raw.chunks);
	raw.hidden = (const struct hidden_return *)stacks->hidden.bytes;
	raw.hidden_count = stacks->hidden.size / sizeof(*raw.hidden);
	*id = add_backtrace(stacks, &raw, record);
	if (raw.registers && !raw.user_chain)
		frame_hints_consider(&stacks->hints, &stacks->backtraces, &raw, *id, record->time);
	return true;
}

static void refine_record(struct live_stacks *stacks, const struct record *record)
{
	struct buffer *refined = &stacks->refined;
	size_t fixed_size = record_fixed_size(record->kind);
	struct pieces pieces = pieces_of(record, fixed_size);
	struct piece stack = { .kind = PIECE_STACK };

	if (!fixed_size || !stack_among(stacks, &pieces, record, &stack.key))
		return buffer_add(refined, record, record->size);

	size_t start = refined->size;

	buffer_add(refined, record, fixed_size);
	for (const struct piece *piece = NULL; (piece = pieces_next(&pieces, piece));) {
		if (!is_stack_piece(piece))
			buffer_add(refined, piece, sizeof(*piece) + RECORD_ALIGN(piece->size));
	}
	if (stack.key)
		buffer_add(refined, &stack, sizeof(stack));
	((struct record *)(refined->bytes + start))->size = refined->size - start;
}

static void take_record(struct live_stacks *stacks, const struct record *record)
{
	if (record->kind == RECORD_MAPPING)
		return buffer_add(&stacks->early, record, record->size);
	if (record->kind == RECORD_DEFINITION)
		return buffer_add(&stacks->refined, record, record->size);
	stacks->early_start =
		apply_mappings(stacks, &stacks->early, stacks->early_start, record->time);
	refine_record(stacks, record);
	if (record->kind == RECORD_FORK)
		take_fork(stacks, (const struct fork_record *)record);
	else if (record->kind == RECORD_EXIT && record->flags & EXIT_LAST)
		take_exit(stacks, record);
	if (record->pid == stacks->command &&
	    (record->kind == RECORD_EXEC || record->kind == RECORD_FORK))
		stacks->command = 0;
	stacks->time = record->time;
}

/* An empty batch follows a pause, after which no older record will come. */
static void release_unused_files(struct live_stacks *stacks, bool is_quiet)
{
	processes_forget_ended(&stacks->processes,
			       is_quiet ? UINT64_MAX : stacks->time - EXIT_TIME);
	live_objects_sweep(&stacks->objects);
}

void live_stacks_refine(struct live_stacks *stacks, struct buffer *batch)
{
	struct buffer *early = &stacks->early, raw = *batch;

	stacks->backtraces.frames.round++;
	stacks->realtime_offset = stacks->options.realtime_offset();
	stacks->refined.size = 0;
	for (size_t offset = 0; offset < raw.size;) {
		const struct record *record = (const struct record *)(raw.bytes + offset);

		take_record(stacks, record);
		offset += record->size;
	}
	release_unused_files(stacks, !raw.size);
	if (stacks->early_start) {
		early->size -= stacks->early_start;
		memmove(early->bytes, early->bytes + stacks->early_start, early->size);
		stacks->early_start = 0;
	}
	*batch = stacks->refined;
	stacks->refined = raw;
}
