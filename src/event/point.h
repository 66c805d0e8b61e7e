/* A point is a tracepoint, a probe or a sampling clock: its definition, and reading its hits. */
#pragma once

#include "base/arena.h"
#include "event/event.h"
#include "event/value.h"

/* Of a perf_event_attr, scripts get what Linux 6.1 has, whichever headers spoor was built with. */
#define POINT_ATTRIBUTES_SIZE 128

/* These numbers are in recordings. */
enum point_kind {
	POINT_TRACEPOINT,
	POINT_USER_PROBE,
	POINT_KERNEL_PROBE,
	POINT_USDT,
	POINT_CLOCK,
	POINT_KIND_COUNT
};

enum point_flags {
	POINT_AT_RETURN = 1,

	/* No event, but a note in a perf.data. Its fields are those of the handler of its name. */
	POINT_IS_NOTICE = 2,
};

enum field_place {
	PLACE_FIXED,	/* a tracepoint's plain field; one of size 0 takes the rest of the data */
	PLACE_DATA_LOC, /* 16 bits of offset, then 16 of size */
	PLACE_REL_LOC,	/* likewise, but counted from the field's end */

	/*
	 * A probe's: the value, then a byte of enum value_state. An array, chars, a struct or a
	 * variant then has 8 bytes with a bit for each 64th of it (rounded up) that is optimised
	 * out.
	 */
	PLACE_CAPTURED,
	PLACE_COUNT
};

struct point_field {
	const char *name;
	const struct value_type *type;
	enum field_place place;
	u32 offset;
};

/* It owns all that it points to. */
struct point {
	enum point_kind kind;
	u32 flags;
	const char *system;	/* "sched", "probe_libc", "sdt_python"; "" for a clock */
	const char *name;	/* "sched_switch" */
	const char *full_name;	/* "sched:sched_switch", "cpu-clock" */
	const char *place;	/* a probe's, for people: "/usr/bin/app:parse%return"; or "" */
	const char *format;	/* a tracepoint's format file, or "" */
	u64 period;		/* a clock's, in nanoseconds */
	const void *attributes; /* the perf_event_attr of a point from perf.data, or NULL */
	u32 attributes_size;

	struct point_field *fields; /* without a tracepoint's common_ ones */
	size_t field_count;
	u32 fixed_size; /* of the data */

	struct value_type **types;
	size_t type_count;
	struct arena arena;

	bool is_compiled; /* see event/tracepoint.h */
	const struct print_format *print_format;
};

struct point *point_new(enum point_kind kind, const char *system, const char *name);
void point_free(struct point *point);

/* A copy that lasts as long as the point, as for `place`. */
const char *point_keep_text(struct point *point, const char *text);
void *point_keep(struct point *point, const void *bytes, size_t size);

/*
 * Copies a type with its names and members; the types that it refers to must be this point's.
 * Returns NULL if it is unsound (a member outside its struct, an odd size), nests more than 32
 * deep, or unfolds to more than 100,000 values.
 */
const struct value_type *point_add_type(struct point *point, const struct value_type *type);

/* The same for a type without parts. */
const struct value_type *point_add_scalar(struct point *point, enum value_kind kind, u32 size,
					  u32 flags);

/* Appends a PLACE_CAPTURED field. Fails if the values would pass POINT_FIXED_LIMIT bytes. */
bool point_add_field(struct point *point, const char *name, const struct value_type *type);

/* Appends a field whose place is given. */
void point_place_field(struct point *point, struct point_field field);

const struct point_field *point_find_field(const struct point *point, const char *name);

/* Where a PLACE_CAPTURED field has its state, and the bytes that one bit of its holes covers. */
static inline u32 field_state_offset(const struct point_field *field)
{
	return field->offset + field->type->size;
}

static inline u32 field_hole_size(const struct point_field *field)
{
	enum value_kind kind = field->type->kind;

	if ((kind < VALUE_CHARS || kind > VALUE_STRUCT) && kind != VALUE_VARIANT)
		return 0;
	return (field->type->size + 63) / 64;
}

/* Appends a DEFINE_POINT. */
void add_point_definition(struct buffer *batch, u32 id, const struct point *point);

/* Returns NULL if the bytes are damaged. */
struct point *point_parse(const void *bytes, size_t size);

/*
 * Appends a RECORD_POINT with its size and kind filled in, and a PIECE_POINT_DATA unless `size` is
 * 0. Returns where in the batch it starts.
 */
size_t add_point_record(struct buffer *batch, const struct point_record *record, const void *data,
			size_t size);

struct point_hit {
	const struct point *point;
	const struct point_record *record;
	const struct definitions *definitions;
	const u8 *data;
	size_t size;
};

/* Takes an EVENT_POINT. Returns false if its point is not defined. */
bool point_hit_of(const struct event *event, struct point_hit *hit);

struct point_value point_hit_value(const struct point_hit *hit, const struct point_field *field);

/* Those of a tracepoint's field, as far as the hit has them; the rest is then unreadable. */
struct byte_range point_hit_bytes(const struct point_hit *hit, enum field_place place,
				  size_t offset, size_t size);

/* The key of a piece such as PIECE_POINT_CALLER, or 0 if there is none. */
u64 point_hit_key(const struct point_hit *hit, unsigned int piece_kind);

static inline u64 point_hit_period(const struct point_hit *hit)
{
	return point_hit_key(hit, PIECE_POINT_PERIOD) ?: hit->point->period;
}

/* Each field's name and value. */
void point_hit_write(const struct point_hit *hit, struct writer *out);
