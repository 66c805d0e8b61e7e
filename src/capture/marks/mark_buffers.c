#include "capture/marks/mark_buffers.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/marks/mark_lane.h"
#include "capture/marks/mark_modules.h"
#include "capture/process/proc.h"

#define THREAD_CHECK_PERIOD (100 * NS_PER_MS)
#define PROGRAM_CHECK_PERIOD NS_PER_SECOND
#define CHECKS_PER_SWEEP 256
#define BUSY_CHUNKS 4

struct writer_thread {
	struct mark_lane *lane;
	u64 check_due;

	u64 ended; /* a time by which it had, or 0 */
};

struct program {
	struct mark_memory *memory;
	u32 pid;
	u64 address;
	u64 module;
	s64 clock_offset;
	struct writer_thread *threads;
	size_t thread_count;
	u32 lanes_taken[SPOOR_LANE_LIMIT / 32];
	u32 chunk_allowance;
	u32 first_allowance; /* of this advance */
	u32 losses_reported;
	u64 check_due;
	u64 ended;
};

struct mark_buffers {
	struct feeder feeder;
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

void mark_buffers_complain(struct mark_buffers *buffers, pid_t pid, const char *why)
{
	if (__atomic_exchange_n(&buffers->has_trouble, true, __ATOMIC_RELAXED))
		return;
	error_set(&buffers->trouble, "marks of process %d are missing: %s", pid, why);
	__atomic_store_n(&buffers->trouble_is_written, true, __ATOMIC_RELEASE);
}

static void complain_of_damage(struct mark_buffers *buffers, const struct program *program)
{
	if (program->memory->damaged)
		mark_buffers_complain(buffers, (pid_t)program->pid,
				      "it overwrote their buffer; look for a stray pointer in it");
}

bool mark_buffers_check(struct mark_buffers *buffers, struct error *error)
{
	for (size_t i = 0; i < buffers->count; i++)
		complain_of_damage(buffers, buffers->programs[i]);
	return !__atomic_load_n(&buffers->trouble_is_written, __ATOMIC_ACQUIRE) ||
	       FAIL(error, "%s", buffers->trouble.message);
}

/* Whose they were is not known. */
static void notice_loss(struct mark_buffers *buffers, u32 count)
{
	struct loss_record loss = { .task.head = { sizeof(loss), RECORD_LOSS, LOSS_ONLY_MARKS },
				    .events = count };

	buffer_add(&buffers->noticed, &loss, sizeof(loss));
}

static bool take_notices(struct feed *feed, u64 until, struct buffer *batch, size_t size)
{
	struct buffer *noticed = &container_of(feed, struct mark_buffers, notices)->noticed;

	for (size_t done = 0; done < noticed->size;) {
		struct record *record = (struct record *)(noticed->bytes + done);

		record->time = feed->time;
		done += record->size;
	}
	buffer_add(batch, noticed->bytes, noticed->size);
	noticed->size = 0;
	return false;
}

static void offer_program(struct mark_buffers *buffers, struct program *program,
			  struct merger *merger)
{
	u32 lost = READ_SHARED(program->memory->shared->lost);

	if (program->memory->damaged)
		return;
	if (lost != program->losses_reported)
		notice_loss(buffers, lost - program->losses_reported);
	program->losses_reported = lost;
	program->first_allowance = program->memory->chunk_count + 2 * program->thread_count;
	program->chunk_allowance = program->first_allowance;
	for (size_t i = 0; i < program->thread_count; i++) {
		struct mark_lane *lane = program->threads[i].lane;

		if (mark_lane_advance(lane, buffers->watermark, merger_watermark(merger),
				      &program->chunk_allowance))
			merger_add_feed(merger, &lane->feed);
	}
}

static void offer(struct feeder *feeder, struct merger *merger)
{
	struct mark_buffers *buffers = container_of(feeder, struct mark_buffers, feeder);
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

	buffers->feeder.offer = offer;
	buffers->notices.take = take_notices;
	buffers->state = state;
	state->needs_descriptor = mark_memory_needs_descriptor();
	buffers->limit = limit;
	return buffers;
}

struct feeder *mark_buffers_feeder(struct mark_buffers *buffers)
{
	return &buffers->feeder;
}

static void free_program(struct mark_buffers *buffers, struct program *program)
{
	complain_of_damage(buffers, program);
	if (program->memory->damaged)
		notice_loss(buffers, 1);
	mark_memory_leave(program->memory);
	for (size_t i = 0; i < program->thread_count; i++)
		mark_lane_free(program->threads[i].lane);
	mark_memory_free(program->memory);
	free(program->threads);
	free(program);
}

void mark_buffers_free(struct mark_buffers *buffers)
{
	if (!buffers)
		return;
	for (size_t i = 0; i < buffers->count; i++)
		free_program(buffers, buffers->programs[i]);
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

/* How many is not known. */
static void miss_marks(struct mark_buffers *buffers, pid_t pid, const char *why)
{
	notice_loss(buffers, 1);
	mark_buffers_complain(buffers, pid, why);
}

static void explain_refusal(struct mark_buffers *buffers, pid_t pid, int fault)
{
	/* The process is gone. If it has made marks, it has said so with SPOOR_GO_ON. */
	if (fault == ENOENT || fault == ESRCH)
		return;
	/* Or else each new process would wait in vain. */
	buffers->state->refuses |= fault != EINVAL && fault != EACCES;

	char *why = format_string("cannot map their buffer: %s; %s", strerror(fault),
				  fault == EPERM || fault == EACCES ? "run spoor as root (sudo)"
				  : fault == EINVAL ? "it is not the one that spoor/trace.h makes"
						    : "raise spoor's limits (ulimit)");

	miss_marks(buffers, pid, why);
	free(why);
}

static void open_program(struct mark_buffers *buffers, const struct mark_request *request)
{
	const struct record *head = &request->task.head;
	struct mark_memory *memory = mark_memory_map(request);

	if (!memory)
		return explain_refusal(buffers, (pid_t)head->pid, errno);

	struct program *program = allocate(1, sizeof(*program));
	struct program *former = find_program(buffers, request);

	*program = (struct program){ memory,
				     head->pid,
				     request->address,
				     READ_SHARED(memory->shared->module),
				     clock_offset_of((pid_t)head->tid),
				     .check_due = head->time + PROGRAM_CHECK_PERIOD };

	u32 owner = mark_memory_claim(memory, buffers->limit);

	if (owner & SPOOR_OWNER_MASK)
		miss_marks(buffers, (pid_t)head->pid, MARKS_TAKEN_ADVICE);
	if (owner)
		return free_program(buffers, program);
	if (buffers->stopped)
		mark_memory_leave(memory);
	if (former && !former->ended)
		former->ended = head->time;
	APPEND(buffers->programs, buffers->count, program);
}

static void join(struct mark_buffers *buffers, const struct mark_request *request)
{
	struct program *program = find_program(buffers, request);
	u64 index = request->number;

	if (!program || index >= SPOOR_LANE_LIMIT ||
	    program->lanes_taken[index / 32] & 1U << index % 32)
		return;

	struct mark_lane *lane = allocate(1, sizeof(*lane));

	*lane = (struct mark_lane){
		{ request->task.head.time }, program->memory, &buffers->sites, index, request->task,
		program->clock_offset
	};
	program->lanes_taken[index / 32] |= 1U << index % 32;
	APPEND(program->threads, program->thread_count,
	       ((struct writer_thread){ lane, request->task.head.time + NS_PER_MS }));
}

static void rename_thread(struct mark_buffers *buffers, const struct task_record *task)
{
	for (size_t i = 0; i < buffers->count; i++) {
		const struct program *program = buffers->programs[i];

		for (size_t j = 0; program->pid == task->head.pid && j < program->thread_count;
		     j++) {
			if (program->threads[j].lane->task.head.tid == task->head.tid)
				buffer_add(&program->threads[j].lane->renames, task, sizeof(*task));
		}
	}
}

void mark_buffers_answer(struct mark_buffers *buffers, const struct mark_request *request)
{
	pid_t pid = (pid_t)request->task.head.pid;

	switch (request->what) {
	case SPOOR_OPEN:
		return open_program(buffers, request);
	case SPOOR_JOIN:
		return join(buffers, request);
	case REQUEST_RENAME:
		return rename_thread(buffers, &request->task);
	case SPOOR_GO_ON:
		if (!find_program(buffers, request))
			miss_marks(buffers, pid,
				   "it could not wait while spoor was stopped or starved");
		return;
	case SPOOR_GIVE_UP:
		return miss_marks(buffers, pid,
				  "it cannot make their buffer; raise its limits (ulimit)");
	case REQUEST_OTHER_VERSION:
		return miss_marks(buffers, pid, MARKS_VERSION_ADVICE);
	}
}

/* Only this sees a name that another thread has given. */
static void check_thread(struct writer_thread *thread, u64 now)
{
	struct mark_lane *lane = thread->lane;
	struct task_record renamed = { 0 };
	struct proc_status status;

	thread->check_due = now + THREAD_CHECK_PERIOD;
	if (tgkill((pid_t)lane->task.head.pid, (pid_t)lane->task.head.tid, 0) && errno == ESRCH) {
		thread->ended = clock_now();
	} else if (lane->has_spoken && proc_status((pid_t)lane->task.head.tid, &status)) {
		memcpy(renamed.comm, status.comm, COMM_SIZE);
		renamed.head.time = clock_now();
		buffer_add(&lane->renames, &renamed, sizeof(renamed));
		lane->has_spoken = false;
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
		struct writer_thread *thread = &program->threads[i];

		if (is_read_to_end(buffers, thread->ended)) {
			clear_shared_bit(program->lanes_taken, thread->lane->index);
			mark_lane_free(thread->lane);
			*thread = program->threads[--program->thread_count];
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

		if (program->memory->damaged || is_read_to_end(buffers, program->ended)) {
			free_program(buffers, program);
			continue;
		}
		buffers->programs[kept++] = program;
		sweep_threads(buffers, program, now, &checks);
		if (program->ended || program->check_due > now || --checks < 0)
			continue;
		program->check_due = now + PROGRAM_CHECK_PERIOD;
		if (!module_uses_buffer((pid_t)program->pid, program->module, program->address))
			program->ended = clock_now();
	}
	buffers->count = kept;
}

bool mark_buffers_are_busy(const struct mark_buffers *buffers)
{
	for (size_t i = 0; i < buffers->count; i++) {
		if (buffers->programs[i]->first_allowance - buffers->programs[i]->chunk_allowance >=
		    BUSY_CHUNKS)
			return true;
	}
	return false;
}

void mark_buffers_stop(struct mark_buffers *buffers)
{
	buffers->stopped = clock_now();
	for (size_t i = 0; i < buffers->count; i++)
		mark_memory_leave(buffers->programs[i]->memory);
}
