#include "capture/clock_watch.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "capture/clock.h"
#include "event/definitions.h"

/* Less may be the error of reading two clocks. Smaller steps add up until they count. */
#define LEAST_STEP (100 * NS_PER_US)

/* How long a noted call may take to set the clock. */
#define NOTE_LIFETIME (100 * NS_PER_MS)

static bool differ(s64 first, s64 second)
{
	return (u64)llabs(first - second) > LEAST_STEP;
}

/* Whole seconds, if the machine knows of leap seconds at all. */
static s64 tai_lead(void)
{
	s64 lead = clock_distance(CLOCK_TAI) - clock_distance(CLOCK_REALTIME);

	return (lead + (s64)NS_PER_SECOND / 2) / (s64)NS_PER_SECOND * (s64)NS_PER_SECOND;
}

void clock_watch_init(struct clock_watch *watch)
{
	*watch = (struct clock_watch){ clock_realtime_offset(), clock_distance(CLOCK_BOOTTIME),
				       .looked = clock_now() };
}

static void define_change(struct clock_watch *watch, struct clock_change change,
			  struct buffer *batch)
{
	add_definition(batch, DEFINE_CLOCK, watch->changes++, &change, sizeof(change));
	watch->realtime_offset = change.realtime_offset;
	watch->changed = change.time;
}

/* The offset has been this one since an event at `time`, which may be before it was observed. */
static void take_change(struct clock_watch *watch, u64 time, s64 offset, struct buffer *batch)
{
	if (differ(offset, watch->realtime_offset)) {
		define_change(watch, (struct clock_change){ MAX(time, watch->changed), offset },
			      batch);
		watch->boot_offset = clock_distance(CLOCK_BOOTTIME);
	} else if (time < watch->changed) {
		watch->changes--;
		define_change(watch, (struct clock_change){ time, offset }, batch);
	}
}

/* The time of day had this offset at `time`. */
static void observe(struct clock_watch *watch, u64 time, s64 offset, struct buffer *batch)
{
	if (differ(offset, watch->realtime_offset)) {
		struct clock_change change = { time, offset };
		s64 boot_offset = clock_distance(CLOCK_BOOTTIME);

		/* Threads are frozen well before a suspend, and thawed well after it. */
		if (differ(boot_offset, watch->boot_offset) && time > watch->looked)
			change.time -= (time - watch->looked) / 2;
		else if (watch->noted + NOTE_LIFETIME > watch->looked)
			change.time = watch->noted + 1;
		define_change(watch, change, batch);
		watch->boot_offset = boot_offset;
		watch->noted = 0;
	}
	watch->looked = MAX(watch->looked, time);
}

void clock_watch_poll(struct clock_watch *watch, const volatile struct clock_notes *notes,
		      struct buffer *batch)
{
	u64 count, now;
	s64 offset;

	/* So that this reading comes after all the notes, and before any other. */
	do {
		count = __atomic_load_n(&notes->count, __ATOMIC_ACQUIRE);
		offset = clock_realtime_offset();
		now = clock_now();
	} while (count != notes->count && now - watch->looked < NOTE_LIFETIME);

	watch->notes_taken = MAX(watch->notes_taken + CLOCK_NOTE_COUNT, count) - CLOCK_NOTE_COUNT;
	for (; watch->notes_taken < count; watch->notes_taken++) {
		struct clock_note note = notes->ring[watch->notes_taken % CLOCK_NOTE_COUNT];

		if (watch->notes_follow_changes) {
			take_change(watch, note.time, note.tai_offset - tai_lead(), batch);
		} else {
			observe(watch, note.time, note.tai_offset - tai_lead(), batch);
			watch->noted = note.time;
		}
	}
	observe(watch, now, offset, batch);

	s64 boot = watch->realtime_offset - watch->boot_offset;

	if (boot != watch->boot)
		add_definition(batch, DEFINE_BOOT, 0, &boot, sizeof(boot));
	watch->boot = boot;
}

void clock_watch_note(struct clock_watch *watch, volatile struct clock_notes *notes, u64 now)
{
	if (!differ(read_nanoseconds(CLOCK_REALTIME) - (s64)now, watch->realtime_offset))
		return;

	s64 offset = clock_realtime_offset();

	if (!differ(offset, watch->realtime_offset))
		return;
	add_clock_note(notes, now, offset + tai_lead());
	watch->realtime_offset = offset;
}
