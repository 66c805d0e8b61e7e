/* The device mapper's version, and its chains of records. */
#include <sys/param.h>

#include "syscall/decoders/shared.h"

#define DEVICE_NAME_OFFSET 12
#define FIRST_VERSION_WITH_EVENTS 37

/* The parameter says whether the layout of this version is unknown. */
void decode_dm_version(struct decoder *d, struct value value)
{
	bool is_unknown = d->parameters[0];

	decode_value(d, value);
	if (is_unknown)
		write_comment(d->out, "unsupported device mapper ABI version");
}

/* The parameter says whether the size leaves out part of the header. */
void decode_dm_size(struct decoder *d, struct value value)
{
	bool is_short = d->parameters[0];

	decode_value(d, value);
	if (is_short)
		write_comment(d->out, "data_size too small");
}

static void write_misplaced(struct decoder *d, const char *what)
{
	write_word(d->out, "???");
	write_comment(d->out, "misplaced %s", what);
}

void decode_dm_misplaced(struct decoder *d, struct value value)
{
	write_misplaced(d, enum_name(value.type, value_number(value)));
}

/* A walk over the records behind a header. Offsets count from the header. */
struct records {
	const char *name;
	const struct type *type;
	size_t head_size; /* where a record's string starts */
	u64 address;
	u64 start;
	u64 end;
	struct byte_range data; /* from `start` on */
	u64 count;		/* of those begun */
	u64 offset;
	u64 last_head_end;
};

static struct records records_of(struct decoder *d, struct value header, const char *name,
				 enum type_id type, size_t head_size)
{
	u64 start = field_number(header, "data_start");

	return (struct records){
		.name = name,
		.type = type_of(d, type),
		.head_size = head_size,
		.address = header.address,
		.start = start,
		.end = field_number(header, "data_size"),
		.data = pieces_memory(d->memory, header.address + start, UINT32_MAX),
		.offset = start,
	};
}

static struct value bytes_at(const struct records *records, const struct type *type, u64 offset,
			     size_t size)
{
	struct value all = { NULL, records->address + records->start, records->data.bytes,
			     records->data.size };

	return value_part(all, type, offset - records->start, size);
}

/* Opens the record at `offset`. If it cannot be shown, writes why and returns false. */
static bool begin_record(struct decoder *d, struct records *records, struct value *head)
{
	u64 offset = records->offset, head_end = offset + records->head_size;

	if ((records->count && offset <= records->last_head_end) || head_end > records->end) {
		write_misplaced(d, records->name);
		return false;
	}
	*head = bytes_at(records, records->type, offset, records->type->size);
	if (head->size < records->type->size) {
		write_address(d->out, records->address + offset, records->data.rest);
		return false;
	}
	records->count++;
	records->last_head_end = head_end;
	write_begin(d->out, GROUP_STRUCT);
	decode_members(d, *head);
	return true;
}

/* Writes the string behind the open record's head. Returns its size, or 0 if it is cut. */
static size_t write_record_string(struct decoder *d, const struct records *records,
				  const char *name)
{
	u64 offset = records->last_head_end, room = records->end - offset;
	u64 wanted = MIN(room, d->limits.string_limit + 1ULL);
	struct value text = bytes_at(records, type_of(d, TYPE_dm_string), offset, room);
	const u8 *nul = memchr(text.bytes, 0, MIN(text.size, wanted));

	write_field(d->out, name);
	if (!nul && text.size < wanted)
		write_address(d->out, records->address + offset, records->data.rest);
	else
		decode_value(d, text);
	return nul ? (size_t)(nul + 1 - text.bytes) : 0;
}

/* The parameter says whether this is an answer, where `next` counts from the first record. */
void decode_dm_targets(struct decoder *d, struct value header)
{
	bool is_answer = d->parameters[0];
	enum type_id type = is_answer ? TYPE_dm_reported_target : TYPE_dm_loaded_target;
	struct records records =
		records_of(d, header, "struct dm_target_spec", type, type_of(d, type)->size);
	u64 count = field_number(header, "target_count");
	struct value head;

	while (records.count < count && begin_record(d, &records, &head)) {
		write_record_string(d, &records, "string");
		write_end(d->out);
		records.offset =
			(is_answer ? records.start : records.offset) + field_number(head, "next");
	}
}

/* The event number follows the name, at the next multiple of 8, if `next` leaves room for it. */
static void write_event_number(struct decoder *d, const struct records *records, size_t name_size,
			       u64 next)
{
	u64 offset = roundup(records->address + records->last_head_end + name_size, 8) -
		     records->address;
	struct value number = bytes_at(records, type_of(d, TYPE_u32), offset, sizeof(u32));

	if (!name_size || number.size < sizeof(u32) ||
	    offset + sizeof(u32) > records->offset + next)
		return;
	write_field(d->out, "event_nr");
	decode_value(d, number);
}

void decode_dm_devices(struct decoder *d, struct value header)
{
	struct records records =
		records_of(d, header, "struct dm_name_list", TYPE_dm_device, DEVICE_NAME_OFFSET);
	struct value head;

	for (u64 next = 1; next && begin_record(d, &records, &head); records.offset += next) {
		size_t name_size = write_record_string(d, &records, "name");

		next = field_number(head, "next");
		if (field_number(header, "minor") >= FIRST_VERSION_WITH_EVENTS)
			write_event_number(d, &records, name_size, next);
		write_end(d->out);
	}
}

void decode_dm_target_types(struct decoder *d, struct value header)
{
	struct records records =
		records_of(d, header, "struct dm_target_versions", TYPE_dm_target_type,
			   type_of(d, TYPE_dm_target_type)->size);
	struct value head;

	for (u64 next = 1; next && begin_record(d, &records, &head); records.offset += next) {
		write_record_string(d, &records, "name");
		decode_field(d, head, "version");
		write_end(d->out);
		next = field_number(head, "next");
	}
}
