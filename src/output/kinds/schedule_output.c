#include "output/kinds/schedule_output.h"

#include "base/time_units.h"
#include "event/faults.h"
#include "output/escape.h"
#include "output/json/json_string.h"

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

static bool is_idle(const struct peer *peer)
{
	return !peer->tid && !strncmp(peer->comm, "swapper", strlen("swapper"));
}

static const char *waker_context(const struct waker *waker)
{
	if (waker->flags & WAKEUP_INTERRUPT || is_idle(&waker->peer))
		return "interrupt";
	if (waker->flags & WAKEUP_CONTEXT_UNKNOWN)
		return "unknown";
	return waker->flags & WAKEUP_SOFTIRQ ? "softirq" : "thread";
}

static void add_waker_text(struct buffer *buffer, const struct waker *waker)
{
	const char *context = waker_context(waker);

	if (!strcmp(context, "interrupt"))
		return buffer_add_text(buffer, "woken by an interrupt");
	if (waker->flags & WAKEUP_CONTEXT_UNKNOWN)
		buffer_add_text(buffer, "woken by, or by an interrupt in, ");
	else
		buffer_add_text(buffer, waker->flags & WAKEUP_SOFTIRQ
						? "woken by a soft interrupt in "
						: "woken by ");
	add_thread_name(buffer, waker->peer.comm, waker->peer.tid);
}

static void add_peer_json(struct buffer *buffer, const struct peer *peer)
{
	buffer_printf(buffer, "\"pid\":%u,\"tid\":%u,\"comm\":", peer->pid, peer->tid);
	add_json_string(buffer, peer->comm, strnlen(peer->comm, COMM_SIZE));
}

static void add_waker_json(struct buffer *buffer, const struct waker *waker)
{
	const char *context = waker_context(waker);

	buffer_printf(buffer, "\"waker\":{\"context\":\"%s\"", context);
	if (strcmp(context, "interrupt") != 0) {
		buffer_add_char(buffer, ',');
		add_peer_json(buffer, &waker->peer);
	}
	buffer_add_char(buffer, '}');
}

static const char *reason_to_leave(const struct record *record)
{
	if (!(record->flags & SWITCH_BLOCKED))
		return "preempted";
	if (record->flags & SWITCH_STOPPED)
		return "stopped";
	return record->flags & SWITCH_UNINTERRUPTIBLE ? "uninterruptible" : "sleeping";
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
			      reason_to_leave(event->record), event->cpu);
		buffer_add_text(buffer, is_idle(&record->peer) ? "idle" : "to ");
		if (!is_idle(&record->peer))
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

void add_schedule_json(struct buffer *buffer, const struct event *event)
{
	const struct schedule_record *record = (const struct schedule_record *)event->record;
	const struct schedule *schedule = &event->thread->schedule;

	if (event->kind == EVENT_WAKEUP) {
		buffer_add_text(buffer, ",\"name\":\"sched:wakeup\",\"args\":{");
		add_waker_json(buffer, &schedule->waker);
	} else if (event->kind == EVENT_SWITCH_OUT) {
		buffer_printf(
			buffer,
			",\"name\":\"sched:switch_out\",\"args\":{\"state\":\"%s\",\"next\":{",
			reason_to_leave(event->record));
		add_peer_json(buffer, &record->peer);
		buffer_add_char(buffer, '}');
	} else {
		buffer_add_text(buffer, ",\"name\":\"sched:switch_in\",\"args\":{");
		if (schedule->last_wait)
			buffer_printf(buffer, "\"waited\":%llu", schedule->last_wait);
	}
	buffer_add_char(buffer, '}');
}

/* Only the start of a fault tells. */
static const char *access_of(const struct record *record)
{
	if (!(record->flags & FAULT_TIMED))
		return NULL;
	if (record->flags & FAULT_EXECUTE)
		return "execute";
	return record->flags & FAULT_WRITE ? "write" : "read";
}

void add_fault_text(struct buffer *buffer, const struct event *event)
{
	const struct record *record = event->record;
	const char *place = fault_place(event);

	buffer_add_text(buffer, record->flags & FAULT_MAJOR ? "major fault: " : "minor fault: ");
	buffer_add_text(buffer, access_of(record) ?: "access");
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

void add_fault_json(struct buffer *buffer, const struct event *event)
{
	const struct fault_record *fault = fault_of(event);
	const struct record *record = event->record;

	buffer_printf(
		buffer,
		",\"name\":\"%s\",\"args\":{\"address\":\"%#llx\",\"ip\":\"%#llx\",\"in_kernel\":%s,\"region\":\"%s\"",
		record->flags & FAULT_MAJOR ? "major" : "minor", fault->address,
		fault->instruction_pointer, record->flags & FAULT_IN_KERNEL ? "true" : "false",
		fault_region(event));
	if (fault_file(event)) {
		buffer_add_text(buffer, ",\"file\":");
		add_json_text(buffer, fault_file(event));
	}
	if (fault->region == REGION_FILE)
		buffer_printf(buffer, ",\"offset\":%llu", fault->offset);
	if (access_of(record))
		buffer_printf(buffer, ",\"access\":\"%s\"},\"duration\":%llu", access_of(record),
			      fault->duration);
	else
		buffer_add_char(buffer, '}');
}

/* The last wake-up within the call, or NULL. */
static const struct waker *waker_of_call(const struct event *event)
{
	const struct waker *waker = &event->thread->schedule.sleep_waker;

	return waker->time > event->call->start ? waker : NULL;
}

static bool left_cpu(const struct event *event, struct run_times *times)
{
	*times = call_times(event);
	return times->in[RUN_BLOCKED] || times->in[RUN_WAITING];
}

void add_run_times_text(struct buffer *buffer, const struct event *event)
{
	struct run_times times;

	if (!left_cpu(event, &times))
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
	if (waker_of_call(event)) {
		buffer_add_text(buffer, ", ");
		add_waker_text(buffer, waker_of_call(event));
	}
	buffer_add_char(buffer, ']');
}

void add_run_times_json(struct buffer *buffer, const struct event *event)
{
	struct run_times times;

	if (!left_cpu(event, &times))
		return;
	buffer_printf(buffer, ",\"slept\":%llu,\"waited\":%llu", times.in[RUN_BLOCKED],
		      times.in[RUN_WAITING]);
	if (times.in[RUN_UNKNOWN])
		buffer_printf(buffer, ",\"unknown\":%llu", times.in[RUN_UNKNOWN]);
	if (waker_of_call(event)) {
		buffer_add_char(buffer, ',');
		add_waker_json(buffer, waker_of_call(event));
	}
}
