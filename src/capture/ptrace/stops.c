/* Turns what a stopped thread is doing into records. */
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "arch/tracee.h"
#include "base/time_units.h"
#include "capture/process/fetch.h"
#include "capture/process/inner_ids.h"
#include "capture/process/proc.h"
#include "capture/ptrace/call_filter.h"
#include "capture/ptrace/tracer.h"
#include "capture/records.h"
#include "event/pid_namespaces.h"

/* Another thread can rename it unseen. */
#define COMM_LIFETIME (5 * NS_PER_MS)

static struct task_record task_now(struct tracer *tracer, struct tracee *tracee, u8 kind, u32 size)
{
	char comm[COMM_SIZE + 2];

	if (kind != RECORD_EXIT && tracer->time - tracee->comm_read > COMM_LIFETIME &&
	    proc_read(tid_of(tracee), "comm", comm, sizeof(comm))) {
		memset(tracee->task.comm, 0, COMM_SIZE);
		memcpy(tracee->task.comm, comm, strnlen(comm, COMM_SIZE) - 1);
		tracee->comm_read = tracer->time;
	}

	struct task_record task = tracee->task;

	task.head.size = size;
	task.head.kind = kind;
	task.head.cpu = UNKNOWN_CPU;
	task.head.time = tracer->time;
	return task;
}

/* `start` is where the stop's record would begin. */
static void show_sources(struct tracer *tracer, struct stop stop, size_t start)
{
	struct buffer *records = &tracer->records;

	FOR_EACH_SOURCE (source, tracer->options, ptrace, watch) {
		bool is_last =
			start < records->size &&
			start + ((struct record *)(records->bytes + start))->size == records->size;

		stop.record = is_last ? (ssize_t)start : -1;
		source->ptrace->watch(source, &stop, records);
	}
}

static void add_record(struct tracer *tracer, const struct tracee *tracee,
		       const struct task_record *record)
{
	size_t start = tracer->records.size;

	if (!tracee->is_shown)
		return;
	buffer_add(&tracer->records, record, record->head.size);
	if (record->head.kind == RECORD_FORK)
		add_inner_ids(&tracer->records, start, read_inner_ids(tid_of(tracee)));
	if (record->head.kind == RECORD_SIGNAL)
		process_fetch_signal(tracer->options->program, &tracer->records, start);
	show_sources(tracer, (struct stop){ record }, start);
}

static u64 cpu_time_of(const struct tracee *tracee)
{
	char text[64];

	proc_read(tid_of(tracee), "schedstat", text, sizeof(text));
	return strtoull(text, NULL, 10);
}

/* socketcall has its arguments in memory. If they cannot be read, it is shown as itself. */
static void read_socket_arguments(const struct fetch_program *program, struct entry_record *call)
{
	u32 words[CALL_ARG_COUNT] = { 0 };
	size_t size = program->calls[call->abi][call->slot].argument_count * sizeof(*words);

	if (!process_read((pid_t)call->task.head.tid, words, size, call->args[1])) {
		call->slot = I386_SOCKETCALL;
		return;
	}
	for (int i = 0; i < CALL_ARG_COUNT; i++)
		call->args[i] = words[i];
}

static u16 actions_of(const struct tracer *tracer, const struct entry_record *call)
{
	return tracer->options->program->calls[call->abi][call->slot].actions;
}

static void fetch_entry(struct tracer *tracer, struct entry_record *call)
{
	size_t start = tracer->records.size;

	if (!process_fetch_entry(tracer->options->program, call, &tracer->records))
		((struct record *)(tracer->records.bytes + start))->flags = call->task.head.flags |=
			ENTRY_COLD;
}

/* To the last record, which begins at `start`. */
static void add_piece(struct buffer *records, size_t start, struct piece piece)
{
	buffer_add(records, &piece, sizeof(piece));
	end_record(records, start);
}

/* The filters see the program's arguments, and the output what the kernel gets. */
static void add_entry(struct tracer *tracer, struct tracee *tracee, bool starts_command)
{
	struct call_selector *selector = tracer->options->selector;
	size_t start = tracer->records.size;

	fetch_entry(tracer, &tracee->call);
	tracee->call_is_selected =
		selector && !(actions_of(tracer, &tracee->call) & CALL_HIDDEN) &&
		(!selector->selects_entry ||
		 selector->selects_entry(selector, (void *)(tracer->records.bytes + start)));
	if (!tracee->call_is_selected || starts_command || !tamper_with_entry(tracer, tracee))
		return;
	tracer->records.size = start;
	fetch_entry(tracer, &tracee->call);
	if (selector->selects_entry)
		add_piece(&tracer->records, start, (struct piece){ .kind = PIECE_CHOSEN });
}

void note_call_entry(struct tracer *tracer, struct tracee *tracee,
		     const struct __ptrace_syscall_info *info)
{
	const struct fetch_program *program = tracer->options->program;
	struct entry_record *call = &tracee->call;
	size_t start = tracer->records.size;
	bool began_earlier = tracee->was_found_in_call && info->entry.nr == call->number;
	bool follows_found_call = tracee->was_found_in_call && !began_earlier;
	u32 found_number = call->number;
	bool starts_command = tracee->awaits_exec;

	tracee->was_found_in_call = tracee->call_is_selected = false;
	*call = (struct entry_record){
		.task.head.tid = tid_of(tracee),
		.number = info->entry.nr,
		.abi = info->arch == audit_architecture(ABI_COMPAT) ? ABI_COMPAT : ABI_NATIVE,
		.stack_pointer = info->stack_pointer,
		.instruction_pointer = info->instruction_pointer,
	};
	for (int i = 0; i < CALL_ARG_COUNT; i++)
		call->args[i] =
			call->abi == ABI_COMPAT ? (u32)info->entry.args[i] : info->entry.args[i];
	call->slot =
		slot_of_call(program->calls[call->abi], call->abi, call->number, call->args[0]);
	if (is_socket_subcall(call->slot))
		read_socket_arguments(program, call);

	tracee->awaits_exec &= !(actions_of(tracer, call) & CALL_EXECS);
	tracee->call_is_wanted = tracee->is_shown && !tracee->awaits_exec &&
				 call_is_wanted(tracer->options, call->abi, call->slot);
	if (!tracee->call_is_wanted)
		return;
	call->task = task_now(tracer, tracee, RECORD_CALL_ENTRY, sizeof(*call));
	if (began_earlier && actions_of(tracer, call) & CALL_SELECTED) {
		call->task.head.flags = ENTRY_ATTACHED;
		tracer->channel->counters.calls_without_start++;
	}
	if (actions_of(tracer, call) & CALL_SELECTED)
		add_entry(tracer, tracee, starts_command);
	if (follows_found_call && tracer->records.size > start)
		add_piece(&tracer->records, start,
			  (struct piece){ slot_of_call(program->calls[call->abi], call->abi,
						       found_number, call->args[0]),
					  .kind = PIECE_EARLIER_CALL });
	if (tracer->options->measures_cpu_time)
		tracee->cpu_time = cpu_time_of(tracee);
	show_sources(tracer, (struct stop){ &call->task, call }, start);
}

void note_call_exit(struct tracer *tracer, struct tracee *tracee, s64 result)
{
	struct entry_record *call = &tracee->call;
	struct buffer *records = &tracer->records;

	/* Perhaps it was prctl. */
	if (call->args[0] == PR_SET_NAME && !result)
		tracee->comm_read = 0;
	if (call->abi == ABI_COMPAT)
		result = result_is_error((s32)result) ? (s64)(s32)result : (s64)(u32)result;

	u8 flags = tamper_with_exit(tracer, tracee, &result);

	if (!tracee->call_is_wanted)
		return;

	struct task_record task =
		task_now(tracer, tracee, RECORD_CALL_EXIT, sizeof(struct return_record));

	call->task.head.tid = task.head.tid;
	if (call->task.head.flags & ENTRY_COLD) {
		call->task.head.flags = ENTRY_REREAD;
		call->task.head.time = task.head.time;
		process_fetch_entry(tracer->options->program, call, records);
		call->task.head.flags = 0;
	}

	size_t start = records->size;
	struct call_selector *selector = tracer->options->selector;
	struct return_record exit = { task.head, result };

	exit.head.flags = flags;
	if (actions_of(tracer, call) & CALL_SELECTED)
		process_fetch_exit(tracer->options->program, call, &exit, records);
	if (tracee->call_is_selected)
		tracer->selected_calls += selector->selects_exit(selector, call, &exit);
	if (tracer->options->measures_cpu_time && records->size > start)
		add_piece(records, start,
			  (struct piece){ cpu_time_of(tracee) - tracee->cpu_time,
					  .kind = PIECE_CPU_TIME });
	/* The sources must not take a faked mmap for a real one. */
	show_sources(tracer,
		     (struct stop){ &task, call, flags & RETURN_INJECTED ? -ENOSYS : result },
		     start);
}

static bool may_stop(const struct tracee *tracee, int number)
{
	char text[4096];

	if (number != SIGSTOP && number != SIGTSTP && number != SIGTTIN && number != SIGTTOU)
		return false;
	proc_read(tid_of(tracee), "status", text, sizeof(text));
	return !((proc_number(text, "SigIgn", 16) | proc_number(text, "SigCgt", 16)) >>
			 (number - 1) &
		 1);
}

void note_signal(struct tracer *tracer, struct tracee *tracee, int number)
{
	struct thread_registers registers = { 0 };
	siginfo_t info;

	if (tracee->task.head.pid == (u32)tracer->targets->command)
		__atomic_or_fetch(&tracer->channel->counters.command_signals, 1ULL << (number - 1),
				  __ATOMIC_RELAXED);
	if (!(tracer->options->signals >> (number - 1) & 1) ||
	    ptrace(PTRACE_GETSIGINFO, tid_of(tracee), 0, &info))
		return;
	read_thread_registers(tid_of(tracee), &registers);

	struct signal_record record = { task_now(tracer, tracee, RECORD_SIGNAL, sizeof(record)),
					.instruction_pointer = registers.all.ip };

	memcpy(record.info, &info, sizeof(record.info));
	if (may_stop(tracee, number))
		tracee->stopping = record;
	else
		add_record(tracer, tracee, &record.task);
}

/* An orphaned process group ignores most of them, which only the thread's next stop shows. */
void note_held_signal(struct tracer *tracer, struct tracee *tracee, bool stops)
{
	struct task_record *held = &tracee->stopping.task;

	if (!held->head.size)
		return;
	held->head.flags = stops ? SIGNAL_STOPS : 0;
	held->head.time = tracer->time;
	add_record(tracer, tracee, held);
	held->head.size = 0;
}

void note_fork(struct tracer *tracer, struct tracee *child, u32 parent_pid, u32 parent_tid)
{
	struct fork_record record = { task_now(tracer, child, RECORD_FORK, sizeof(record)),
				      parent_pid, parent_tid };

	add_record(tracer, child, &record.task);
}

void note_exec(struct tracer *tracer, struct tracee *tracee, u32 old_tid)
{
	tracee->comm_read = 0;
	tracee->awaits_exec = false;

	struct exec_record record = { task_now(tracer, tracee, RECORD_EXEC, sizeof(record)),
				      old_tid };
	bool detaches = tracer->options->detaches_at_exec && tracee->is_shown &&
			exec_detaches(&tracer->channel->counters, tracee->task.head.pid);

	record.task.head.flags = detaches ? EXEC_DETACHES : 0;
	add_record(tracer, tracee, &record.task);
	if (detaches) {
		tracee->is_shown = false;
		tracee->tampering.injection = NULL;
	}
}

/* Its call is over now, though its end will be reported only with that of the process. */
void note_leader_exit(struct tracer *tracer, struct tracee *leader, int status)
{
	char text[4096];

	if (!leader->is_in_call || !leader->call_is_wanted ||
	    !proc_read(tid_of(leader), "status", text, sizeof(text)) ||
	    proc_number(text, "Threads", 10) < 2)
		return;

	struct exit_record record = { task_now(tracer, leader, RECORD_EXIT, sizeof(record)),
				      status };

	add_record(tracer, leader, &record.task);
}

/* A leader's end is reported after that of its last thread. */
void note_exit(struct tracer *tracer, struct tracee *tracee, int status)
{
	struct exit_record record = { task_now(tracer, tracee, RECORD_EXIT, sizeof(record)),
				      status };

	record.task.head.flags = record.task.head.pid == record.task.head.tid ? EXIT_LAST : 0;
	add_record(tracer, tracee, &record.task);
}
