/* The entries that getdents and getdents64 return: records that each state their own length. */
#include <string.h>

#include "syscall/decoders/shared.h"

struct dirent_format {
	enum type_id head;
	const char *last_of_head; /* the name follows it without padding */
	bool type_is_last;
};

/* The most of a name that is shown, with its NUL. */
#define NAME_ROOM 256

struct listing {
	const struct dirent_format *format;
	struct value captured;
	enum absence absence; /* of the bytes past those */
	size_t size;	      /* as the call's result has it */
	size_t length_offset;
	size_t name_offset;
};

static struct listing listing_of(struct decoder *d, const struct dirent_format *format, u64 address,
				 size_t size)
{
	static const u8 zeros[sizeof(u64[3])];
	struct byte_range range = pieces_memory(d->memory, address, size);
	struct value head = { type_of(d, format->head), 0, zeros, sizeof(zeros) };
	struct value last = value_field(head, format->last_of_head);

	return (struct listing){
		.format = format,
		.captured = { head.type, address, range.bytes, range.size },
		.absence = range.rest,
		.size = size,
		.length_offset = value_field(head, "d_reclen").bytes - zeros,
		.name_offset = last.bytes + last.size - zeros,
	};
}

static bool has_head_at(const struct listing *listing, size_t offset)
{
	return offset + listing->name_offset <= listing->captured.size;
}

static size_t length_at(const struct listing *listing, size_t offset)
{
	return read_number(listing->captured.bytes + offset + listing->length_offset, sizeof(u16),
			   false);
}

/* Comments on an entry that is shorter than its head, or passes the end. */
static void comment_on_length(struct decoder *d, const struct listing *listing, size_t offset,
			      const char *subject)
{
	size_t length = length_at(listing, offset), left = listing->size - offset;

	if (length < listing->name_offset)
		write_comment(d->out, "%s%zu bytes underflow", subject,
			      listing->name_offset - length);
	else if (length > left)
		write_comment(d->out, "%s%zu bytes overflow", subject, length - left);
}

/* These return whether all that they wanted was readable. */

static bool write_name(struct decoder *d, const struct listing *listing, size_t offset, size_t room)
{
	struct value name =
		value_part(listing->captured, type_of(d, TYPE_dirent_name), offset, room);
	bool is_there = name.size == room || memchr(name.bytes, 0, name.size);

	write_field(d->out, "d_name");
	if (is_there)
		decode_value(d, name);
	else
		write_address(d->out, name.address, listing->absence);
	return is_there;
}

static bool write_last_byte_as_type(struct decoder *d, const struct listing *listing, size_t end)
{
	bool is_there = end <= listing->captured.size;

	write_field(d->out, "d_type");
	if (is_there)
		decode_as(d, TYPE_dirent_type, listing->captured.bytes[end - 1]);
	else
		write_address(d->out, listing->captured.address + end - 1, listing->absence);
	return is_there;
}

static bool write_entry(struct decoder *d, const struct listing *listing, size_t offset)
{
	struct value head = value_part(listing->captured, listing->captured.type, offset, SIZE_MAX);
	size_t length = MIN(length_at(listing, offset), listing->size - offset);
	size_t tail = length - MIN(length, listing->name_offset);
	bool type_is_last = listing->format->type_is_last, is_whole = true;

	write_begin(d->out, GROUP_STRUCT);
	decode_members(d, value_part(head, head.type, 0, listing->length_offset + sizeof(u16)));
	comment_on_length(d, listing, offset, "");
	decode_field(d, head, "d_type");
	if (tail > type_is_last)
		is_whole = write_name(d, listing, offset + listing->name_offset,
				      MIN(tail - type_is_last, NAME_ROOM));
	if (tail && type_is_last)
		is_whole &= write_last_byte_as_type(d, listing, offset + length);
	write_end(d->out);
	return is_whole;
}

/* What is left at `offset` is too short for an entry, or could not be read. */
static void write_remainder(struct decoder *d, const struct listing *listing, size_t offset)
{
	struct value rest = value_part(listing->captured, NULL, offset, SIZE_MAX);
	u64 address = listing->captured.address + offset;
	size_t left = listing->size - offset;
	bool is_short = left < listing->name_offset;

	if (is_short && rest.size >= MIN(left, d->limits.string_limit + 1ULL))
		decode_bytes(d, rest.bytes, rest.size, STRING_HEX);
	else if (offset && !is_short)
		write_more(d->out, address, listing->absence);
	else
		write_address(d->out, address, listing->absence);
}

static void write_entries(struct decoder *d, const struct listing *listing)
{
	if (listing->size && !has_head_at(listing, 0))
		return write_remainder(d, listing, 0);

	write_begin(d->out, GROUP_ARRAY);
	for (size_t offset = 0; offset < listing->size;) {
		if (!has_head_at(listing, offset)) {
			write_remainder(d, listing, offset);
			break;
		}

		size_t length = length_at(listing, offset);
		bool is_whole = write_entry(d, listing, offset);

		offset += length;
		if (!is_whole && offset < listing->size)
			write_more(d->out, 0,
				   listing->absence == ABSENT_UNCAPTURED ? ABSENT_UNCAPTURED
									 : ABSENT_BY_CHOICE);
		if (!is_whole || length < listing->name_offset)
			break;
	}
	write_end(d->out);
}

static void count_entries(struct decoder *d, const struct listing *listing)
{
	size_t count = 0, offset = 0, last = 0;

	if (listing->size && !listing->captured.size && listing->absence == ABSENT_UNCAPTURED)
		return write_address(d->out, listing->captured.address, listing->absence);
	while (has_head_at(listing, offset)) {
		size_t length = length_at(listing, offset);

		count++;
		last = offset;
		offset += MAX(length, listing->name_offset);
		if (length < listing->name_offset)
			break;
	}
	write_address(d->out, listing->captured.address, ABSENT_BY_CHOICE);
	if (count)
		comment_on_length(d, listing, last, "d_reclen ");
	write_comment(d->out, "%zu%s entries", count, offset < listing->size ? "+" : "");
}

static void decode_entries(struct decoder *d, const struct dirent_format *format, u64 address)
{
	size_t size = (size_t)call_result(d);

	if (d->limits.shallow || size > (u32)call_argument(d, 2))
		return write_address(d->out, address, ABSENT_BY_CHOICE);

	struct listing listing = listing_of(d, format, address, size);

	if (!address)
		listing.absence = ABSENT_UNREADABLE;
	if (d->limits.verbose)
		write_entries(d, &listing);
	else
		count_entries(d, &listing);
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
