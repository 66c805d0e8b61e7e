#include "capture/marks/mark_buffers.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/marks/mark_claim.h"
#include "capture/marks/mark_lane.h"
#include "capture/marks/mark_modules.h"
#include "capture/process/proc.h"
#include "capture/records.h"

#define THREAD_CHECK_PERIOD (100 * NS_PER_MS)
#define PROGRAM_CHECK_PERIOD NS_PER_SECOND
#define CHECKS_PER_SWEEP 256
#define BUSY_CHUNKS 2
#define PROGRAM_WAIT (40 * NS_PER_MS) /* somewhat less than it waits for a claim */

struct writer_thread {
	struct mark_thread thread;
	u32 number;
	struct mark_lane *lane; /* in version 1 */
	u64 check_due;
	u64 ended; /* a time by which it had, or 0 */
};

struct program {
	struct mark_lanes all;
	u32 pid;
	u64 address;
	u64 proof_address; /* while the buffer is in use, the process has `proof` there */
	u64 proof;
	struct mark_lane *lanes[SPOOR_LANE_COUNT]; /* except in version 1 */
	struct writer_thread **threads;
	size_t thread_count;
	u32 first_allowance; /* of this advance */
	u32 losses_reported;
	u64 check_due;
	u64 ended;
};

struct mark_buffers {
	struct mark_state *state;
	u64 limit;
	struct program **programs;
	size_t count;
	struct mark_sites sites;
	u64 watermark;
	u64 stopped; /* when, or 0 */

	struct feed notices; /* records that belong to no lane */
	struct buffer noticed;
	struct error trouble;
	bool has_trouble; /* two threads may find some at once */
	bool trouble_is_written;
};

void mark_buffers_warn(struct mark_buffers *buffers, pid_t pid, const char *why)
{
	if (__atomic_exchange_n(&buffers->has_trouble, true, __ATOMIC_RELAXED))
		return;
	error_set(&buffers->trouble, "marks of process %d are missing: %s", pid, why);
	__atomic_store_n(&buffers->trouble_is_written, true, __ATOMIC_RELEASE);
}

static void check_program(struct mark_buffers *buffers, const struct program *program)
{
	if (program->all.has_overflowed)
		mark_buffers_warn(
			buffers, (pid_t)program->pid,
			"it was built with an older spoor/trace.h, which drops them if its buffer is full; rebuild it with the current one");
	if (program->all.memory->damaged)
		mark_buffers_warn(buffers, (pid_t)program->pid,
				  "it overwrote their buffer; look for a stray pointer in it");
}

bool mark_buffers_check(struct mark_buffers *buffers, struct error *error)
{
	for (size_t i = 0; i < buffers->count; i++)
		check_program(buffers, buffers->programs[i]);
	return !__atomic_load_n(&buffers->trouble_is_written, __ATOMIC_ACQUIRE) ||
	       FAIL(error, "%s", buffers->trouble.message);
}

/* Whose they were is not known. */
static void notice_loss(struct mark_buffers *buffers, u32 count)
{
	add_loss_record(&buffers->noticed,
			(struct loss_record){ { { .flags = LOSS_ONLY_MARKS } }, count }, 0);
}

static bool take_notices(struct feed *feed, u64 until, struct buffer *batch, size_t size)
{
	struct buffer *noticed = &container_of(feed, struct mark_buffers, notices)->noticed;

	set_record_times(noticed, 0, feed->time);
	buffer_add(batch, noticed->bytes, noticed->size);
	noticed->size = 0;
	return false;
}

static void offer_lane(struct mark_buffers *buffers, struct mark_lane *lane, struct merger *merger)
{
	if (mark_lane_advance(lane, buffers->watermark, merger_watermark(merger)))
		merger_add_feed(merger, &lane->feed);
}

static void offer_v1_program(struct mark_buffers *buffers, struct program *program,
			     struct merger *merger)
{
	u32 lost = READ_SHARED(program->all.memory->v1->lost);

	if (lost != program->losses_reported) {
		notice_loss(buffers, lost - program->losses_reported);
		program->all.has_overflowed = true;
	}
	program->losses_reported = lost;
	for (size_t i = 0; i < program->thread_count; i++)
		offer_lane(buffers, program->threads[i]->lane, merger);
}

static void offer_program(struct mark_buffers *buffers, struct program *program,
			  struct merger *merger)
{
	struct mark_memory *memory = program->all.memory;

	if (memory->damaged)
		return;
	if (program->all.unknown_marks) {
		notice_loss(buffers, program->all.unknown_marks);
		mark_buffers_warn(buffers, (pid_t)program->pid,
				  "another process that shares its memory made them");
		program->all.unknown_marks = 0;
	}
	program->first_allowance =
		memory->chunk_count + 2 * MAX(program->thread_count, SPOOR_LANE_COUNT);
	program->all.chunk_allowance = program->first_allowance;
	if (memory->is_v1)
		return offer_v1_program(buffers, program, merger);
	__atomic_store_n(&memory->shared->chunks_begun, 0, __ATOMIC_RELAXED);
	for (size_t i = 0; i < SPOOR_LANE_COUNT; i++)
		offer_lane(buffers, program->lanes[i], merger);
}

void mark_buffers_offer(struct mark_buffers *buffers, struct merger *merger)
{
	struct record end = { sizeof(end), RECORD_MARKS_END };

	for (size_t i = 0; i < buffers->count; i++)
		offer_program(buffers, buffers->programs[i], merger);
	if (buffers->stopped && buffers->stopped <= merger_watermark(merger) &&
	    buffers->state->has_calls)
		buffer_add(&buffers->noticed, &end, sizeof(end));
	buffers->notices.time = buffers->watermark = merger_watermark(merger);
	if (buffers->noticed.size)
		merger_add_feed(merger, &buffers->notices);
}

struct mark_buffers *mark_buffers_new(struct mark_state *state, u64 limit)
{
	struct mark_buffers *buffers = allocate(1, sizeof(*buffers));

	buffers->notices.take = take_notices;
	buffers->state = state;
	state->needs_descriptor = mark_memory_needs_descriptor();
	buffers->limit = limit;
	return buffers;
}

static void free_thread(struct program *program, struct writer_thread *thread)
{
	hash_map_remove(&program->all.threads, thread->number);
	if (thread->lane)
		mark_lane_free(thread->lane);
	buffer_free(&thread->thread.renames);
	free(thread);
}

static void free_program(struct mark_buffers *buffers, struct program *program)
{
	check_program(buffers, program);
	mark_memory_leave(program->all.memory);
	for (size_t i = 0; i < program->thread_count; i++)
		free_thread(program, program->threads[i]);
	for (size_t i = 0; i < SPOOR_LANE_COUNT && program->lanes[i]; i++)
		mark_lane_free(program->lanes[i]);
	mark_memory_free(program->all.memory);
	hash_map_free(&program->all.threads);
	free(program->threads);
	free(program);
}

void mark_buffers_release(struct mark_buffers *buffers)
{
	while (buffers->count)
		free_program(buffers, buffers->programs[--buffers->count]);
}

void mark_buffers_free(struct mark_buffers *buffers)
{
	if (!buffers)
		return;
	mark_buffers_release(buffers);
	mark_sites_free(&buffers->sites);
	buffer_free(&buffers->noticed);
	free(buffers->programs);
	free(buffers);
}

static struct program *find_program(const struct mark_buffers *buffers,
				    const struct mark_request *request)
{
	for (size_t i = buffers->count; i-- > 0;) {
		struct program *program = buffers->programs[i];

		if (program->pid == request->task.head.pid && program->address == request->address)
			return program;
	}
	return NULL;
}

static void explain_refusal(struct mark_buffers *buffers, const struct mark_request *request,
			    int code)
{
	/* The process is gone. If it has made marks, it has said so with V1_GO_ON. */
	if (code == ENOENT || code == ESRCH)
		return;
	/* Or else each new process would wait in vain. */
	buffers->state->refuses |= code != EINVAL && code != EACCES;
	/* A later version does without, and may have closed its descriptor by now. */
	if (request->version > 1 && (code != EINVAL || (int)request->descriptor >= 0))
		return;

	SCOPED_MEMORY char *why =
		format_string("cannot map their buffer: %s; %s", strerror(code),
			      code == EPERM || code == EACCES ? "run spoor as root (sudo)"
			      : code == EINVAL ? "it is not the one that spoor/trace.h makes"
					       : "raise spoor's limits (ulimit)");

	mark_buffers_warn(buffers, (pid_t)request->task.head.pid, why);
}

static struct mark_lane *new_lane(struct program *program, u32 index, u64 time)
{
	struct mark_lane *lane = allocate(1, sizeof(*lane));

	*lane = (struct mark_lane){ { time }, &program->all, index, index };
	return lane;
}

static void add_program(struct mark_buffers *buffers, const struct mark_request *request,
			struct mark_memory *memory)
{
	const struct record *head = &request->task.head;
	struct program *program = allocate(1, sizeof(*program));
	struct program *former = find_program(buffers, request);

	*program = (struct program){ { memory, &buffers->sites,
				       .clock_offset = clock_offset_of((pid_t)head->tid) },
				     head->pid,
				     request->address,
				     .check_due = head->time + PROGRAM_CHECK_PERIOD };
	if (memory->is_v1) {
		program->proof_address =
			READ_SHARED(memory->v1->module) + offsetof(struct spoor_module, buffer);
		program->proof = request->address;
	} else {
		program->proof_address = request->address + offsetof(struct spoor_buffer, claimed);
		program->proof = READ_SHARED(memory->shared->claimed);
		for (u32 i = 0; i < SPOOR_LANE_COUNT; i++)
			program->lanes[i] = new_lane(program, i, head->time);
	}
	if (buffers->stopped)
		mark_memory_leave(memory);
	if (former && !former->ended)
		former->ended = head->time;
	APPEND(buffers->programs, buffers->count, program);
}

/* Returns the address of one that the process has open, or 0. */
static u64 find_session(const struct mark_buffers *buffers, u32 pid)
{
	for (size_t i = buffers->count; i-- > 0;) {
		const struct program *program = buffers->programs[i];

		if (program->pid == pid && !program->ended && !program->all.memory->is_v1 &&
		    process_has_bytes((pid_t)pid, program->proof_address, program->proof, false))
			return READ_SHARED(program->all.memory->shared->session);
	}
	return 0;
}

/* Returns false if the program is not to use it. */
static bool claim(struct mark_buffers *buffers, const struct mark_request *request,
		  struct mark_memory *memory)
{
	u32 pid = request->task.head.pid;
	enum marks_found found = memory->is_v1
					 ? mark_claim_v1(memory, request, buffers->limit)
					 : mark_claim(memory, request, find_session(buffers, pid));

	if (found > MARKS_ENABLED)
		mark_buffers_warn(buffers, (pid_t)pid, marks_advice(found));
	return found == MARKS_ENABLED;
}

/* For a program that has gone on without a buffer. */
static void enable_again(const struct mark_buffers *buffers, const struct mark_request *request)
{
	if (!buffers->stopped)
		enable_module((pid_t)request->task.head.tid, request->number);
}

static void open_program(struct mark_buffers *buffers, const struct mark_request *request)
{
	struct mark_memory *memory = mark_memory_map(request);

	if (!memory)
		explain_refusal(buffers, request, errno);
	else if (claim(buffers, request, memory))
		return add_program(buffers, request, memory);
	else
		mark_memory_free(memory);
	if (request->version > 1 && clock_now() - request->task.head.time > PROGRAM_WAIT)
		enable_again(buffers, request);
}

static void join(struct mark_buffers *buffers, const struct mark_request *request)
{
	struct program *program = find_program(buffers, request);
	u32 number = request->number;
	u64 time = request->task.head.time;

	if (!program || hash_map_find(&program->all.threads, number) ||
	    (program->all.memory->is_v1 && number >= V1_LANE_LIMIT))
		return;

	struct writer_thread *thread = allocate(1, sizeof(*thread));

	*thread =
		(struct writer_thread){ { request->task }, number, .check_due = time + NS_PER_MS };
	if (program->all.memory->is_v1)
		thread->lane = new_lane(program, number, time);
	hash_map_put(&program->all.threads, number, &thread->thread);
	APPEND(program->threads, program->thread_count, thread);
}

static void rename_thread(struct mark_buffers *buffers, const struct task_record *task)
{
	for (size_t i = 0; i < buffers->count; i++) {
		const struct program *program = buffers->programs[i];

		for (size_t j = 0; program->pid == task->head.pid && j < program->thread_count;
		     j++) {
			if (program->threads[j]->thread.task.head.tid == task->head.tid)
				buffer_add(&program->threads[j]->thread.renames, task,
					   sizeof(*task));
		}
	}
}

void mark_buffers_answer(struct mark_buffers *buffers, const struct mark_request *request)
{
	pid_t pid = (pid_t)request->task.head.pid;

	switch (request->what) {
	case SPOOR_OPEN:
		return open_program(buffers, request);
	case REQUEST_OPEN_LATER:
		return enable_again(buffers, request);
	case SPOOR_JOIN:
		return join(buffers, request);
	case REQUEST_RENAME:
		return rename_thread(buffers, &request->task);
	case V1_GO_ON:
		if (!find_program(buffers, request))
			mark_buffers_warn(buffers, pid,
					  "it could not wait while spoor was stopped or starved");
		return;
	case V1_GIVE_UP:
		return mark_buffers_warn(buffers, pid,
					 "it cannot make their buffer; raise its limits (ulimit)");
	case REQUEST_OTHER_VERSION:
		return mark_buffers_warn(buffers, pid, marks_advice(MARKS_OF_OTHER_VERSION));
	}
}

/* Only this sees a name that another thread has given. */
static void check_thread(struct writer_thread *writer, u64 now)
{
	struct mark_thread *thread = &writer->thread;
	const struct record *head = &thread->task.head;
	struct task_record renamed = { 0 };
	struct proc_status status;

	writer->check_due = now + THREAD_CHECK_PERIOD;
	if (tgkill((pid_t)head->pid, (pid_t)head->tid, 0) && errno == ESRCH) {
		writer->ended = clock_now();
	} else if (thread->has_marked && proc_status((pid_t)head->tid, &status)) {
		memcpy(renamed.comm, status.comm, COMM_SIZE);
		renamed.head.time = clock_now();
		buffer_add(&thread->renames, &renamed, sizeof(renamed));
		thread->has_marked = false;
	}
}

static bool is_read_to_end(const struct mark_buffers *buffers, u64 ended)
{
	return ended && ended < buffers->watermark;
}

static void sweep_threads(struct mark_buffers *buffers, struct program *program, u64 now,
			  int *checks)
{
	for (size_t i = program->thread_count; i-- > 0;) {
		struct writer_thread *thread = program->threads[i];

		mark_thread_apply_renames(&thread->thread, buffers->watermark);
		if (is_read_to_end(buffers, thread->ended)) {
			free_thread(program, thread);
			program->threads[i] = program->threads[--program->thread_count];
			if (!program->thread_count)
				program->check_due = now;
		} else if (!thread->ended && thread->check_due <= now && --*checks >= 0) {
			check_thread(thread, now);
		}
	}
}

void mark_buffers_sweep(struct mark_buffers *buffers, u64 now)
{
	int checks = CHECKS_PER_SWEEP;
	size_t kept = 0;

	for (size_t i = 0; i < buffers->count; i++) {
		struct program *program = buffers->programs[i];

		if (program->all.memory->damaged || is_read_to_end(buffers, program->ended)) {
			free_program(buffers, program);
			continue;
		}
		buffers->programs[kept++] = program;
		sweep_threads(buffers, program, now, &checks);
		if (program->ended || program->check_due > now || --checks < 0)
			continue;
		program->check_due = now + PROGRAM_CHECK_PERIOD;
		if (!process_has_bytes((pid_t)program->pid, program->proof_address, program->proof,
				       true))
			program->ended = clock_now();
	}
	buffers->count = kept;
}

bool mark_buffers_are_busy(const struct mark_buffers *buffers)
{
	for (size_t i = 0; i < buffers->count; i++) {
		if (buffers->programs[i]->first_allowance -
			    buffers->programs[i]->all.chunk_allowance >=
		    BUSY_CHUNKS)
			return true;
	}
	return false;
}

void mark_buffers_stop(struct mark_buffers *buffers)
{
	buffers->stopped = clock_now();
	for (size_t i = 0; i < buffers->count; i++)
		mark_memory_leave(buffers->programs[i]->all.memory);
}
