/* The irregular attributes of the bpf call. */
#include <linux/bpf.h>
#include <string.h>
#include <sys/param.h>

#include "syscall/decoders/shared.h"

/* The bytes past those that are known. The parameter is where they end. */
void decode_bpf_excess(struct decoder *d, struct value value)
{
	u64 start = d->member->offset, end = d->parameters[0];

	if (d->out->for_people) {
		if (!d->limits.verbose)
			return write_more(d->out, 0, ABSENT_BY_CHOICE);
		write_field(d->out, "extra_data");
	}
	write_string(d->out, value.bytes, MIN(value.size, end - start), STRING_HEX);
	write_comment(d->out, "bytes %llu..%llu", start, end - 1);
}

/* A pointer is not followed if the call's size cuts it in two, or cuts its count. */
void decode_bpf_pointer(struct decoder *d, struct value pointer)
{
	u64 address = value_number(pointer);
	bool is_cut = pointer.address && !value_in_memory(d, pointer.type, pointer.address).size;
	bool count_is_cut = call_argument(d, 2) % sizeof(u32) &&
			    pieces_memory(d->memory, address, 1).rest == ABSENT_UNCAPTURED;

	decode_pointer_when(d, pointer, !is_cut && !count_is_cut);
}

static void write_kernel_version(struct decoder *d, struct value value)
{
	u32 version = value_number(value);

	write_begin_labelled(d->out, GROUP_CALL, "KERNEL_VERSION");
	write_member(d, "major", TYPE_u64, version >> 16);
	write_member(d, "minor", TYPE_u64, version >> 8 & 0xff);
	write_member(d, "patch", TYPE_u64, version & 0xff);
	write_end(d->out);
}

void decode_bpf_kernel_version(struct decoder *d, struct value value)
{
	write_forms(d, value, decode_value, write_kernel_version);
}

/* The attributes as they were at entry, and then the count if the call has changed it. */
void decode_bpf_batch(struct decoder *d, struct value pointer)
{
	u64 place = value_number(pointer) + offsetof(union bpf_attr, batch.count);
	struct value done = value_in_memory(d, type_of(d, TYPE_u32), place);

	d->memory = &d->at_entry;

	struct value asked = value_in_memory(d, done.type, place);

	decode_value(d, pointer);
	if (!asked.size || !done.size || value_number(asked) == value_number(done))
		return;
	write_changed(d->out);
	write_begin(d->out, GROUP_STRUCT);
	write_field(d->out, "batch");
	write_begin(d->out, GROUP_STRUCT);
	write_field(d->out, "count");
	decode_value(d, done);
	write_end(d->out);
	write_end(d->out);
}

/* The parameter is the descriptor. The struct round this member has the pointer as both types. */
void decode_bpf_object_details(struct decoder *d, struct value pointer)
{
	const char *label = descriptor_label(d, (int)d->parameters[0]);

	if (!strcmp(label, "bpf-map"))
		pointer = value_field(d->scope->value, "map");
	else if (!strcmp(label, "bpf-prog"))
		pointer = value_field(d->scope->value, "program");
	decode_value(d, pointer);
}
