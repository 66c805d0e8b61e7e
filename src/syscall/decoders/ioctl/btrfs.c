/* The irregular parts of Btrfs's requests. */
#include <linux/btrfs.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/memory.h"
#include "syscall/decoders/shared.h"

void decode_ioctl_uuid(struct decoder *d, struct value value)
{
	char text[2 * BTRFS_UUID_SIZE + 5] = "";
	int length = 0;

	for (size_t i = 0; i < MIN(value.size, BTRFS_UUID_SIZE); i++) {
		bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;

		length += snprintf(text + length, sizeof(text) - length, "%s%02x",
				   starts_group ? "-" : "", value.bytes[i]);
	}
	write_word(d->out, text);
}

/* Each header is followed by its item's bytes. The parameters are their number and their room. */
void decode_btrfs_search_items(struct decoder *d, struct value pointer)
{
	const struct type *type = type_of(d, TYPE_btrfs_search_item);
	u64 count = d->parameters[0], room = d->parameters[1], offset = 0;
	u64 address = value_number(pointer);
	struct byte_range range = pieces_memory(d->memory, address, MIN(room, UINT32_MAX));

	write_begin(d->out, GROUP_ARRAY);
	for (u64 i = 0; i < count; i++) {
		u64 end = offset + type->size;

		if (end > range.size) {
			write_more(d->out, address + offset,
				   end > room ? ABSENT_BY_CHOICE : range.rest);
			break;
		}

		struct value header = { type, address + offset, range.bytes + offset, type->size };

		decode_value(d, header);
		offset = end + field_number(header, "len");
	}
	write_end(d->out);
}

/* The parameter is the number of counters that the kernel has filled. */
void decode_btrfs_statistics(struct decoder *d, struct value value)
{
	const struct type *type = value.type->inner;
	u64 count = d->parameters[0], known = value.size / type->size;

	write_begin(d->out, GROUP_ARRAY);
	for (u64 i = 0; i < MIN(count, known); i++) {
		write_begin(d->out, GROUP_ENTRY);
		decode_as(d, TYPE_btrfs_statistic, i);
		decode_value(d, value_part(value, type, i * type->size, type->size));
		write_end(d->out);
	}
	if (count > known)
		write_more(d->out, 0, ABSENT_BY_CHOICE);
	write_end(d->out);
}

void decode_btrfs_supported_features(struct decoder *d, struct value value)
{
	static const char *const meanings[] = { "supported", "safe to set", "safe to clear" };
	const struct type *type = type_of(d, TYPE_btrfs_features);

	write_begin(d->out, GROUP_ARRAY);
	for (size_t i = 0; i < MIN(ARRAY_SIZE(meanings), value.size / type->size); i++) {
		decode_value(d, value_part(value, type, i * type->size, type->size));
		write_comment(d->out, "%s", meanings[i]);
	}
	write_end(d->out);
}

void decode_btrfs_permille(struct decoder *d, struct value value)
{
	u64 permille = value_number(value);

	decode_value(d, value);
	if (permille <= 1000)
		write_comment(d->out, "%llu.%llu%%", permille / 10, permille % 10);
}
