/* System calls, and io_uring's operations. */
#include "event/fields.h"
#include "event/names.h"
#include "event/vcpu.h"

static const char *name_of(const struct event *event)
{
	return event->call->name;
}

static struct event_times times_of(const struct event *event)
{
	const struct call *call = event->call;

	if (call->exit)
		return (struct event_times){ call->start, call->exit->head.time, true };
	return (struct event_times){ call->start,
				     call->state == CALL_RESULT_LOST ? call->start : event->time };
}

static void write_abi(const struct event *event, struct writer *out)
{
	if (abi_is_32_bit(event->call->entry->abi))
		write_word_field(out, "abi", abi_name(event->call->entry->abi));
	else if (is_x32_call(event->call->entry))
		write_word_field(out, "abi", "x32");
}

static void write_inputs(const struct event *event, struct writer *out)
{
	call_write(event->call, CALL_SHOWN_INPUTS, out);
}

static void write_arguments(const struct event *event, struct writer *out)
{
	if (call_write(event->call, CALL_ENTRY_ARGUMENTS, out) && event->call->exit)
		call_write(event->call, CALL_EXIT_ARGUMENTS, out);
}

static void write_outcome(const struct event *event, struct writer *out)
{
	static const char *const endings[] = {
		[CALL_NEVER_RETURNED] = "unfinished",
		[CALL_DETACHED] = "detached",
		[CALL_RESULT_LOST] = "unavailable",
	};
	const struct call *call = event->call;

	write_field(out, "ret");
	if (!call->exit) {
		write_address(out, 0, ABSENT_BY_CHOICE);
		write_word_field(out, "status", endings[call->state]);
	} else if (call_failed(call)) {
		write_number(out, -1, NUMBER_SIGNED);
		write_name_field(out, "error", error_name(-call->exit->result),
				 -call->exit->result);
	} else {
		write_number(out, call->exit->result, NUMBER_SIGNED);
	}
	if (call_tampering(call) & RETURN_INJECTED)
		write_boolean_field(out, "injected", true);
	if (call_tampering(call) & RETURN_POKED)
		write_boolean_field(out, "injected_args", true);
	if (call_tampering(call) & RETURN_DELAYED)
		write_boolean_field(out, "delayed", true);
}

static void write_details(const struct event *event, struct writer *out)
{
	const struct call *call = event->call;

	if (call->exit && !call_failed(call) && writer_wants(out, "result")) {
		out->ops->field(out, "result", FIELD_UNLESS_REPEATED);
		call_write(call, CALL_RESULT, out);
	}
	write_event_duration(event, out);
	if (call_lacks_start(call) ||
	    (event->record->flags & (ENTRY_LATE | ENTRY_DELAYED)) == ENTRY_LATE)
		write_boolean_field(out, "entry_unseen", true);
}

static void write_vcpu_exit(const struct call *call, struct writer *out)
{
	const struct piece *piece = vcpu_after(call);
	u32 reason = piece ? vcpu_state_of(piece)->exit_reason : 0;

	if (piece)
		write_name_field(out, "vcpu_exit", vcpu_exit_name(reason), reason);
}

static void write_call_details(const struct event *event, struct writer *out)
{
	struct run_times times = call_times(event);

	write_details(event, out);
	if (may_run_vcpu(event->call))
		write_vcpu_exit(event->call, out);
	if (!run_times_left_cpu(&times))
		return;
	write_unsigned_field(out, "slept", times.in[RUN_BLOCKED]);
	write_unsigned_field(out, "waited", times.in[RUN_WAITING]);
	if (times.in[RUN_UNKNOWN])
		write_unsigned_field(out, "unknown", times.in[RUN_UNKNOWN]);
	if (call_waker(event))
		write_waker(out, call_waker(event));
}

static void write_operation_details(const struct event *event, struct writer *out)
{
	write_details(event, out);
	write_unsigned_field(out, "user_data", event->call->entry->instruction_pointer);
}

const struct event_type call_entry_type = {
	.began_at_record = true,
	.name = name_of,
	.times = times_of,
	.arguments = write_inputs,
};

const struct event_type call_type = {
	"syscall",
	.began_at_record = true,
	.name = name_of,
	.times = times_of,
	.head = write_abi,
	.arguments = write_arguments,
	.outcome = write_outcome,
	.details = write_call_details,
};

const struct event_type operation_type = {
	"uring",
	.began_at_record = true,
	.name = name_of,
	.times = times_of,
	.head = write_abi,
	.arguments = write_arguments,
	.outcome = write_outcome,
	.details = write_operation_details,
};
