/*
 * Keeps the time of day right when the clock is set or the machine is suspended. The drainer sees
 * such a change only afterwards, so the back end notes each moment at which one may have come.
 */
#pragma once

#include "abi/ring.h"
#include "base/buffer.h"

struct clock_watch {
	s64 realtime_offset;
	s64 boot_offset; /* it grows with each suspend */
	s64 boot;	 /* as it was last defined */
	u64 looked;
	u64 noted; /* the time of the last note that was taken */
	u64 notes_taken;
	u64 changed; /* the time of the last change */
	u32 changes;
	bool notes_follow_changes; /* those of clock_watch_note() do; a hook's come before one */
};

void clock_watch_init(struct clock_watch *watch);

/* Appends a DEFINE_CLOCK for each change since the last call, and a DEFINE_BOOT if due. */
void clock_watch_poll(struct clock_watch *watch, const volatile struct clock_notes *notes,
		      struct buffer *batch);

/* For a back end in user space, before each event: adds a note if the clock has changed. */
void clock_watch_note(struct clock_watch *watch, volatile struct clock_notes *notes, u64 now);
