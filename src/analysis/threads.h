/* The life of each thread, and its place among the processes. A zeroed struct threads is empty. */
#pragma once

#include "analysis/time_use.h"

/* Later threads are only added up. */
#define LISTED_THREAD_LIMIT 100000

struct open_span {
	const struct marked_span *span;
	u64 start;
	struct time_use before;
};

struct thread_row {
	u32 pid;
	u32 tid;
	u32 parent_pid;
	u32 index; /* LISTED_THREAD_LIMIT if it is not listed */
	char comm[COMM_SIZE + 1];
	u64 start;
	u64 lost;
	struct time_use use;

	/* One thread represents each process: its leader, if that was traced. */
	bool is_process;
	bool has_status;
	u32 status;
	char *command;			/* its last argv with spaces between, or NULL */
	struct thread_row *parent;	/* the row of its own process, or of the parent process */
	struct thread_row *replaced_by; /* the row that has come to represent its process */

	/* The rest is needed only while it lives. */
	struct run_times times_at_start;
	u64 settled_at;		  /* calls are accounted for up to this time, */
	u64 settled_blocked;	  /* when it had been blocked so long */
	u64 blocked_before_fault; /* the same, when it was last seen to run outside a call */
	struct open_span *spans;
	size_t span_count;
};

struct threads {
	struct thread_row **rows;
	size_t count;
	u64 process_count;
	u64 unlisted_count;
	struct time_use unlisted;

	struct hash_map live;	   /* the rows of threads that have not ended, by serial */
	struct hash_map processes; /* by pid */
};

void threads_begin(struct threads *threads, const struct event *event);
void threads_end(struct threads *threads, const struct event *event);

/* After the last event: settles each row's parent. */
void threads_complete(struct threads *threads);
void threads_free(struct threads *threads);

/* Accounts for a call up to the event. */
void thread_settle_call(struct thread_row *thread, const struct event *event,
			const struct call *call, const char *name);

/* Takes a successful execve. */
void thread_note_command(struct thread_row *thread, const struct call *call);

void thread_take_switch(struct thread_row *thread, const struct event *event);
void thread_take_fault(struct thread_row *thread, const struct event *event);

void thread_open_span(struct thread_row *thread, const struct event *event);

/* Returns false if its opening was not seen. `use` may be NULL; else it is the caller's to free. */
bool thread_close_span(struct thread_row *thread, const struct event *event, struct time_use *use);
