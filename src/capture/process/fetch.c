#include "capture/process/fetch.h"

#include <signal.h>
#include <sys/param.h>

#include "capture/process/descriptors.h"
#include "capture/process/proc.h"
#include "capture/process/task_ids.h"

#define PAGE_BYTES 4096
#define TURN_LIMIT (1U << 20)
#define FETCH_OFFSET_LIMIT UINT32_MAX
#define FETCH_PIECE_LIMIT UINT32_MAX

/* The interpreter's primitives take no context, as the kernel's need none. */
static __thread pid_t target;
static __thread pid_t target_process;
static __thread u64 ready_page;
static __thread bool met_withheld_page;

/* A page's handler may be hung, or be waiting for spoor. */
static int fetch_read(void *to, size_t size, u64 address)
{
	for (u64 page = address / PAGE_BYTES; size && page <= (address + size - 1) / PAGE_BYTES;
	     page++) {
		if (page != ready_page && process_withholds_page(target, page * PAGE_BYTES)) {
			met_withheld_page = true;
			return -1;
		}
		ready_page = page;
	}
	return process_read(target, to, size, address) ? 0 : -1;
}

/* A page at a time, as most strings are far shorter than their limit. */
static long fetch_read_string(void *to, size_t size, u64 address)
{
	for (size_t done = 0; done < size;) {
		size_t part = MIN(size - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
		char *next = (char *)to + done;

		if (fetch_read(next, part, address + done))
			return -1;

		const char *nul = memchr(next, 0, part);

		if (nul)
			return nul + 1 - (char *)to;
		done += part;
	}
	return (long)size;
}

static bool fetch_descriptor(struct fetch_state *state, u8 *buffer, const struct fetch_step *step);
static void fetch_task(struct fetch_state *state, u8 *buffer, const struct fetch_step *step);

#include "abi/fetch_run.h"

static void fetch_task(struct fetch_state *state, u8 *buffer, const struct fetch_step *step)
{
	struct piece *piece = (struct piece *)(buffer + state->used);
	struct task_id id = { step->constant, (int)FETCH_R(state, step->a) };

	if (state->used + TASK_PIECE_ROOM > state->limit)
		state->out_of_room = true;
	else if (describe_task_id(target, id, step->width, piece))
		fetch_close_piece(state, buffer, piece->size);
}

static bool fetch_descriptor(struct fetch_state *state, u8 *buffer, const struct fetch_step *step)
{
	int fd = (int)FETCH_R(state, step->a);
	struct task_id owner = { step->constant, (int)FETCH_R(state, step->b) };
	u64 key = descriptor_key(owner, fd);
	bool detail = step->width == DESCRIBE_DETAIL;
	struct described_file file;

	FETCH_R(state, step->to) = 0;
	if (owner.role == ID_CALLER
		    ? !describe_descriptor(target_process, target, fd, detail, &file)
		    : !describe_foreign_descriptor(target, owner, fd, detail, &file))
		return true;
	if (state->used + 2 * sizeof(file) > state->limit) {
		state->out_of_room = true;
		return true;
	}
	FETCH_R(state, step->to) = file.info.family << 16 | file.info.protocol;

	struct piece *piece = (struct piece *)(buffer + state->used);

	if (file.has_detail) {
		*piece =
			(struct piece){ key, sizeof(file.detail), .kind = PIECE_DESCRIPTOR_DETAIL };
		memcpy(piece + 1, &file.detail, sizeof(file.detail));
		fetch_close_piece(state, buffer, piece->size);
		piece = (struct piece *)(buffer + state->used);
	}
	*piece =
		(struct piece){ key, sizeof(file.info) + file.name_size, .kind = PIECE_DESCRIPTOR };
	memcpy(mempcpy(piece + 1, &file.info, sizeof(file.info)), file.name, file.name_size);
	fetch_close_piece(state, buffer, piece->size);
	return true;
}

u32 process_record_limit(const struct fetch_program *program)
{
	return MAX(1U << 20, 4 * program->piece_limit);
}

static void run_plan(const struct fetch_program *program, u32 plan,
		     const struct entry_record *entry, s64 result, const void *fixed,
		     size_t fixed_size, struct buffer *records)
{
	struct fetch_state state = { .r[FETCH_STACK_POINTER] = entry->stack_pointer };
	u32 limit = process_record_limit(program);
	u8 *bytes = (u8 *)buffer_reserve(records, limit + sizeof(u64));

	target = (pid_t)entry->task.head.tid;
	target_process = (pid_t)entry->task.head.pid;
	ready_page = met_withheld_page = 0;
	memcpy(bytes, fixed, fixed_size);
	memcpy(state.r, entry->args, sizeof(entry->args));
	state.r[FETCH_RESULT] = result;
	fetch_begin(&state, plan, fixed_size, limit);
	for (u32 turns = 0; state.step && turns < TURN_LIMIT; turns++)
		fetch_turn(&state, bytes, &program->steps[state.step]);
	((struct record *)bytes)->size = state.used;
	records->size += state.used;
}

bool process_fetch_entry(const struct fetch_program *program, const struct entry_record *entry,
			 struct buffer *records)
{
	run_plan(program, program->calls[entry->abi][entry->slot].entry, entry, 0, entry,
		 sizeof(*entry), records);
	return !met_withheld_page;
}

void process_fetch_exit(const struct fetch_program *program, const struct entry_record *entry,
			const struct return_record *exit, struct buffer *records)
{
	const struct call_plans *plans = &program->calls[entry->abi][entry->slot];

	run_plan(program, return_is_error(exit) ? plans->failure : plans->success, entry,
		 exit->result, exit, sizeof(*exit), records);
}

void process_fetch_signal(const struct fetch_program *program, struct buffer *records, size_t start)
{
	u32 limit = process_record_limit(program);

	buffer_reserve(records, limit);

	struct signal_record *record = (struct signal_record *)(records->bytes + start);
	struct fetch_step file = { .a = 1,
				   .width = program->describes_details ? DESCRIBE_DETAIL
								       : DESCRIBE_PATH };
	siginfo_t info;

	memcpy(&info, record->info, sizeof(record->info));
	target = (pid_t)record->task.head.tid;
	target_process = (pid_t)record->task.head.pid;

	struct fetch_state state = { { info.si_pid, info.si_fd },
				     .used = record->task.head.size,
				     .limit = limit };

	if (program->describes_tasks)
		fetch_task(&state, (u8 *)record, &(struct fetch_step){ .constant = ID_PROCESS });
	if (program->describes_paths && signal_has_descriptor(info.si_signo, info.si_code))
		fetch_descriptor(&state, (u8 *)record, &file);
	record->task.head.size = state.used;
	records->size = start + state.used;
}
