/* The typed values in a point's hits. Bytes may come from a file, so every access is checked. */
#pragma once

#include <string.h>

#include "abi/point.h"
#include "event/writer.h"

struct definitions;

/* These numbers are in recordings. */

enum value_kind {
	VALUE_INTEGER, /* 1 to 8, or 16 bytes */
	VALUE_BOOL,
	VALUE_ENUM,
	VALUE_FLOAT,   /* 4 or 8 bytes; or x87's in 10, 12 or 16 */
	VALUE_POINTER, /* 4 or 8 bytes */
	VALUE_STRING,  /* 8 bytes: a struct string_slot */
	VALUE_CHARS,   /* an array of char, shown as a string up to its first NUL */
	VALUE_ARRAY,
	VALUE_STRUCT,  /* also a union */
	VALUE_IPV4,    /* 4 bytes */
	VALUE_IPV6,    /* 16 bytes */
	VALUE_LIST,    /* 8 bytes: a struct string_slot, whose bytes are the elements */
	VALUE_VARIANT, /* a struct variant_tag says which one of its members it is */
	VALUE_KIND_COUNT
};

enum value_flags {
	VALUE_SIGNED = 1,
	VALUE_HEX = 2,	      /* in text; it stays a number in JSON */
	VALUE_BIG_ENDIAN = 4, /* be16, be32 and be64 are integers with this */
	VALUE_CHARACTER = 8,  /* an integer that text shows as 'a' */
	VALUE_QUAD = 16,      /* a float of 16 bytes is IEEE's, not x87's */
	VALUE_SHORTENED = 32, /* an array, chars or a struct has more than was captured */
	VALUE_SYMBOL = 64,    /* a pointer that is shown as a kernel symbol */
	VALUE_BITS = 128,     /* an enum whose names combine, as A|B */
	VALUE_PAYLOAD = 256,  /* a struct of what a variant holds, whose name it shows */
	VALUE_TUPLE = 512,    /* a struct that is shown without its members' names */
	VALUE_UNTAGGED =
		1024, /* a variant that is shown as what it holds; the first holds nothing */
};

/* Starts a VALUE_VARIANT. */
struct variant_tag {
	u16 index;
	u16 state;
};

struct value_member {
	const char *name; /* "" for an anonymous struct or union, whose members move up */
	const struct value_type *type;
	u32 offset;
	u8 bit_offset; /* from the lowest bit at `offset` */
	u8 bit_size;   /* 0 unless it is a bit field */
};

struct value_name {
	const char *name;
	u64 value; /* sign-extended if the enum is signed */
};

struct value_type {
	enum value_kind kind;
	u32 size;
	u32 flags;
	const char *name; /* as declared, such as "size_t"; may be NULL when adding it */
	u32 count;	  /* of the elements, members or names */
	const struct value_type *element;
	const struct value_member *members;
	const struct value_name *names;

	/* The point that owns it sets these. */
	u32 index;
	u32 depth;
	u32 weight; /* how many values it unfolds to, if each list has one element */
	bool has_lists;
};

static inline bool value_has_members(const struct value_type *type)
{
	return type->kind == VALUE_STRUCT || type->kind == VALUE_VARIANT;
}

static inline bool value_has_elements(const struct value_type *type)
{
	return type->kind == VALUE_ARRAY || type->kind == VALUE_LIST;
}

static inline bool value_has_parts(const struct value_type *type)
{
	return value_has_members(type) || value_has_elements(type);
}

/* As a variant like None does. */
static inline bool value_holds_nothing(const struct value_type *type)
{
	return type->kind == VALUE_STRUCT && type->flags == VALUE_PAYLOAD && !type->count;
}

struct point_value {
	const struct value_type *type;
	enum value_state state; /* only VALUE_WHOLE and VALUE_CUT have contents */

	/* For a string or chars, the text without a NUL. */
	const u8 *bytes;
	size_t size;

	/* For the functions below. */
	const struct definitions *definitions;
	const u8 *data;
	u32 data_size;
	u8 bit_offset;
	u8 bit_size;
	const u8 *field;
	u32 hole_size;
	u64 holes;
	u32 limit; /* as in struct definitions */
};

/* Of up to 8 bytes. */
static inline u64 load_unsigned(const u8 *bytes, size_t size)
{
	u64 word = 0;

	/* A constant size makes one load. */
	if (size >= sizeof(u64))
		memcpy(&word, bytes, sizeof(u64));
	else if (size == sizeof(u32))
		memcpy(&word, bytes, sizeof(u32));
	else
		while (size--)
			word = word << 8 | bytes[size];
	return word;
}

static inline bool value_is_present(const struct point_value *value)
{
	return value->state == VALUE_WHOLE || value->state == VALUE_CUT;
}

/* Of an integer, bool, enum, pointer or IPv4 address: swapped and sign-extended. 0 if absent. */
u64 value_integer(const struct point_value *value);

long double value_float(const struct point_value *value);

/* NULL if the number has none. */
const char *value_enum_name(const struct point_value *value);

/* The elements of an array or a list, the members of a struct, or what a variant holds. */
size_t value_count(const struct point_value *value);
struct point_value value_at(const struct point_value *value, size_t index);

/* Of a variant that is present. */
const struct value_member *value_variant(const struct point_value *value);

/* False if its lists unfold to too many values, as those of a damaged hit may by sharing bytes. */
bool value_is_bounded(const struct point_value *value);

/* Sets the state, and finds a string's text, in a value that has its type and its bytes. */
void value_settle(struct point_value *value);

void write_value(struct writer *out, const struct point_value *value);
