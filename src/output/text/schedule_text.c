#include "output/text/schedule_text.h"

#include "base/time_units.h"
#include "event/faults.h"
#include "output/escape.h"

void add_milliseconds(struct buffer *buffer, u64 nanoseconds, unsigned int width)
{
	u64 microseconds = (nanoseconds + NS_PER_US / 2) / NS_PER_US;
	u64 whole = microseconds / 1000;

	unsigned int fraction = microseconds - 1000 * whole;

	buffer_add_padded(buffer, whole, width, ' ');

	char *next = buffer_extend(buffer, 4);

	next[0] = '.';
	next[1] = (char)('0' + fraction / 100);
	memcpy(next + 2, &digit_pairs[fraction % 100 * 2], 2);
}

void add_thread_name(struct buffer *buffer, const char *comm, u32 tid)
{
	add_escaped(buffer, comm, strnlen(comm, COMM_SIZE), ESCAPE_OCTAL, NULL);
	buffer_add_char(buffer, '/');
	buffer_add_unsigned(buffer, tid);
}

static void add_waker_text(struct buffer *buffer, const struct waker *waker)
{
	static const char *const openings[] = {
		[WAKER_THREAD] = "woken by ",
		[WAKER_SOFTIRQ] = "woken by a soft interrupt in ",
		[WAKER_INTERRUPT] = "woken by an interrupt",
		[WAKER_UNKNOWN] = "woken by, or by an interrupt in, ",
	};

	buffer_add_text(buffer, openings[waker_context(waker)]);
	if (waker_context(waker) != WAKER_INTERRUPT)
		add_thread_name(buffer, waker->peer.comm, waker->peer.tid);
}

void add_schedule_text(struct buffer *buffer, const struct event *event)
{
	const struct schedule_record *record = (const struct schedule_record *)event->record;
	const struct schedule *schedule = &event->thread->schedule;

	if (event->kind == EVENT_WAKEUP) {
		buffer_add_text(buffer, "sched:wakeup ");
		add_waker_text(buffer, &schedule->waker);
	} else if (event->kind == EVENT_SWITCH_OUT) {
		buffer_printf(buffer, "sched:switch_out %s, CPU %u goes ",
			      switch_reason(event->record), event->cpu);
		buffer_add_text(buffer, peer_is_idle(&record->peer) ? "idle" : "to ");
		if (!peer_is_idle(&record->peer))
			add_thread_name(buffer, record->peer.comm, record->peer.tid);
	} else {
		buffer_printf(buffer, "sched:switch_in on CPU %u", event->cpu);
		if (!schedule->last_wait)
			return;
		buffer_add_text(buffer, ", after waiting ");
		add_milliseconds(buffer, schedule->last_wait, 0);
		buffer_add_text(buffer, " ms");
	}
}

void add_fault_text(struct buffer *buffer, const struct event *event)
{
	const struct record *record = event->record;
	const char *place = fault_place(event);

	buffer_add_text(buffer, record->flags & FAULT_MAJOR ? "major fault: " : "minor fault: ");
	buffer_add_text(buffer, fault_access(event) ?: "access");
	buffer_add_text(buffer,
			record->flags & FAULT_IN_KERNEL ? " by the kernel at 0x" : " at 0x");
	buffer_add_hex(buffer, fault_of(event)->address, 1);
	buffer_add_text(buffer, " in ");
	add_escaped(buffer, place, strlen(place), ESCAPE_OCTAL, NULL);
	if (fault_of(event)->region == REGION_FILE) {
		buffer_add_text(buffer, "+0x");
		buffer_add_hex(buffer, fault_of(event)->offset, 1);
	}
}

void add_run_times_text(struct buffer *buffer, const struct event *event)
{
	struct run_times times = call_times(event);

	if (!run_times_left_cpu(&times))
		return;
	buffer_add_text(buffer, " [slept ");
	add_milliseconds(buffer, times.in[RUN_BLOCKED], 0);
	buffer_add_text(buffer, " ms, waited ");
	add_milliseconds(buffer, times.in[RUN_WAITING], 0);
	buffer_add_text(buffer, " ms for a CPU");
	if (times.in[RUN_UNKNOWN]) {
		buffer_add_text(buffer, ", ");
		add_milliseconds(buffer, times.in[RUN_UNKNOWN], 0);
		buffer_add_text(buffer, " ms unknown");
	}
	if (call_waker(event)) {
		buffer_add_text(buffer, ", ");
		add_waker_text(buffer, call_waker(event));
	}
	buffer_add_char(buffer, ']');
}
