#include "capture/bpf/attach.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "abi/running_calls.h"
#include "arch/tracee.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/running_calls.h"
#include "capture/process/fetch.h"
#include "capture/process/proc.h"
#include "capture/process/thread_walk.h"

/* A thread in execve has given up its id while its old memory is freed, which can take seconds. */
#define ABSENCE_LIMIT 10

struct attachment {
	struct thread_walk walk;
	struct kernel *kernel;
	char call_before[256];
};

/* Returns false if the thread is marked already. */
static bool mark_thread(struct kernel *kernel, pid_t tid, u8 flags)
{
	s64 count = flags & THREAD_TRACED;
	u8 unmarked = 0;

	__atomic_add_fetch(&kernel->backend.counters->live_threads, count, __ATOMIC_SEQ_CST);
	if (__atomic_compare_exchange_n(&kernel->threads[thread_index(tid)], &unmarked, flags,
					false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		return true;
	__atomic_sub_fetch(&kernel->backend.counters->live_threads, count, __ATOMIC_SEQ_CST);
	return false;
}

/* Returns false if the exit hook came first. */
static bool unmark_thread(struct kernel *kernel, pid_t tid)
{
	u8 flags = __atomic_exchange_n(&kernel->threads[thread_index(tid)], 0, __ATOMIC_SEQ_CST);

	__atomic_sub_fetch(&kernel->backend.counters->live_threads, flags & THREAD_TRACED,
			   __ATOMIC_SEQ_CST);
	return flags;
}

struct thread_list marked_threads(const struct kernel *kernel)
{
	const u64 *words = (const u64 *)kernel->threads;
	struct thread_list list = { 0 };

	for (u32 word = 0; word < THREAD_LIMIT / sizeof(*words); word++) {
		for (u32 i = word * sizeof(*words); words[word] && i < (word + 1) * sizeof(*words);
		     i++) {
			if (kernel->threads[i] & THREAD_TRACED)
				APPEND(list.tids, list.count, (pid_t)thread_at_index(i));
		}
	}
	return list;
}

void unmark_vanished_threads(struct kernel *kernel, struct hash_map *absences)
{
	struct hash_map before = *absences;

	*absences = (struct hash_map){ 0 };
	FOR_EACH_ID (tid, marked_threads(kernel)) {
		if (!thread_is_gone(tid))
			continue;

		uintptr_t count = (uintptr_t)hash_map_find(&before, tid) + 1;

		if (count < ABSENCE_LIMIT)
			hash_map_put(absences, tid, (void *)count);
		else
			unmark_thread(kernel, tid);
	}
	hash_map_free(&before);
}

/* `text` is /proc's: the number, six arguments, and the stack and instruction pointers. */
static void add_blocked_call(struct attachment *attachment, const struct task_record *task,
			     char *text)
{
	const struct fetch_program *program = attachment->kernel->backend.options->program;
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
	if (!find_call_abi((pid_t)task->head.tid, entry.instruction_pointer, &entry.abi) ||
	    !(program->calls[entry.abi][entry.slot].actions & CALL_SELECTED))
		return;

	SCOPED_BUFFER struct buffer record = { 0 };

	note_found_call(attachment->kernel, &entry);
	process_fetch_entry(program, &entry, &record);
	add_blocked_stack(attachment->kernel, &record);
	if (attachment->kernel->threads[thread_index(task->head.tid)] & THREAD_BEGAN_EARLIER)
		buffer_add(&attachment->walk.states, record.bytes, record.size);
}

static int claim_thread(struct thread_walk *walk, pid_t tid)
{
	struct attachment *attachment = container_of(walk, struct attachment, walk);
	struct proc_status status;

	proc_read(tid, "syscall", attachment->call_before, sizeof(attachment->call_before));
	if (!mark_thread(attachment->kernel, tid, THREAD_TRACED | THREAD_BEGAN_EARLIER))
		return EALREADY;
	/* It may have passed the exit hook before it was marked. */
	return (!proc_status(tid, &status) || status.exiting) &&
			       unmark_thread(attachment->kernel, tid)
		       ? ESRCH
		       : 0;
}

static void add_call(struct thread_walk *walk, const struct task_record *task)
{
	struct attachment *attachment = container_of(walk, struct attachment, walk);
	char after[sizeof(attachment->call_before)];

	if (proc_read((pid_t)task->head.tid, "syscall", after, sizeof(after)) &&
	    !strcmp(attachment->call_before, after))
		add_blocked_call(attachment, task, after);
}

/*
 * In a wide scope, so that the calls that are under way count from now. A thread that is still
 * marked when it is found asleep a second time has not left the call that it is in.
 */
static void mark_sleepers(struct kernel *kernel, u64 time)
{
	SCOPED_BUFFER struct buffer found = { 0 };

	for (int pass = 0; pass < 2; pass++) {
		found.size = 0;
		list_sleepers(kernel, 0, &found);
		for (size_t done = 0; done < found.size; done += sizeof(struct sleeper)) {
			struct sleeper *sleeper = (struct sleeper *)(found.bytes + done);
			struct record *head = &sleeper->call.task.head;

			head->flags = ENTRY_ATTACHED;
			head->time = time;
			if (!pass)
				mark_thread(kernel, (pid_t)head->tid, THREAD_BEGAN_EARLIER);
			else if (!sleeper->state.is_stopped &&
				 kernel->threads[thread_index(head->tid)] == THREAD_BEGAN_EARLIER)
				note_found_call(kernel, &sleeper->call);
		}
	}
}

bool mark_targets(struct backend *backend, u64 time, struct buffer *batch, struct error *error)
{
	struct kernel *kernel = container_of(backend, struct kernel, backend);
	const struct targets *targets = &backend->targets;
	struct attachment attachment = {
		{ claim_thread, add_call, getpid(), batch, time, backend->options->signals }, kernel
	};
	bool ok = walk_targets(&attachment.walk, targets, error);

	if (ok && targets->command)
		mark_thread(kernel, targets->command,
			    THREAD_AWAITS_EXEC |
				    (targets->scope == SCOPE_THREADS ? THREAD_TRACED : 0));
	if (ok && targets->scope != SCOPE_THREADS && !backend->options->hides_times)
		mark_sleepers(kernel, time);
	return ok;
}
