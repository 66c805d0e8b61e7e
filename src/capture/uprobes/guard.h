/*
 * A process that keeps breakpoints from harming the program: it takes them out of a probed file
 * that is mapped as data or has been written over, and out of copies of probed code, while the
 * thread waits. Breakpoints stay in place when spoor is stopped, and for a moment after it is
 * killed, so this must not be one of its threads.
 */
#pragma once

#include "capture/bpf/kernel.h"
#include "capture/images/images.h"
#include "capture/uprobes/site_table.h"

#define TRAP_TRACEPOINT "mmap_lock_start_locking"

struct guard {
	pid_t pid;
	int socket;
};

enum guard_event {
	GUARD_TEXT_MOVED, /* the process runs a copy in place of the file's code */
	GUARD_WAS_LATE,	  /* it had gone on before its breakpoints were taken out */
	GUARD_FAILED,
};

struct guard_report {
	enum guard_event event;
	pid_t pid;
	u32 file;
	int code;
};

void guard_configure(struct kernel *kernel);

/* These two set errno if they fail. */
bool guard_start(struct guard *guard, const struct kernel *kernel, const struct images *images,
		 const struct site_table *sites);

/* Before the first breakpoint. `refusal` is the errno of its hook on TRAP_TRACEPOINT, or 0. */
bool guard_await(struct guard *guard, int *refusal);

/* Returns false if there is none for now. */
bool guard_next_report(struct guard *guard, struct guard_report *report);

/* This process had writable code before the guard was there. */
void guard_watch(struct guard *guard, pid_t pid);

/* Once the breakpoints are gone. It ends by itself a little later. */
void guard_stop(struct guard *guard);
