/* struct perf_event_attr, which holds its own size, bit fields, and events packed into numbers. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "syscall/decoders/shared.h"

#define ATTRIBUTES_SIZE_LIMIT 256
#define FIRST_RESERVED_BIT 38

/* The parameters say which bits of the struct these are. */
void decode_reserved_bits(struct decoder *d, struct value value)
{
	decode_value(d, value);
	write_comment(d->out, "Bits %llu..%llu", d->parameters[0], d->parameters[1]);
}

void decode_perf_stack_limit(struct decoder *d, struct value value)
{
	u64 reserved = value_number(value) >> 16;

	write_number(d->out, (u16)value_number(value), NUMBER_UNSIGNED);
	if (reserved)
		write_comment(d->out, "bytes 110..111: %#llx", reserved);
}

void decode_perf_size(struct decoder *d, struct value value)
{
	decode_value(d, value);
	d->memory = &d->at_exit;

	struct value wanted = value_in_memory(d, value.type, value.address);

	if (call_result(d) == -E2BIG && wanted.size &&
	    value_number(wanted) != value_number(value)) {
		write_changed(d->out);
		decode_value(d, wanted);
	}
}

static struct spelling spell_shifted(u64 number, int shift)
{
	struct spelling part = { "" };

	if (number)
		snprintf(part.text, sizeof(part.text), "%#llx<<%d|", number, shift);
	return part;
}

/* The upper half chooses among the counter units of a processor with several kinds of core. */
void decode_perf_hardware_event(struct decoder *d, struct value value)
{
	u64 config = value_number(value);

	if (write_phrase(d->out, "%s%s", spell_shifted(config >> 32, 32).text,
			 spell_constant(d, TYPE_perf_hardware_event, (u32)config).text))
		return;
	write_begin(d->out, GROUP_STRUCT);
	write_member(d, "pmu", TYPE_u32, config >> 32);
	write_member(d, "event", TYPE_perf_hardware_event, config);
	write_end(d->out);
}

void decode_perf_cache_event(struct decoder *d, struct value value)
{
	u64 config = value_number(value);
	u8 cache = config, operation = config >> 8, result = config >> 16, unused = config >> 24;

	if (write_phrase(d->out, "%s%s%s<<16|%s<<8|%s", spell_shifted(config >> 32, 32).text,
			 spell_shifted(unused, 24).text,
			 spell_constant(d, TYPE_perf_cache_result, result).text,
			 spell_constant(d, TYPE_perf_cache_operation, operation).text,
			 spell_constant(d, TYPE_perf_cache, cache).text))
		return;
	write_begin(d->out, GROUP_STRUCT);
	write_member(d, "pmu", TYPE_u32, config >> 32);
	write_member(d, "cache", TYPE_perf_cache, cache);
	write_member(d, "op", TYPE_perf_cache_operation, operation);
	write_member(d, "result", TYPE_perf_cache_result, result);
	if (unused)
		write_member(d, "unused", TYPE_x8, unused);
	write_end(d->out);
}

/* Without -v, only those that are set; precise_ip, the one with two bits, always. */
static void write_bit_fields(struct decoder *d, u64 bits)
{
	static const char *const skids[] = { "arbitrary skid", "constant skid",
					     "requested to have 0 skid", "must have 0 skid" };
	const struct names *fields = type_of(d, TYPE_perf_bit_fields)->names;

	for (const struct name *field = fields->entries; field < fields->entries + fields->count;
	     field++) {
		u64 number = (bits & field->mask) >> __builtin_ctzll(field->mask);
		bool is_skid = __builtin_popcountll(field->mask) > 1;

		if (number || is_skid || d->limits.verbose)
			write_member(d, field->name, TYPE_u8, number);
		if (is_skid)
			write_comment(d->out, "%s", skids[number]);
	}
	if (bits >> FIRST_RESERVED_BIT) {
		write_member(d, "__reserved_1", TYPE_x64, bits >> FIRST_RESERVED_BIT);
		write_comment(d->out, "Bits 63..%d", FIRST_RESERVED_BIT);
	}
}

void decode_perf_attributes(struct decoder *d, struct value pointer)
{
	const struct type *choice = type_of(d, TYPE_perf_event_choice);
	const struct type *details = type_of(d, TYPE_perf_event_details);
	u64 address = value_number(pointer);
	u8 bytes[ATTRIBUTES_SIZE_LIMIT] = { 0 };

	if (!address || d->limits.shallow)
		return write_address(d->out, address, ABSENT_BY_CHOICE);
	d->memory = &d->at_entry;

	struct value first = value_in_memory(d, choice, address);

	if (!first.size)
		return write_address(d->out, address, d->rest);

	u64 size = field_number(first, "size") ?: PERF_ATTR_SIZE_VER0;
	struct byte_range all = pieces_memory(
		d->memory, address, d->limits.verbose ? MIN(size, details->size) : first.size);

	if (size < PERF_ATTR_SIZE_VER0 || all.rest != ABSENT_BY_CHOICE)
		return write_address(d->out, address, all.rest);
	memcpy(bytes, all.bytes, MIN(all.size, sizeof(bytes)));

	write_begin(d->out, GROUP_STRUCT);
	decode_members(d, first);
	write_bit_fields(d, field_number(first, "bits"));
	if (d->limits.verbose)
		decode_members(d, (struct value){ details, address, bytes, details->size });
	else
		write_more(d->out, 0, ABSENT_BY_CHOICE);
	write_end(d->out);
}
