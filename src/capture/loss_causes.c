#include "capture/loss_causes.h"

#include "abi/pacing.h"
#include "base/memory.h"

static const struct {
	enum loss_cause cause;
	const char *text;
} explanations[] = {
	{ CAUSE_STOPPED, "while it was stopped" },
	{ CAUSE_BACKLOG_FULL, "while its output was not read in time and its backlog was full: " },
	{ CAUSE_DETACHING, "while it was detaching, at the end of the trace" },
	{ CAUSE_BLOCKED, "while it was blocked in the kernel, as by a file system that hangs" },
	{ CAUSE_STARVED,
	  "while it waited seconds for a CPU, a disk or a lock in the kernel; give it more CPU time, or set TMPDIR to a faster disk" },
	{ CAUSE_DROP_CHOSEN,
	  "to a full ring, as --when-full=drop allows; raise --ring-size, or trace less with -e" },
	{ CAUSE_NO_PAUSE,
	  "to a ring that filled faster than threads could be slowed; raise --ring-size, or trace less with -e" },
	{ CAUSE_MARK_BUFFER,
	  "to the program's full buffer of marks; rebuild it with the current spoor/trace.h" },
	{ CAUSE_NO_RING,
	  "to a full table in the kernel, or to hooks that interrupted one another; trace less with -e" },
};

void add_loss_causes(struct buffer *text, u32 causes, const char *backlog_trouble)
{
	const char *separator = "";

	/* It is also what a loss looks like if the ring is emptied a moment after it. */
	if (causes & ~(CAUSE_NO_RING | CAUSE_MARK_BUFFER))
		causes &= ~CAUSE_NO_RING;
	for (size_t i = 0; i < ARRAY_SIZE(explanations); i++) {
		if (!(causes & explanations[i].cause))
			continue;
		buffer_printf(text, "%s%s%s", separator, explanations[i].text,
			      explanations[i].cause == CAUSE_BACKLOG_FULL ? backlog_trouble : "");
		separator = "; and ";
	}
}
