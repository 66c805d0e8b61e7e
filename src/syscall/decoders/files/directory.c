/* The entries that getdents and getdents64 return: records that each state their own length. */
#include <string.h>

#include "syscall/decoders/shared.h"

struct dirent_format {
	enum type_id head;
	const char *last_of_head; /* the name follows it without padding */
	bool type_is_last;
};

struct dirent_reader {
	const struct dirent_format *format;
	struct value rest;
	size_t length_offset;
	size_t name_offset;
};

static struct dirent_reader reader_of(struct decoder *d, const struct dirent_format *format,
				      u64 address, struct byte_range range)
{
	struct value all = { type_of(d, format->head), address, range.bytes, range.size };
	struct value last = value_field(all, format->last_of_head);
	struct value length = value_field(all, "d_reclen");

	/* Too few bytes for a head: no length can satisfy the reader. */
	if (!last.size)
		return (struct dirent_reader){ format, all, 0, SIZE_MAX };
	return (struct dirent_reader){ format, all, length.bytes - all.bytes,
				       last.bytes + last.size - all.bytes };
}

/* Returns false at the end, and at an entry that is incomplete or has an impossible length. */
static bool reader_next(struct dirent_reader *reader, struct value *entry)
{
	struct value rest = reader->rest;
	u16 length;

	if (rest.size <= reader->name_offset)
		return false;
	memcpy(&length, rest.bytes + reader->length_offset, sizeof(length));
	if (length <= reader->name_offset || length > rest.size)
		return false;
	*entry = value_part(rest, rest.type, 0, length);
	reader->rest = value_part(rest, rest.type, length, SIZE_MAX);
	return true;
}

static void write_entry(struct decoder *d, const struct dirent_reader *reader, struct value entry)
{
	const char *name = (const char *)entry.bytes + reader->name_offset;
	size_t room = entry.size - reader->name_offset - reader->format->type_is_last;
	size_t length = strnlen(name, room);

	write_begin(d->out, GROUP_STRUCT);
	decode_members(d, entry);
	write_field(d->out, "d_name");
	if (length < room || !room)
		write_string(d->out, name, length, 0);
	else
		write_string(d->out, name, room - 1, STRING_CUT);
	if (reader->format->type_is_last) {
		write_member(d, "d_type", TYPE_dirent_type, entry.bytes[entry.size - 1]);
	}
	write_end(d->out);
}

static void decode_entries(struct decoder *d, const struct dirent_format *format, u64 address)
{
	size_t size = (size_t)call_result(d);
	struct byte_range range = pieces_memory(d->memory, address, size);
	struct dirent_reader reader = reader_of(d, format, address, range);
	struct value entry;
	size_t count = 0;

	if (d->limits.shallow)
		return write_address(d->out, address, ABSENT_BY_CHOICE);
	if (size && !range.size)
		return write_address(d->out, address, range.rest);

	if (d->limits.verbose) {
		write_begin(d->out, GROUP_ARRAY);
		while (reader_next(&reader, &entry))
			write_entry(d, &reader, entry);
		if (reader.rest.address != address + size)
			write_more(d->out, reader.rest.address, range.rest);
		return write_end(d->out);
	}

	while (reader_next(&reader, &entry))
		count++;
	write_address(d->out, address, ABSENT_BY_CHOICE);
	write_comment(d->out, "%zu%s entries", count,
		      reader.rest.address != address + size ? "+" : "");
}

void decode_dirents(struct decoder *d, struct value value)
{
	static const struct dirent_format format = { TYPE_dirent_head, "d_reclen", true };

	decode_entries(d, &format, value_number(value));
}

void decode_dirents64(struct decoder *d, struct value value)
{
	static const struct dirent_format format = { TYPE_dirent64_head, "d_type", false };

	decode_entries(d, &format, value_number(value));
}
