/*
 * What sinks receive: records paired up, and tied to their threads. Nothing that an event leads to
 * is changed by a sink, or by decoding it; a sink keeps notes of its own.
 */
#pragma once

#include "abi/fetch.h"
#include "base/error.h"
#include "event/definitions.h"
#include "event/kinds.h"
#include "event/pieces.h"
#include "event/schedule.h"
#include "event/writer.h"

enum call_state {
	CALL_RUNNING,
	CALL_RETURNED,
	CALL_NEVER_RETURNED, /* the thread ended in it */
	CALL_DETACHED,	     /* tracing ended first */
	CALL_RESULT_LOST,
};

struct call {
	const struct entry_record *entry;
	const struct return_record *exit; /* if it returned */
	const struct call_decoder *decoder;
	const char *name;
	const char *interrupted; /* what restart_syscall would resume, or NULL if that is unknown */
	u64 start;
	enum call_state state;
	const struct definitions *definitions;
	struct run_times times_at_entry; /* the thread's, if scheduling is recorded */
};

/* The kernel takes -1 for no call at all. */
static inline bool is_x32_call(const struct entry_record *entry)
{
	return entry->abi == ABI_X86_64 && entry->number & X32_CALL_BIT &&
	       entry->number != UINT32_MAX;
}

enum call_part {
	CALL_ENTRY_ARGUMENTS, /* those before the first output */
	CALL_EXIT_ARGUMENTS,  /* the others */
	CALL_LEADING_INPUTS, /* the start of those, if it is known at entry; its groups stay open */
	CALL_RESULT,	     /* of a successful call, with any note */
	CALL_SHOWN_INPUTS,   /* all arguments but the outputs */
	CALL_INPUTS,	     /* every input, even one that is not shown */
	CALL_DATA,	     /* all arguments, with STRING_DATA strings whole */
};

/* How the event layer reaches the descriptions of system calls without depending on them. */
struct call_decoder {
	bool sees_all_calls;

	/* Valid for good if the call is known, else NULL. */
	const char *(*name)(const struct call_decoder *decoder, const struct entry_record *entry);

	/* Returns true if a part is still to come. */
	bool (*write)(const struct call *call, enum call_part part, struct writer *out);

	void (*write_signal)(const struct call_decoder *decoder, const struct signal_record *signal,
			     struct writer *out);

	/* Whether the call was captured only so that its thread's last call is known. */
	bool (*hides)(const struct call_decoder *decoder, const struct entry_record *entry);
};

struct thread {
	u32 pid;
	u32 tid;
	char comm[COMM_SIZE + 1];
	u32 serial;	   /* from 1, never reused; 0 for a thread that is gone */
	u32 index;	   /* likewise, but small, as it is reused; see event/per_thread.h */
	u32 parent_pid;	   /* 0 if unknown */
	u32 last_call;	   /* its number */
	bool foreign_pids; /* see ENTRY_FOREIGN_PIDS */
	u32 inner_pid;	   /* this and the next are 0 in spoor's own PID namespace */
	u32 inner_tid;
	struct pid_namespace *namespace;
	const struct call *call;  /* the one that it is in, or NULL */
	struct schedule schedule; /* up to date with the event */
};

enum attach_cause {
	ATTACH_FOUND, /* it just turned up: the command, or anything in a wide scope */
	ATTACH_ASKED,
	ATTACH_FORKED,
	ATTACH_EARLIER, /* before the part of a recording that is read */
};

struct event {
	enum event_kind kind;
	u32 cpu;
	u64 time;
	const struct thread *thread;
	u32 thread_count; /* traced at this moment */
	const struct definitions *definitions;
	const struct record
		*record; /* the one that it began with, such as a call's entry; or NULL */
	union {
		const struct point *point; /* NULL if its definition is missing */
		const struct marked_span *span;
		const struct call *call;
		struct {
			const struct signal_record *record;
			const struct call_decoder *decoder;
			int number;
		} signal; /* also for a stop */
		struct {
			enum attach_cause cause;
			u32 thread_count; /* on the first thread of a process that was asked for */
			u32 parent_pid;	  /* 0 if unknown; a thread's is its own process */
			u32 parent_tid;	  /* if it was forked */
			bool is_stopped;
		} attach;
		u32 exit_status;
		const struct thread *successor; /* the thread that called execve, with its old id */
		struct {
			u64 events;
			u64 results;
		} loss;
		struct {
			u32 topic;
			const char *message;
		} warning;
	};
};

/* An output, or a filter before one. Events come in time order, and are valid for the call. */
struct sink {
	void (*take)(struct sink *sink, const struct event *event);

	/* Called after each batch of events. Returns false once no more are wanted. */
	bool (*flush)(struct sink *sink);

	/* Completes the output and frees the sink. */
	bool (*finish)(struct sink *sink, struct error *error);
};

/* The first of this kind in the event's record, or NULL. */
const struct piece *event_piece(const struct event *event, enum piece_kind kind);

/* How the time of the thread's latest call has divided so far. */
static inline struct run_times call_times(const struct event *event)
{
	return run_times_between(event->call->times_at_entry,
				 schedule_times(&event->thread->schedule, event->time));
}

/* Who last woke the thread within its call, or NULL. */
static inline const struct waker *call_waker(const struct event *event)
{
	const struct waker *waker = &event->thread->schedule.sleep_waker;

	return waker->time > event->call->start ? waker : NULL;
}

/* So it has lasted longer than it seems to. */
static inline bool call_lacks_start(const struct call *call)
{
	return entry_lacks_start(call->entry->task.head.flags);
}

static inline bool call_failed(const struct call *call)
{
	return call->exit && return_is_error(call->exit);
}

/* Which of RETURN_INJECTED, RETURN_POKED and RETURN_DELAYED it has. */
static inline unsigned int call_tampering(const struct call *call)
{
	return call->exit
		       ? call->exit->head.flags & (RETURN_INJECTED | RETURN_POKED | RETURN_DELAYED)
		       : 0;
}

static inline bool call_write(const struct call *call, enum call_part part, struct writer *out)
{
	return call->decoder->write(call, part, out);
}
