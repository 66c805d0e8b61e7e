#include "capture/attach.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/proc.h"
#include "capture/process_fetch.h"

/* A thread in execve has given up its id while its old memory is freed, which can take seconds. */
#define ABSENCE_LIMIT 10

struct attachment {
	struct kernel *kernel;
	const struct fetch_program *program;
	struct buffer *batch;
	struct buffer scratch;
	u64 time;
	u32 marked;
};

bool mark_thread(struct kernel *kernel, pid_t tid, u8 flags)
{
	s64 count = flags & THREAD_TRACED;
	u8 unmarked = 0;

	__atomic_add_fetch(&kernel->counters->live_threads, count, __ATOMIC_SEQ_CST);
	if (__atomic_compare_exchange_n(&kernel->threads[thread_index(tid)], &unmarked, flags,
					false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		return true;
	__atomic_sub_fetch(&kernel->counters->live_threads, count, __ATOMIC_SEQ_CST);
	return false;
}

/* Returns false if the exit hook came first. */
static bool unmark_thread(struct kernel *kernel, pid_t tid)
{
	u8 flags = __atomic_exchange_n(&kernel->threads[thread_index(tid)], 0, __ATOMIC_SEQ_CST);

	__atomic_sub_fetch(&kernel->counters->live_threads, flags & THREAD_TRACED,
			   __ATOMIC_SEQ_CST);
	return flags;
}

void unmark_vanished_threads(struct kernel *kernel, struct id_map *absences)
{
	const u64 *words = (const u64 *)kernel->threads;
	struct id_map before = *absences;

	*absences = (struct id_map){ 0 };
	for (u32 word = 0; word < THREAD_LIMIT / sizeof(*words); word++) {
		for (u32 i = word * sizeof(*words); words[word] && i < (word + 1) * sizeof(*words);
		     i++) {
			pid_t tid = (pid_t)thread_at_index(i);

			if (!(kernel->threads[i] & THREAD_TRACED) || !kill(tid, 0) ||
			    errno != ESRCH)
				continue;

			uintptr_t count = (uintptr_t)id_map_find(&before, tid) + 1;

			if (count < ABSENCE_LIMIT)
				id_map_put(absences, tid, (void *)count);
			else
				unmark_thread(kernel, tid);
		}
	}
	id_map_free(&before);
}

/* /proc does not say which ABI a call uses, but the instruction before the return address does. */
static bool read_abi(pid_t tid, struct entry_record *entry)
{
	static const u8 int_0x80[] = { 0xcd, 0x80 };
	u8 code[sizeof(int_0x80)];

	if (!process_read(tid, code, sizeof(code), entry->instruction_pointer - sizeof(code)))
		return false;
	entry->abi = memcmp(code, int_0x80, sizeof(code)) ? ABI_X86_64 : ABI_I386;
	return true;
}

/* `text` is /proc's: the number, six arguments, and the stack and instruction pointers. */
static void add_blocked_call(struct attachment *attachment, const struct task_record *task,
			     char *text)
{
	struct entry_record entry = { *task };

	if (*text < '0' || *text > '9')
		return;
	entry.task.head.kind = RECORD_CALL_ENTRY;
	entry.task.head.flags = ENTRY_ATTACHED;
	entry.number = strtoul(text, &text, 10);
	for (int i = 0; i < CALL_ARG_COUNT; i++)
		entry.args[i] = strtoull(text, &text, 16);
	entry.stack_pointer = strtoull(text, &text, 16);
	entry.instruction_pointer = strtoull(text, &text, 16);
	entry.slot = call_slot(entry.number);
	if (!read_abi((pid_t)task->head.tid, &entry) ||
	    !(attachment->program->calls[entry.abi][entry.slot].actions & CALL_SELECTED))
		return;
	process_fetch_entry(attachment->program, &entry, &attachment->scratch);
	if (!(attachment->kernel->threads[thread_index(task->head.tid)] & THREAD_CALL_MASK))
		buffer_add(attachment->batch, attachment->scratch.bytes, attachment->scratch.size);
}

static void attach_thread(struct attachment *attachment, pid_t pid, pid_t tid)
{
	struct proc_status status;
	char before[256], after[256];

	if (attachment->kernel->threads[thread_index(tid)] || !proc_status(tid, &status) ||
	    status.exiting || status.kernel_worker)
		return;
	proc_read(tid, "syscall", before, sizeof(before));
	if (!mark_thread(attachment->kernel, tid, THREAD_TRACED | THREAD_JUST_ATTACHED))
		return;
	/* It may have passed the exit hook before it was marked. */
	if ((!proc_status(tid, &status) || status.exiting) &&
	    unmark_thread(attachment->kernel, tid))
		return;

	struct attach_record record = { .task.head = { sizeof(record), RECORD_ATTACH,
						       .time = attachment->time, pid, tid } };

	record.task.head.flags = status.runnable ? ATTACH_RUNNABLE : ATTACH_ASLEEP;
	record.parent_pid = tid == pid ? status.parent : pid;
	memcpy(record.task.comm, status.comm, COMM_SIZE);
	buffer_add(attachment->batch, &record, sizeof(record));
	attachment->marked++;
	/* Of a stopped thread, /proc shows the call that the stop ended. */
	if (!status.stopped && proc_read(tid, "syscall", after, sizeof(after)) &&
	    !strcmp(before, after))
		add_blocked_call(attachment, &record.task, after);
}

static void count_threads_in_first_record(struct attachment *attachment, size_t start, u32 before)
{
	if (attachment->marked != before)
		((struct attach_record *)(attachment->batch->bytes + start))->thread_count =
			attachment->marked - before;
}

/* Unmarked threads may start others meanwhile, so this goes on until a pass finds none. */
static void attach_threads(struct attachment *attachment, pid_t pid)
{
	size_t start = attachment->batch->size, count;
	u32 at_start = attachment->marked, before;
	char folder[64];

	snprintf(folder, sizeof(folder), "/proc/%d/task", pid);
	do {
		pid_t *tids = proc_list(folder, &count);

		before = attachment->marked;
		for (size_t i = 0; i < count; i++)
			attach_thread(attachment, pid, tids[i]);
		free(tids);
	} while (attachment->marked != before);
	count_threads_in_first_record(attachment, start, at_start);
}

static void attach_descendants(struct attachment *attachment, pid_t ancestor)
{
	struct id_map family = { 0 };
	size_t before, count;

	id_map_put(&family, ancestor, attachment);
	do {
		pid_t *pids = proc_list("/proc", &count);
		struct proc_status status;

		before = family.count;
		for (size_t i = 0; i < count; i++) {
			if (pids[i] == getpid() || id_map_find(&family, pids[i]) ||
			    !proc_status(pids[i], &status) || !id_map_find(&family, status.parent))
				continue;
			id_map_put(&family, pids[i], attachment);
			attach_threads(attachment, pids[i]);
		}
		free(pids);
	} while (family.count != before);
	id_map_free(&family);
}

static bool proc_is_ours(void)
{
	char self[32] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

bool attach_process(struct kernel *kernel, const struct capture_options *options, pid_t pid,
		    u64 time, struct buffer *batch, struct error *error)
{
	struct attachment attachment = { kernel, options->program, batch, .time = time };

	if (!proc_is_ours())
		return FAIL(
			error,
			"cannot attach to %d: /proc does not show this PID namespace; mount it anew (mount -t proc proc /proc)",
			pid);

	pid_t process = pid < (pid_t)THREAD_LIMIT ? proc_process_of(pid) : 0;

	if (!process)
		return FAIL(error,
			    "cannot attach to %d: no such process; find its id with ps or pgrep",
			    pid);
	if (process == getpid())
		return FAIL(error, "cannot attach to %d: it is spoor itself; name another process",
			    pid);

	kernel->counters->attach_time = time;

	bool marked_already = kernel->threads[thread_index(pid)];

	if (process != pid && options->follow != FOLLOW_ALL) {
		size_t start = batch->size;

		attach_thread(&attachment, process, pid);
		count_threads_in_first_record(&attachment, start, 0);
	} else {
		attach_threads(&attachment, process);
	}
	if (options->follow == FOLLOW_ALL)
		attach_descendants(&attachment, process);
	buffer_free(&attachment.scratch);
	return attachment.marked || marked_already ||
	       FAIL(error,
		    "cannot attach to %d: it has exited, or is a kernel thread; name a running program",
		    pid);
}
