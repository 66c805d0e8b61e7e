#include "symbol/elf/archive.h"

#include <sys/param.h>
#include <tar.h>

#include "base/memory.h"
#include "base/scoped.h"

#define ZIP_ENTRY "PK\1\2"
#define ZIP_LOCAL_HEADER "PK\3\4"
#define ZIP_END "PK\5\6"
#define ZIP64_END "PK\6\6"
#define ZIP_END_SIZE 22
#define ZIP64_END_SIZE (56 + 20) /* with the locator that follows it */
#define ZIP64_FIELD 1
#define ZIP_ENCRYPTED 1

#define TAR_BLOCK 512
#define TAR_GNU_LONG_NAME 'L'
#define TAR_PAX_HEADER 'x'

struct tar_header {
	char name[100], mode[8], user[8], group[8], size[12], time[12], checksum[8];
	char type, link[100], magic[6], version[2], owners[64], device[16], prefix[155];
};

static struct cursor from_offset(struct cursor file, u64 offset)
{
	cursor_take(&file, offset, 1);
	return file;
}

static bool take_signature(struct cursor *cursor, const char *signature)
{
	const void *bytes = cursor_take(cursor, 1, sizeof(u32));

	return bytes && !memcmp(bytes, signature, sizeof(u32));
}

static u16 cursor_u16(struct cursor *cursor)
{
	return cursor_number(cursor, sizeof(u16));
}

static char *copy_name(const void *bytes, size_t most)
{
	return format_string("%.*s", (int)strnlen(bytes, MIN(most, PATH_MAX)), (const char *)bytes);
}

static void add_member(struct members *members, struct cursor file, struct member member)
{
	struct cursor bytes = from_offset(file, member.start);

	if (member.size && member.size <= cursor_left(&bytes))
		APPEND(members->items, members->count, member);
	else
		free(member.name);
}

/* The numbers that did not fit into 32 bits, in order. */
static struct cursor zip64_field(struct cursor fields)
{
	while (cursor_left(&fields)) {
		u16 kind = cursor_u16(&fields);
		struct cursor field = cursor_part(&fields, cursor_u16(&fields));

		if (kind == ZIP64_FIELD)
			return field;
	}
	return fields;
}

static void read_zip_entry(struct members *members, struct cursor file, struct cursor *directory,
			   u64 shift)
{
	cursor_u32(directory); /* versions */

	u16 flags = cursor_u16(directory), method = cursor_u16(directory);

	cursor_u64(directory); /* time and checksum */

	u64 size = cursor_u32(directory), unpacked_size = cursor_u32(directory);
	u16 name_size = cursor_u16(directory), fields_size = cursor_u16(directory);
	u16 comment_size = cursor_u16(directory);

	cursor_u64(directory); /* disk and attributes */

	u64 offset = cursor_u32(directory);
	struct cursor name = cursor_part(directory, name_size);
	struct cursor wide = zip64_field(cursor_part(directory, fields_size));

	cursor_take(directory, comment_size, 1);
	if (unpacked_size == UINT32_MAX)
		cursor_u64(&wide);
	size = size == UINT32_MAX ? cursor_u64(&wide) : size;
	offset = offset == UINT32_MAX ? cursor_u64(&wide) : offset;

	/* The padding that aligns a member is only in its own header. */
	struct cursor local = from_offset(file, offset + shift);

	if (!take_signature(&local, ZIP_LOCAL_HEADER) || !cursor_take(&local, 22, 1))
		return;

	u64 skipped = cursor_u16(&local);

	skipped += cursor_u16(&local);
	add_member(members, file,
		   (struct member){ copy_name(name.next, cursor_left(&name)),
				    local.next - file.next + skipped, size,
				    method || flags & ZIP_ENCRYPTED });
}

/* Its offsets may not count what has been put before it, as in a self-extracting file. */
static void list_zip_ending_at(struct members *members, struct cursor file, u64 end)
{
	struct cursor record = from_offset(file, end + 12);
	u64 size = cursor_u32(&record), offset = cursor_u32(&record);

	record = from_offset(file, end - ZIP64_END_SIZE);
	if (take_signature(&record, ZIP64_END)) {
		end -= ZIP64_END_SIZE;
		cursor_take(&record, 36, 1);
		size = cursor_u64(&record);
		offset = cursor_u64(&record);
	}

	struct cursor directory = from_offset(file, end - size);

	while (take_signature(&directory, ZIP_ENTRY))
		read_zip_entry(members, file, &directory, end - size - offset);
}

/* A comment may follow the last record. */
static void list_zip(struct members *members, struct cursor file)
{
	size_t size = cursor_left(&file);

	for (size_t back = ZIP_END_SIZE; back <= MIN(size, ZIP_END_SIZE + UINT16_MAX); back++) {
		if (!memcmp(file.end - back, ZIP_END, sizeof(u32)))
			return list_zip_ending_at(members, file, size - back);
	}
}

/* In octal, or after a byte with the top bit set, in big-endian binary. */
static u64 tar_size(const struct tar_header *header)
{
	char digits[sizeof(header->size) + 1] = "";
	u64 binary;

	memcpy(digits, header->size, sizeof(header->size));
	memcpy(&binary, header->size + sizeof(header->size) - sizeof(binary), sizeof(binary));
	return *digits & 0x80 ? be64toh(binary) : strtoull(digits, NULL, 8);
}

/* Its records are like "18 path=lib/x.so\n". */
static char *pax_path(struct cursor records)
{
	const char *key = memmem(records.next, cursor_left(&records), " path=", 6);
	char *path = key ? copy_name(key + 6, (const char *)records.end - (key + 6)) : NULL;

	if (path)
		path[strcspn(path, "\n")] = '\0';
	return path;
}

/* GNU's format has other fields in place of the prefix. */
static char *tar_name(const struct tar_header *header)
{
	bool has_prefix = !header->magic[TMAGLEN - 1] && *header->prefix;

	return format_string("%.*s%s%.*s", has_prefix ? (int)sizeof(header->prefix) : 0,
			     header->prefix, has_prefix ? "/" : "", (int)sizeof(header->name),
			     header->name);
}

static void list_tar(struct members *members, struct cursor file)
{
	SCOPED_MEMORY char *long_name = NULL;
	struct cursor rest = file;

	for (const struct tar_header *header; (header = cursor_take(&rest, 1, TAR_BLOCK)) &&
					      !memcmp(header->magic, TMAGIC, TMAGLEN - 1);) {
		u64 size = tar_size(header), start = rest.next - file.next;
		struct cursor bytes = cursor_part(&rest, size);
		char *name = long_name;

		cursor_take(&rest, -size % TAR_BLOCK, 1);
		long_name = header->type == TAR_GNU_LONG_NAME
				    ? copy_name(bytes.next, cursor_left(&bytes))
			    : header->type == TAR_PAX_HEADER ? pax_path(bytes)
							     : NULL;
		if (header->type == REGTYPE || header->type == AREGTYPE)
			add_member(members, file,
				   (struct member){ name ?: tar_name(header), start, size });
		else
			free(name);
	}
}

struct members archive_list(struct cursor file)
{
	struct members members = { 0 };

	list_tar(&members, file);
	if (!members.count)
		list_zip(&members, file);
	return members;
}

void members_free(struct members *members)
{
	for (size_t i = 0; i < members->count; i++)
		free(members->items[i].name);
	free(members->items);
}
