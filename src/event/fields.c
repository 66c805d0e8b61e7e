#include "event/fields.h"

static const struct event_type framing_type;

#define DECLARATION_OF_ROW(kind, type) extern const struct event_type type;
#define ELEMENT_OF_ROW(kind, type) [kind] = &(type),

EVENT_KINDS(DECLARATION_OF_ROW)

const struct event_type *const event_types[] = { EVENT_KINDS(ELEMENT_OF_ROW) };

const char *event_kind_name(const struct event *event)
{
	const struct event_type *type = event_type(event);

	return type->kind_of ? type->kind_of(event) : type->kind;
}

const char *event_category(const struct event *event)
{
	return event_type(event)->changes_state ? NULL : event_kind_name(event);
}

const char *event_name(const struct event *event)
{
	return event_type(event)->name ? event_type(event)->name(event) : NULL;
}

const char *event_title(const struct event *event)
{
	const struct event_type *type = event_type(event);

	return type->title ? type->title(event) : event_name(event) ?: event_kind_name(event);
}

struct event_origin event_origin(const struct event *event)
{
	const struct task_record *record = (const struct task_record *)event->record;

	if (event_type(event)->began_at_record)
		return (struct event_origin){ record->comm, record->head.tid, record->head.cpu };
	return (struct event_origin){ event->thread->comm, event->thread->tid, event->cpu };
}

static void write_head(const struct event *event, struct writer *out)
{
	const struct event_type *type = event_type(event);
	struct event_origin origin = event_origin(event);
	const char *name = event_name(event);

	write_unsigned_field(out, "time", event_start(event));
	write_unsigned_field(out, "pid", event->thread->pid);
	write_unsigned_field(out, "tid", origin.tid);
	if (event->thread->inner_tid) {
		write_unsigned_field(out, "inner_pid", event->thread->inner_pid);
		write_unsigned_field(out, "inner_tid", event->thread->inner_tid);
	}
	write_text_field(out, "comm", origin.comm, COMM_SIZE, STRING_LABEL);
	if (event->cpu == UNKNOWN_CPU)
		write_label_field(out, "cpu", NULL);
	else
		write_unsigned_field(out, "cpu", origin.cpu);
	write_word_field(out, "kind", event_kind_name(event));
	if (name)
		write_text_field(out, "name", name, 0,
				 type->name_is_cut && type->name_is_cut(event) ? STRING_CUT : 0);
	if (type->head)
		type->head(event, out);
}

void write_event_duration(const struct event *event, struct writer *out)
{
	if (writer_wants(out, "duration") && event_times(event).is_timed)
		write_unsigned_field(out, "duration", event_duration(event));
	else if (writer_wants(out, "elapsed") && !event_times(event).is_timed &&
		 event_duration(event))
		write_unsigned_field(out, "elapsed", event_duration(event));
}

void event_write(const struct event *event, enum event_parts parts, struct writer *out)
{
	const struct event_type *type = event_type(event);

	if (parts & PART_HEAD)
		write_head(event, out);
	if (parts & PART_ARGUMENTS && type->arguments) {
		write_field(out, "args");
		write_begin(out, GROUP_ARGUMENTS);
		type->arguments(event, out);
		write_end(out);
	}
	if (parts & PART_OUTCOME && type->outcome)
		type->outcome(event, out);
	if (parts & PART_DETAILS)
		(type->details ?: write_event_duration)(event, out);
}
