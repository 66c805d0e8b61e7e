/* What the kernel programs know of calls that are under way, and are not in the stream. */
#pragma once

#include "abi/record.h"
#include "abi/stack.h"

#define HELD_LIMIT 1024
#define EARLY_ENTRY_LIMIT 8192 /* see bpf/early_entries.h */

/* See bpf/timing.h. */
struct timing {
	u64 entered;
	u64 switched_out;
	u64 off_cpu;
	u32 abi;
	u32 slot;
	u64 held_size;	     /* 0 once the call has ended */
	u8 held[HELD_LIMIT]; /* the entry's record, until the call proves slow */
};

struct sleeper_state {
	struct user_registers registers;
	u64 thread_pointer;
	u64 is_stopped;
};

/* A traced thread that is asleep in a call; see bpf/sleepers.h. */
struct sleeper {
	struct entry_record call; /* with no time */
	struct sleeper_state state;
};
