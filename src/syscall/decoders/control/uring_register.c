/* The irregular arguments of io_uring_register. */
#include "base/memory.h"
#include "syscall/decoder.h"

#define PROBED_OPERATION_LIMIT 256
#define NESTED_QUERY_LIMIT 48 /* fields nest no deeper than about 64 */

/* The parameter is the byte that a known kind gives a meaning to. */
void decode_uring_restriction_kind(struct decoder *d, struct value value)
{
	u64 operand = d->parameters[0];

	decode_value(d, value);
	if (!enum_name(value.type, value_number(value)))
		write_comment(d->out, "op: %#llx", operand);
}

/* The text has query_data twice: as an address, and later as what it points to. */
void decode_uring_query_address(struct decoder *d, struct value value)
{
	if (d->out->for_people)
		write_field(d->out, "query_data");
	decode_value(d, value);
}

/* Each query is written inside the one before it. The parameter is how many to follow. */
void decode_uring_queries(struct decoder *d, struct value pointer)
{
	u64 address = value_number(pointer), shown = 0;
	u64 limit = MIN(d->parameters[0], d->out->for_people ? UINT64_MAX : NESTED_QUERY_LIMIT);

	for (;; shown++) {
		if (!address || d->limits.shallow || shown == limit) {
			write_address(d->out, address, ABSENT_BY_CHOICE);
			if (address && !d->limits.shallow)
				write_comment(d->out, "...");
			break;
		}

		struct value query = value_in_memory(d, type_of(d, TYPE_uring_query), address);

		if (!query.size) {
			write_address(d->out, address, d->rest);
			break;
		}
		write_begin(d->out, GROUP_STRUCT);
		decode_members(d, query);
		write_field(d->out, "next_entry");
		address = field_number(query, "next_entry");
	}
	while (shown--)
		write_end(d->out);
}

/* `bytes` has the header and room for the operations. */
static void write_probe(struct decoder *d, struct value bytes, u64 count)
{
	const struct type *header = type_of(d, TYPE_uring_probe_header);
	const struct type *operation = type_of(d, TYPE_uring_probed_operation);

	write_begin(d->out, GROUP_STRUCT);
	decode_members(d, value_part(bytes, header, 0, header->size));
	write_field(d->out, "ops");
	write_begin(d->out, GROUP_ARRAY);
	for (u64 i = 0; i < count; i++) {
		struct value next = value_part(bytes, operation, header->size + i * operation->size,
					       operation->size);

		if (!next.size || (i >= d->limits.string_limit && !d->limits.verbose)) {
			write_more(d->out, 0, ABSENT_BY_CHOICE);
			break;
		}
		decode_value(d, next);
	}
	write_end(d->out);
	write_end(d->out);
}

/* The kernel wants all zeros, so the input is shown only if it is wrong. */
void decode_uring_probe(struct decoder *d, struct value pointer)
{
	const struct type *header = type_of(d, TYPE_uring_probe_header);
	u64 address = value_number(pointer), count = d->parameters[0];
	u64 size = header->size + count * type_of(d, TYPE_uring_probed_operation)->size;

	if (!address || count > PROBED_OPERATION_LIMIT || d->limits.shallow)
		return write_address(d->out, address, ABSENT_BY_CHOICE);

	struct byte_range input = pieces_memory(&d->at_entry, address, size);
	struct byte_range output = pieces_memory(&d->at_exit, address, size);
	struct value answer = { header, address, output.bytes, output.size };

	if (input.size < size)
		return write_address(d->out, address, input.rest);
	if (!is_all_zero(input.bytes, input.size)) {
		write_probe(d, (struct value){ header, address, input.bytes, size }, count);
		if (!call_succeeded(d))
			return;
		write_changed(d->out);
	}
	if (call_succeeded(d) && output.size == size)
		write_probe(d, answer, field_number(answer, "ops_len"));
	else
		write_address(d->out, address, ABSENT_BY_CHOICE);
}

/* Returns false if the array runs into memory that cannot be read. */
static bool write_worker_limits(struct decoder *d, const struct type *array, u64 address, u64 count)
{
	write_begin(d->out, GROUP_ARRAY);
	for (u64 i = 0; i < count; i++) {
		struct value limit =
			value_in_memory(d, array->inner, address + i * array->inner->size);
		const struct type *kind = type_of(d, TYPE_uring_worker_kind);

		if (!limit.size || i >= elements_shown(array, &d->limits)) {
			write_more(d->out, limit.address, limit.size ? ABSENT_BY_CHOICE : d->rest);
			write_end(d->out);
			return limit.size;
		}
		write_begin(d->out, GROUP_ENTRY);
		decode_number(d, kind, i);
		decode_value(d, limit);
		write_end(d->out);
	}
	write_end(d->out);
	return true;
}

/* The new limits go in, and the old ones come out. */
void decode_uring_worker_limits(struct decoder *d, struct value pointer)
{
	const struct type *array = pointer.type->inner;
	u64 address = value_number(pointer), count = d->parameters[0];

	d->memory = &d->at_entry;
	if (!count || !value_in_memory(d, array->inner, address).size)
		return decode_value(d, pointer);
	if (!write_worker_limits(d, array, address, count))
		return;
	write_changed(d->out);
	d->memory = &d->at_exit;
	if (call_succeeded(d))
		write_worker_limits(d, array, address, count);
	else
		write_address(d->out, address, ABSENT_BY_CHOICE);
}
