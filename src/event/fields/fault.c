#include "event/faults.h"
#include "event/fields.h"

static const char *name_of(const struct event *event)
{
	return event->record->flags & FAULT_MAJOR ? "major" : "minor";
}

static const char *title_of(const struct event *event)
{
	return event->record->flags & FAULT_MAJOR ? "major fault" : "minor fault";
}

static struct event_times times_of(const struct event *event)
{
	return (struct event_times){ event->time - fault_of(event)->duration, event->time,
				     event->record->flags & FAULT_TIMED };
}

static void write_arguments(const struct event *event, struct writer *out)
{
	const struct fault_record *fault = fault_of(event);
	const char *file = writer_wants(out, "file") ? fault_file(event) : NULL;

	write_address_field(out, "address", fault->address);
	write_address_field(out, "ip", fault->instruction_pointer);
	write_boolean_field(out, "in_kernel", event->record->flags & FAULT_IN_KERNEL);
	write_word_field(out, "region", fault_region(event));
	if (file)
		write_text_field(out, "file", file, 0, STRING_PATH | STRING_LABEL);
	if (fault->region == REGION_FILE)
		write_unsigned_field(out, "offset", fault->offset);
	if (fault_access(event))
		write_word_field(out, "access", fault_access(event));
}

const struct event_type fault_type = {
	"fault",
	.name = name_of,
	.title = title_of,
	.times = times_of,
	.arguments = write_arguments,
};
