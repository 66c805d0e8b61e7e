#include "capture/ptrace/mark_watch.h"

#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "abi/mark_buffer.h"
#include "base/proc_ids.h"
#include "capture/process/fetch.h"
#include "capture/process/own_tasks.h"
#include "capture/process/proc.h"
#include "capture/records.h"

#define REQUEST_LIMIT 1024

struct mark_watch {
	struct mark_state state;
	struct fetch_program program; /* whose plans for entries are those for marks */
	char marker_name[MARKER_NAME_SIZE];
	pid_t reader;
	int doorbell;
	u32 sent;
	u32 taken;
	struct mark_request requests[REQUEST_LIMIT];
};

typedef struct {
	u64 args[CALL_ARG_COUNT];
	s64 result;
	u32 number;
	const struct task_record *task;
	struct buffer *records;
} marking_call;

/* The rules want it at a fixed place. */
static struct mark_watch *current;
#define MARK_STATE (current->state)

static u32 marker_behind(const marking_call *call, u32 descriptor)
{
	char link[64], path[PATH_MAX] = "";
	struct statfs filesystem;

	snprintf(link, sizeof(link), "/proc/%d/fd/%u", proc_id(call->task->head.tid), descriptor);
	if (readlink(link, path, sizeof(path) - 1) <= 0 || *path != '/')
		return 0;

	char *name = strrchr(path, '/') + 1, *deleted = strstr(name, " (deleted)");

	if (deleted)
		*deleted = '\0';
	if (*name && !strcmp(name, current->marker_name))
		return ORIGIN_MARKER;
	if (strcmp(name, "trace_marker") != 0)
		return 0;
	return !statfs(link, &filesystem) && filesystem.f_type == TRACEFS_MAGIC
		       ? ORIGIN_TRACE_MARKER
		       : 0;
}

static bool read_memory(const marking_call *call, void *to, size_t size, u64 address)
{
	return process_read((pid_t)call->task->head.tid, to, size, address);
}

static u32 *latest_marker_descriptor(const marking_call *call)
{
	return &MARK_STATE.marker_descriptors[call->task->head.pid % MARKER_WRITER_SLOTS];
}

static bool send_request(const marking_call *call, u64 what)
{
	if (current->sent - __atomic_load_n(&current->taken, __ATOMIC_ACQUIRE) == REQUEST_LIMIT)
		return false;
	current->requests[current->sent % REQUEST_LIMIT] =
		(struct mark_request){ *call->task,   what,	     call->args[1] >> 8,
				       call->args[2], call->args[3], call->args[4] };
	__atomic_store_n(&current->sent, current->sent + 1, __ATOMIC_RELEASE);
	eventfd_write(current->doorbell, 1);
	return true;
}

static bool answer(const marking_call *call)
{
	siginfo_t info = { .si_signo = SIGCHLD, .si_code = SPOOR_ANSWER_OF_TRACER };

	return !syscall(SYS_rt_tgsigqueueinfo, call->task->head.pid, call->task->head.tid, SIGCHLD,
			&info) ||
	       errno == ESRCH;
}

static void lose_request(const marking_call *call)
{
	add_loss_record(call->records, (struct loss_record){ *call->task, 1 },
			call->task->head.time);
}

static bool reader_is_stopped(void)
{
	struct proc_status status;

	return !proc_status(current->reader, &status) || status.stopped;
}

#include "abi/mark_rules.h"

struct mark_watch *mark_watch_new(const struct fetch_program *program,
				  const struct marker_file *marker, int doorbell,
				  struct mark_state **state)
{
	struct mark_watch *watch = map_shared(sizeof(*watch));

	if (!watch)
		return NULL;
	*state = &watch->state;
	watch->program = *program;
	for (u32 abi = 0; abi < ABI_COUNT; abi++) {
		for (u32 slot = 0; slot < CALL_SLOTS; slot++)
			watch->program.calls[abi][slot].entry = program->calls[abi][slot].mark_plan;
	}
	memcpy(watch->marker_name, marker->name, MARKER_NAME_SIZE);
	watch->reader = getpid();
	watch->doorbell = doorbell;
	return watch;
}

void mark_watch_free(struct mark_watch *watch)
{
	if (watch)
		munmap(watch, sizeof(*watch));
}

void mark_watch_take_stop(struct mark_watch *watch, const struct stop *stop, struct buffer *records)
{
	if (!stop->call)
		return;

	struct entry_record entry = *stop->call;
	const struct call_plans *plans = &watch->program.calls[entry.abi][entry.slot];

	if (stop->record >= 0 && is_hidden_call(plans, entry.args))
		records->size = stop->record;
	if (stop->task->head.kind != RECORD_CALL_EXIT)
		return;

	marking_call call = { .result = stop->result, .task = stop->task, .records = records };

	current = watch;
	memcpy(call.args, entry.args, sizeof(call.args));
	if (!may_mark(plans) || !turn_into_mark(&call, plans->mark_role))
		return;
	entry.task = *stop->task;
	entry.task.head.size = sizeof(entry);
	entry.task.head.kind = RECORD_MARKING_CALL;
	entry.number = call.number;
	memcpy(entry.args, call.args, sizeof(call.args));
	process_fetch_entry(&watch->program, &entry, records);
}

bool mark_watch_next_request(struct mark_watch *watch, struct mark_request *request)
{
	if (watch->taken == __atomic_load_n(&watch->sent, __ATOMIC_ACQUIRE))
		return false;
	*request = watch->requests[watch->taken % REQUEST_LIMIT];
	__atomic_store_n(&watch->taken, watch->taken + 1, __ATOMIC_RELEASE);
	return true;
}
