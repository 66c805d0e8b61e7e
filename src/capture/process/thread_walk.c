#include "capture/process/thread_walk.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/hash_map.h"
#include "base/proc_ids.h"
#include "capture/process/inner_ids.h"
#include "capture/process/own_tasks.h"
#include "capture/process/proc.h"
#include "event/pid_namespaces.h"

struct stop_query {
	pid_t tid;
	siginfo_t answer;
};

/* The thread stays stopped. If it has just been continued, this one's end detaches it. */
static void *ask_as_tracer(void *context)
{
	struct stop_query *query = context;

	if (!ptrace(PTRACE_SEIZE, query->tid, 0, 0)) {
		ptrace(PTRACE_GETSIGINFO, query->tid, 0, &query->answer);
		ptrace(PTRACE_DETACH, query->tid, 0,
		       query->answer.si_code >> 8 == PTRACE_EVENT_STOP ? 0L
								       : query->answer.si_signo);
	}
	return NULL;
}

/* /proc forgets it once the parent has asked. Returns 0 if it is unknown, as under a debugger. */
static int stop_signal_of(pid_t tid)
{
	struct stop_query query = { tid };
	pthread_t thread;

	if (start_thread(&thread, ask_as_tracer, &query))
		pthread_join(thread, NULL);
	return query.answer.si_code >> 8 == PTRACE_EVENT_STOP ? query.answer.si_signo : 0;
}

static void add_stop(struct thread_walk *walk, const struct task_record *task, int number)
{
	struct signal_record record = { *task };

	record.task.head.size = sizeof(record);
	record.task.head.kind = RECORD_SIGNAL;
	record.task.head.flags = SIGNAL_EARLIER | SIGNAL_STOPS;
	memcpy(record.info, &number, sizeof(number));
	if (walk->signals >> (number - 1) & 1)
		buffer_add(&walk->states, &record, sizeof(record));
}

static struct attach_record attach_record_of(const struct thread_walk *walk, pid_t pid, pid_t tid,
					     const struct proc_status *status)
{
	struct attach_record record = { .task.head = { sizeof(record), RECORD_ATTACH,
						       .time = walk->time, pid, tid } };

	record.task.head.flags = status->runnable ? ATTACH_RUNNABLE : ATTACH_ASLEEP;
	record.parent_pid = tid == pid ? status->parent : pid;
	memcpy(record.task.comm, status->comm, COMM_SIZE);
	return record;
}

static void attach_thread(struct thread_walk *walk, pid_t pid, pid_t tid)
{
	struct proc_status status;

	if (!proc_status(tid, &status) || status.exiting || status.kernel_worker)
		return;

	int stop_signal = status.stopped && !walk->stop_signal ? stop_signal_of(tid) : 0;
	int refusal = walk->claim(walk, tid);

	if (refusal) {
		walk->refusal = walk->refusal ?: refusal == ESRCH ? 0 : refusal;
		return;
	}

	struct attach_record record = attach_record_of(walk, pid, tid, &status);

	if (stop_signal)
		add_stop(walk, &record.task, walk->stop_signal = stop_signal);
	record.task.head.flags |= status.stopped && !walk->stop_signal ? ATTACH_STOPPED : 0;
	buffer_add(walk->batch, &record, sizeof(record));
	add_inner_ids(walk->batch, walk->batch->size - sizeof(record), read_inner_ids(tid));
	walk->claimed++;
	/* Of a stopped thread, /proc shows the call that the stop ended. */
	if (walk->add_call && !status.stopped)
		walk->add_call(walk, &record.task);
}

static void count_threads_in_first_record(struct thread_walk *walk, size_t start, u32 before)
{
	if (walk->claimed != before)
		((struct attach_record *)(walk->batch->bytes + start))->thread_count =
			walk->claimed - before;
}

/* Unclaimed threads may start others meanwhile, so this goes on until a pass finds none. */
static void attach_threads(struct thread_walk *walk, pid_t pid, pid_t first)
{
	size_t start = walk->batch->size;
	u32 at_start = walk->claimed, before;

	walk->stop_signal = 0;
	attach_thread(walk, pid, first);
	do {
		before = walk->claimed;
		FOR_EACH_ID (tid, proc_threads(pid))
			attach_thread(walk, pid, tid);
	} while (walk->claimed != before);
	count_threads_in_first_record(walk, start, at_start);
}

static void attach_descendants(struct thread_walk *walk, pid_t ancestor)
{
	struct hash_map family = { 0 };
	size_t before;

	hash_map_put(&family, ancestor, walk);
	do {
		struct proc_status status;

		before = family.count;
		FOR_EACH_ID (pid, proc_processes()) {
			if (pid == walk->own_pid || pid == getpid() || pid == walk->command ||
			    hash_map_find(&family, pid) || !proc_status(pid, &status) ||
			    !hash_map_find(&family, status.parent))
				continue;
			hash_map_put(&family, pid, walk);
			attach_threads(walk, pid, pid);
		}
	} while (family.count != before);
	hash_map_free(&family);
}

static bool walk_process(struct thread_walk *walk, pid_t pid, const struct targets *targets,
			 struct error *error)
{
	enum follow follow = targets->follow;

	if (proc_depth() < 0)
		return FAIL(
			error,
			"cannot attach to %d: /proc does not show this PID namespace; mount it anew (mount -t proc proc /proc)",
			pid);

	pid_t process = pid < (pid_t)THREAD_LIMIT ? proc_process_of(pid) : 0;

	if (!process)
		return FAIL(error,
			    "cannot attach to %d: no such process; find its id with ps or pgrep",
			    pid);
	if (process == walk->own_pid || process == walk->command)
		return FAIL(error, "cannot attach to %d: it is spoor itself; name another process",
			    pid);

	walk->claimed = walk->refusal = walk->stop_signal = 0;
	if (follow == FOLLOW_NOTHING || (process != pid && follow == FOLLOW_THREADS)) {
		size_t start = walk->batch->size;

		attach_thread(walk, process, pid);
		count_threads_in_first_record(walk, start, 0);
	} else {
		attach_threads(walk, process, pid);
	}
	if (!walk->claimed && walk->refusal && walk->refusal != EALREADY)
		return FAIL(
			error,
			"cannot attach to %d: %s; without root it must be a process of yours that no other tracer has, and kernel.yama.ptrace_scope must be 0; or use sudo",
			pid, strerror(walk->refusal));
	if (follow == FOLLOW_ALL && !targets->skips_descendants)
		attach_descendants(walk, process);
	return walk->claimed || walk->refusal ||
	       FAIL(error,
		    "cannot attach to %d: it has exited, or is a kernel thread; name a running program",
		    pid);
}

static void introduce_command(struct thread_walk *walk, const struct targets *targets)
{
	struct proc_status status = { 0 };

	proc_status(targets->command, &status);

	struct attach_record record =
		attach_record_of(walk, targets->command, targets->command, &status);

	record.thread_count = targets->entrance == ENTRANCE_ANNOUNCED;
	buffer_add(walk->batch, &record, sizeof(record));
}

bool walk_targets(struct thread_walk *walk, const struct targets *targets, struct error *error)
{
	bool has_any = targets->command || !targets->pid_count;

	walk->command = targets->command;
	for (size_t i = 0; i < targets->pid_count; i++) {
		bool is_last_hope = !has_any && i + 1 == targets->pid_count;

		has_any |= walk_process(walk, targets->pids[i], targets,
					is_last_hope ? error : &targets->refusals[i]);
	}
	if (targets->entrance != ENTRANCE_AT_EXEC)
		introduce_command(walk, targets);
	buffer_add(walk->batch, walk->states.bytes, walk->states.size);
	buffer_free(&walk->states);
	return has_any;
}
