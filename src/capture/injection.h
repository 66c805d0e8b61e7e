/* What -e inject= asks of the ptrace back end. docs/tampering.md has the rules. */
#pragma once

#include <stddef.h>

#include "abi/fetch.h"

/* As in strace, where some processors have a seventh. */
#define POKED_ARG_COUNT 7

struct poke {
	const u8 *bytes;
	size_t size; /* 0 leaves the argument alone */
};

/* What happens at a call's entry, or at its exit. */
struct injection_stop {
	bool is_delayed;
	u64 delay;
	struct poke pokes[POKED_ARG_COUNT];
};

struct injection {
	/* Which of a thread's calls of one kind, counting from 1. */
	u64 first, last, step;

	bool replaces_call;
	bool is_success; /* whatever `result` looks like */
	s64 result;
	int substitute[ABI_COUNT]; /* the number of the call that is made instead, or -1 */

	int signal; /* or 0 */
	struct injection_stop entry, exit;
};

struct injections {
	const struct injection *of[ABI_COUNT][CALL_SLOTS];
	bool has_signals;
};

/* The output's filters, for a back end that must act on their verdict before a thread goes on. */
struct call_selector {
	/* NULL if all are. */
	bool (*selects_entry)(struct call_selector *selector, const struct entry_record *entry);

	/* Of a call whose entry was selected. Neither record has its pieces. */
	bool (*selects_exit)(struct call_selector *selector, const struct entry_record *entry,
			     const struct return_record *exit);

	u64 limit; /* tracing ends after so many; 0 for none */
};
