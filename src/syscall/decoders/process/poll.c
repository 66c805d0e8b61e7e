/* The notes after the results of poll and select: what is ready, and the time that is left. */
#include <sys/param.h>

#include "base/memory.h"
#include "syscall/decoders/shared.h"

#define SELECT_LIMIT 0x100000

/* Returns true if the note is complete. */
static bool write_timeout(struct decoder *d)
{
	if (!call_result(d)) {
		write_quiet_field(d->out, "outcome");
		write_word(d->out, "Timeout");
	}
	return !call_result(d);
}

static void write_time_left(struct decoder *d, struct value arguments)
{
	struct value left = value_field(arguments, "left");

	if (!value_number(left))
		return;
	write_field(d->out, "left");
	decode_value(d, left);
}

static void write_ready_entries(struct decoder *d, u64 address, u64 count)
{
	const struct type *type = type_of(d, TYPE_pollfd_ready);
	struct byte_range range = pieces_memory(d->memory, address, count * type->size);
	struct value entries = { type, address, range.bytes, range.size };
	u64 limit = d->limits.verbose ? count : d->limits.string_limit, shown = 0;
	bool begun = false;

	for (u64 i = 0; i < count; i++) {
		struct value entry = value_part(entries, type, i * type->size, type->size);
		bool present = entry.size == type->size;

		if (present && !field_number(entry, "revents"))
			continue;
		if (!begun) {
			write_quiet_field(d->out, "ready");
			write_begin(d->out, GROUP_ARRAY);
			begun = true;
		}
		if (present && shown++ < limit) {
			decode_value(d, entry);
			continue;
		}
		if (!present && range.rest == ABSENT_UNREADABLE)
			write_address(d->out, address + i * type->size, range.rest);
		else
			write_more(d->out, 0, present ? ABSENT_BY_CHOICE : range.rest);
		break;
	}
	if (begun)
		write_end(d->out);
}

void decode_poll_outcome(struct decoder *d, struct value value)
{
	struct value arguments = d->scope->value;
	u64 address = field_number(arguments, "ready");
	u64 count = field_number(arguments, "nfds");

	if (write_timeout(d) || d->limits.shallow || !address || !count)
		return;
	write_ready_entries(d, address, count);
	write_time_left(d, arguments);
}

/* The parameter is nfds. */
void decode_select_set(struct decoder *d, struct value value)
{
	decode_pointer_when(d, value, (s64)d->parameters[0] > 0);
}

/* Writes at most `limit` descriptors, and returns how many. */
static u64 write_ready_set(struct decoder *d, const char *name, u64 address, u64 count, u64 limit)
{
	u64 size = roundup(howmany(count, 8), d->abi->long_size);
	struct byte_range set = pieces_memory(d->memory, address, size);
	u64 shown = 0;

	if (set.rest == ABSENT_UNREADABLE)
		return 0;
	for (u64 fd = 0; fd < MIN(count, 8 * set.size) && shown < limit; fd++) {
		if (!(set.bytes[fd / 8] >> fd % 8 & 1))
			continue;
		if (!shown++) {
			write_field(d->out, name);
			write_begin(d->out, GROUP_SET);
		}
		write_number(d->out, fd, NUMBER_UNSIGNED);
	}
	if (shown && shown < limit && set.rest == ABSENT_UNCAPTURED)
		write_more(d->out, 0, set.rest);
	if (shown)
		write_end(d->out);
	return shown;
}

static void write_select_outcome(struct decoder *d, struct value arguments)
{
	static const struct {
		const char *member;
		const char *name;
	} sets[] = { { "readable", "in" }, { "writable", "out" }, { "exceptional", "except" } };
	s64 count = (s64)field_number(arguments, "nfds");
	u64 ready = call_result(d);

	if (write_timeout(d))
		return;
	for (size_t i = 0; count > 0 && i < ARRAY_SIZE(sets); i++) {
		u64 address = field_number(arguments, sets[i].member);

		if (address)
			ready -= write_ready_set(d, sets[i].name, address, MIN(count, SELECT_LIMIT),
						 ready);
	}
	/* Text has the brackets even then, as when one set is given twice. */
	if (ready == (u64)call_result(d) && !field_number(arguments, "left"))
		write_phrase(d->out, "%s", "");
	write_time_left(d, arguments);
}

void decode_select_outcome(struct decoder *d, struct value value)
{
	write_select_outcome(d, d->scope->value);
}

void decode_old_select_outcome(struct decoder *d, struct value value)
{
	const struct type *type = type_of(d, TYPE_old_select_arguments);
	u64 address = call_argument(d, 0);
	struct byte_range range = pieces_memory(&d->at_entry, address, type->size);

	if (range.size == type->size)
		write_select_outcome(d, (struct value){ type, address, range.bytes, range.size });
}
