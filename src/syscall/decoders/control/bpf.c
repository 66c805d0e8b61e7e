/* The irregular attributes of the bpf call. */
#include <linux/bpf.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "event/definitions.h"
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

void decode_bpf_fixed(struct decoder *d, struct value value)
{
	decode_padded(d, value, value.type, value.type->size);
}

/* Nanoseconds since the boot. Older recordings do not say when that was. */
void decode_bpf_load_time(struct decoder *d, struct value value)
{
	const struct definition *boot =
		d->call->definitions ? definitions_find(d->call->definitions, DEFINE_BOOT, 0)
				     : NULL;

	decode_value(d, value);
	if (!boot || boot->size < sizeof(s64) || d->out->constants == CONSTANTS_RAW)
		return;

	__int128 time = (s64)read_number((const u8 *)boot->bytes, sizeof(s64), true);

	write_date_comment(d, (s64)((time + value_number(value)) / NS_PER_SECOND), 0, 9);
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

/* The attributes, and at exit the count if the call has changed it. The parameter is their size. */
void decode_bpf_batch(struct decoder *d, struct value pointer)
{
	if (d->memory == &d->at_entry)
		return decode_value(d, pointer);

	u64 offset = offsetof(union bpf_attr, batch.count), size = d->parameters[0];
	struct byte_range before = pieces_memory(&d->at_entry, value_number(pointer), size);
	struct byte_range after = pieces_memory(&d->at_exit, value_number(pointer), size);

	if (size <= offset || before.size < size || after.size < size)
		return;

	u32 done = read_number(after.bytes + offset, size - offset, false);

	if (done == (u32)read_number(before.bytes + offset, size - offset, false))
		return;
	write_changed(d->out);
	write_begin(d->out, GROUP_STRUCT);
	write_field(d->out, "batch");
	write_begin(d->out, GROUP_STRUCT);
	write_member(d, "count", TYPE_u32, done);
	write_end(d->out);
	write_end(d->out);
}

/* The parameter is the descriptor. The struct round this member has the pointer as both types. */
void decode_bpf_object_details(struct decoder *d, struct value pointer)
{
	const char *label = descriptor_label(d, (int)d->parameters[0]);

	if (!strcmp(label, "bpf-map"))
		pointer.type = value_field(d->scope->value, "map").type;
	else if (!strcmp(label, "bpf-prog"))
		pointer.type = value_field(d->scope->value, "program").type;
	decode_value(d, pointer);
}
