#include "output/text/data_dump.h"

#include <stdio.h>

#include "base/memory.h"

#define BYTES_PER_LINE 16
#define DEPTH_LIMIT 8

/*
 * Finds the data among a call's arguments. It lies in a buffer, in iovecs, or in messages of them.
 */
struct dumper {
	struct writer writer;
	struct buffer *buffer;
	const struct number_set *descriptors;
	bool writes;
	const char *field;	 /* the last one named */
	bool base_is_unreadable; /* of the current iovec */
	u64 message_count;	 /* that were transferred */
	bool descriptor_seen;
	bool wanted;
	unsigned int depth;
	struct level {
		bool is_array;
		unsigned int elements;
		size_t start; /* of an array's dumps in the buffer */
		bool has_data;
	} levels[DEPTH_LIMIT];
};

static struct dumper *dumper_of(struct writer *out)
{
	return container_of(out, struct dumper, writer);
}

static void add_lines(struct buffer *buffer, const u8 *bytes, size_t size)
{
	unsigned int digits = 5;

	while ((size - 1) >> 4 * digits)
		digits++;
	for (size_t start = 0; start < size; start += BYTES_PER_LINE) {
		buffer_add_text(buffer, " | ");
		buffer_add_hex(buffer, start, digits);
		for (size_t i = start; i < start + BYTES_PER_LINE; i++) {
			buffer_repeat(buffer, ' ', i % 8 ? 1 : 2);
			if (i < size)
				buffer_add_hex(buffer, bytes[i], 2);
			else
				buffer_repeat(buffer, ' ', 2);
		}
		buffer_repeat(buffer, ' ', 2);
		for (size_t i = start; i < start + BYTES_PER_LINE; i++)
			buffer_add_char(buffer,
					(char)(i >= size			    ? ' '
					       : bytes[i] >= ' ' && bytes[i] < 0x7f ? bytes[i]
										    : '.'));
		buffer_add_text(buffer, " |\n");
	}
}

/* The innermost array that is open below `depth`, or NULL. */
static struct level *array_within(struct dumper *dumper, unsigned int depth)
{
	while (depth--) {
		if (depth < DEPTH_LIMIT && dumper->levels[depth].is_array)
			return &dumper->levels[depth];
	}
	return NULL;
}

static void dump_begin(struct writer *out, enum group group, const char *label)
{
	struct dumper *dumper = dumper_of(out);

	if (dumper->depth && dumper->depth <= DEPTH_LIMIT)
		dumper->levels[dumper->depth - 1].elements++;
	if (dumper->depth == 1 && dumper->levels[0].elements > dumper->message_count)
		dumper->wanted = false;
	if (dumper->depth < DEPTH_LIMIT)
		dumper->levels[dumper->depth] =
			(struct level){ group == GROUP_ARRAY, .start = dumper->buffer->size };
	dumper->depth++;
}

static void dump_end(struct writer *out)
{
	dumper_of(out)->depth--;
}

static void dump_field(struct writer *out, const char *name, enum field_style style)
{
	dumper_of(out)->field = name;
}

static void dump_address(struct writer *out, u64 address, enum absence absence)
{
	struct dumper *dumper = dumper_of(out);

	dumper->base_is_unreadable = !strcmp(dumper->field, "iov_base");
}

static void add_buffer_heading(struct dumper *dumper, const struct level *iovecs, u64 size)
{
	if (iovecs && size)
		buffer_printf(dumper->buffer, " * %llu bytes in buffer %u\n", size,
			      iovecs->elements - 1);
}

/* The count follows the buffers, so this goes in before their dumps. */
static void add_message_heading(struct dumper *dumper, const struct level *messages, u64 count)
{
	struct buffer *buffer = dumper->buffer;
	size_t start = messages[1].start;
	char heading[64];
	size_t size = snprintf(heading, sizeof(heading), " = %llu buffers in vector %u\n", count,
			       messages->elements - 1);

	buffer_reserve(buffer, size);
	memmove(buffer->bytes + start + size, buffer->bytes + start, buffer->size - start);
	memcpy(buffer->bytes + start, heading, size);
	buffer->size += size;
}

static void dump_number(struct writer *out, u64 value, enum number_format format)
{
	struct dumper *dumper = dumper_of(out);
	const struct level *array = array_within(dumper, dumper->depth);

	if (dumper->wanted && array && dumper->depth <= DEPTH_LIMIT) {
		if (dumper->base_is_unreadable && dumper->writes &&
		    !strcmp(dumper->field, "iov_len"))
			add_buffer_heading(dumper, array, value);
		else if (array + 1 < dumper->levels + dumper->depth &&
			 !strcmp(dumper->field, "msg_iovlen"))
			add_message_heading(dumper, array, value);
	}
	dumper->base_is_unreadable = false;
}

static void dump_descriptor(struct writer *out, const struct descriptor *descriptor)
{
	struct dumper *dumper = dumper_of(out);

	if (!dumper->descriptor_seen)
		dumper->wanted = number_set_has(dumper->descriptors, descriptor->number);
	dumper->descriptor_seen = true;
}

static void dump_string(struct writer *out, const void *bytes, size_t size, unsigned int flags)
{
	struct dumper *dumper = dumper_of(out);
	struct level *iovecs = array_within(dumper, dumper->depth);

	if (!(flags & STRING_DATA) || !dumper->wanted)
		return;
	if (iovecs)
		iovecs->has_data = true;
	add_buffer_heading(dumper, iovecs, size);
	if (size)
		add_lines(dumper->buffer, bytes, size);
	if (flags & STRING_CUT)
		buffer_add_text(dumper->buffer, " | <cut short: raise --capture-limit> |\n");
}

/* The kernel refuses an array of iovecs that it cannot read whole, so nothing was transferred. */
static void dump_more(struct writer *out, u64 address, enum absence absence)
{
	struct dumper *dumper = dumper_of(out);
	struct level *array = array_within(dumper, dumper->depth);

	if (absence == ABSENT_UNREADABLE && array && array->has_data) {
		dumper->buffer->size = array->start;
		array->has_data = false;
	}
}

static bool is_reading(const struct call *call)
{
	return strstr(call->name, "read") || strstr(call->name, "rec");
}

void add_data_dump(struct buffer *buffer, const struct call *call, const struct number_set *reads,
		   const struct number_set *writes)
{
	struct writer_ops ops = writer_ignoring_ops;
	struct dumper dumper = {
		{ &ops }, buffer, is_reading(call) ? reads : writes, !is_reading(call), ""
	};

	dumper.message_count = strstr(call->name, "mmsg") && !call_failed(call)
				       ? (u64)call->exit->result
				       : UINT64_MAX;
	ops.begin = dump_begin;
	ops.end = dump_end;
	ops.field = dump_field;
	ops.address = dump_address;
	ops.number = dump_number;
	ops.more = dump_more;
	ops.descriptor = dump_descriptor;
	ops.string = dump_string;
	call_write(call, CALL_DATA, &dumper.writer);
}
