/* The records of scheduling and of page faults. A RECORD_SWITCH_IN is only a struct task_record. */
#pragma once

#include "abi/record.h"

/* The other party to a switch or a wake-up. Its ids are 0 if spoor's namespace cannot see it. */
struct peer {
	u32 pid;
	u32 tid;
	char comm[COMM_SIZE];
};

enum switch_flags {
	SWITCH_BLOCKED = 1, /* else it could have gone on */
	SWITCH_UNINTERRUPTIBLE = 2,
	SWITCH_STOPPED = 4,
	SWITCH_WAKING = 8, /* it has been woken already */
};

enum wakeup_flags {
	WAKEUP_INTERRUPT = 1,	    /* so the peer only happened to have the CPU */
	WAKEUP_SOFTIRQ = 2,	    /* which may or may not be the peer's own doing */
	WAKEUP_CONTEXT_UNKNOWN = 4, /* this kernel does not tell of the other two */
};

/* A thread leaves its CPU to the peer, or is woken by it. */
struct schedule_record {
	struct task_record task;
	struct peer peer;
	s16 priority; /* as the kernel counts: 120 is nice 0 */
	s16 peer_priority;
	u32 last_cpu; /* of a thread that is woken */
};

enum fault_flags {
	FAULT_MAJOR = 1,
	FAULT_WRITE = 2,
	FAULT_EXECUTE = 4,
	FAULT_IN_KERNEL = 8, /* the kernel touched the page for the thread */
	FAULT_TIMED = 16,    /* its start was seen: `duration`, WRITE and EXECUTE are known */
};

enum fault_region {
	REGION_UNKNOWN, /* another thread was changing the mappings */
	REGION_FILE,
	REGION_ANONYMOUS,
	REGION_HEAP,
	REGION_STACK,
	REGION_SPECIAL, /* the kernel's own, such as the vDSO */
	REGION_COUNT
};

/* Made when the page is there. Pieces follow. */
struct fault_record {
	struct task_record task;
	u64 address;
	u64 instruction_pointer; /* the program's */
	u64 duration;
	u64 offset; /* in the file */
	u32 region;
	u32 file; /* the id of a DEFINE_FILE, or 0 */
};
