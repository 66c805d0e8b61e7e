/* The tables that the build makes from syscalls/, one set for each ABI. docs/descriptions.md has
 * the language. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "abi/fetch.h"
#include "event/writer.h"
#include "syscall_types.h"

struct decoder;
struct value;

typedef void custom_decoder(struct decoder *d, struct value value);

enum expression_kind {
	EXPRESSION_CONSTANT,
	EXPRESSION_FIELD,     /* `size` bytes at offset `constant` of the struct `up` levels out */
	EXPRESSION_POINTEE,   /* `size` bytes at the address `left` */
	EXPRESSION_READABLE,  /* whether the `right` bytes at the address `left` are */
	EXPRESSION_ZEROS,     /* likewise, and all zero */
	EXPRESSION_CALCULATE, /* left `op` right */
	EXPRESSION_OLD,	      /* `left`, from memory as it was at entry */
	EXPRESSION_TAKE,      /* at most `left` from the array's budget */
	EXPRESSION_SOCKET,    /* family << 16 | protocol of the descriptor `left` */
	EXPRESSION_SIZE,      /* of the struct `up` levels out */
	EXPRESSION_RESULT,
	EXPRESSION_OK,
	EXPRESSION_VERBOSE,
	EXPRESSION_SHALLOW,
	EXPRESSION_STRING_LIMIT,
	EXPRESSION_STACK_POINTER,
};

struct expression {
	u8 kind;
	u8 op; /* an enum arithmetic_op */
	u8 up;
	u8 size;
	bool is_signed;
	u64 constant;
	const struct expression *left;
	const struct expression *right;
};

struct name {
	u64 value;
	u64 mask;
	const char *name;
};

/* An enum's names are sorted by value; those of flags are in the order of printing. */
struct names {
	const struct name *entries;
	u32 count;
	const char *unknown;
};

enum type_kind {
	KIND_NUMBER,
	KIND_ADDRESS,
	KIND_DESCRIPTOR, /* of the process `length`, if it has one */
	KIND_PID,
	KIND_NAMESPACES, /* of a thread; only for a custom decoder */
	KIND_ENUM,	 /* `inner`, if any, shows values without a name */
	KIND_FLAGS,
	KIND_JOIN,    /* `members` show parts of the bits, with | between */
	KIND_SHIFTED, /* N<<label */
	KIND_SWAPPED, /* `inner`, big-endian */
	KIND_WRAPPER, /* label(inner) */
	KIND_CHANGED,
	KIND_POINTER,
	KIND_STRUCT,
	KIND_SIZED,  /* `inner`, in `length` bytes, of which parameters[0] must be readable */
	KIND_CHAIN,  /* `length` bytes of structs, each with a computed member "next": its own size
		      */
	KIND_LINKED, /* up to `length` structs, each with a computed member "next": an address */
	KIND_CHARS,
	KIND_ARRAY,
	KIND_LIST, /* ends with a zero element */
	KIND_BITSET,
	KIND_CUSTOM,
};

enum type_options {
	TYPE_SIGNED = 1,
	TYPE_DIRECTORY = 2,  /* descriptor: may be AT_FDCWD */
	TYPE_WHOLE = 4,	     /* chars, array, list: -s does not cut it */
	TYPE_NUL = 8,	     /* chars: a NUL ends it */
	TYPE_TRIM = 16,	     /* chars: a last NUL is left out */
	TYPE_HEX = 32,	     /* chars */
	TYPE_PATH = 64,	     /* chars */
	TYPE_DATA = 128,     /* chars */
	TYPE_BARE = 256,     /* struct: no braces; pointer: no brackets round a scalar */
	TYPE_SCALAR = 512,   /* at most 8 bytes that read as one number */
	TYPE_COUNTED = 1024, /* list: without -v, only the address and a count */
	TYPE_FULL = 2048,    /* chars: filling the whole length needs no NUL */
	TYPE_PLAIN = 4096, /* showing it takes only its own bytes, so a plan need not look inside */
	TYPE_PADDED = 8192, /* array: an element that is cut in two is shown */
	TYPE_OPEN = 16384,  /* chars: filling the whole length, it may go on */
};

#define CUSTOM_PARAMETER_LIMIT 3

struct type {
	u8 kind;
	u8 format; /* an enum number_format; an enum id_role for descriptors, pids and namespaces */
	u16 options;
	u32 size; /* 0 if `length` decides */
	const struct type *inner;
	const struct expression *length;
	const struct expression
		*parameters[CUSTOM_PARAMETER_LIMIT]; /* an array's budget is the first */
	const struct names *names;
	const struct member *members;
	const char *label;
	custom_decoder *decoder;
};

enum member_kind {
	MEMBER_END,
	MEMBER_VALUE,
	MEMBER_IF,
	MEMBER_SWITCH,
	MEMBER_MORE,
	MEMBER_RESULT,
	MEMBER_NOTE,
};

enum direction {
	DIRECTION_INHERITED,
	DIRECTION_IN,
	DIRECTION_OUT,
	DIRECTION_BOTH
};

enum member_options {
	MEMBER_HIDDEN = 1, /* captured, but left to a custom decoder */
	MEMBER_QUIET = 2,
	MEMBER_NONZERO = 4, /* left out if it is zero */
	MEMBER_NAMED = 8,
	MEMBER_PADDED = 16,    /* shown even if it is cut in two */
	MEMBER_ZEROED = 32,    /* or lies past the end */
	MEMBER_ANNOUNCED = 64, /* an output whose comma and name are written at entry */
	MEMBER_RENAMED = 128,  /* has a `text_name` */
};

/* Sorted, and disjoint. */
struct arm {
	u64 low;
	u64 high;
	const struct member *members;
};

struct member {
	u8 kind;
	u8 direction;
	u8 options;
	u32 offset;
	const char *name;
	const struct type *type;
	const struct expression
		*expression;	       /* a computed value, a condition, or what to switch on */
	const struct expression *when; /* whether an output has been written */
	const struct member *then;
	const struct member *otherwise;
	union {
		const struct arm *arms;
		const char *text_name;
	};
	u32 arm_count;
};

struct call_description {
	const char *name;
	const char *signature;
	const struct type *arguments; /* a struct over the six registers; NULL if undescribed */
	u32 classes;		      /* bit n: call_class_names[n] */
	u8 register_count;
	bool mixes_directions; /* an argument is an output whatever the result, so may hold inputs
				*/
	bool has_result;       /* a MEMBER_RESULT or MEMBER_NOTE is among the arguments */
};

struct abi_description {
	u32 long_size;
	const struct call_description *calls; /* CALL_SLOTS of them */
	const struct type *const *types;      /* by enum type_id */
};

extern const struct abi_description abi_descriptions[ABI_COUNT];
extern const char *const call_class_names[]; /* ends with NULL */

enum detail_kind {
	DETAIL_DEVICE = 1,
	DETAIL_EVENTFD = 2,
	DETAIL_PIDFD = 4,
	DETAIL_SOCKET = 8,
	DETAIL_SIGNALFD = 16,
	DETAIL_ALL = 31,
};

/* What decides both how much a plan captures and how much is shown. */
struct decode_limits {
	u32 string_limit;  /* -s */
	u32 capture_limit; /* of one piece */
	bool verbose;	   /* structs and arrays are not abbreviated */
	bool shallow;	   /* only strings are followed */
	bool whole_data;   /* STRING_DATA strings are not cut */
	bool whole_arrays;
	bool paths;
	bool pids;
	bool namespaces;
	unsigned int details; /* enum detail_kind */
};

/* How many bytes of a string to show; one more is read, to learn whether it goes on. */
static inline u64 chars_shown(const struct type *type, const struct decode_limits *limits)
{
	bool whole =
		type->options & TYPE_WHOLE || (type->options & TYPE_DATA && limits->whole_data);

	return whole ? UINT32_MAX : limits->string_limit;
}

static inline u64 elements_shown(const struct type *type, const struct decode_limits *limits)
{
	bool whole = type->options & TYPE_WHOLE || limits->verbose ||
		     (type->kind == KIND_ARRAY && limits->whole_arrays) ||
		     (type->parameters[0] && limits->whole_data);

	return whole ? UINT32_MAX : limits->string_limit;
}

/* The type under any custom decoders. */
static inline const struct type *type_captured(const struct type *type)
{
	while (type->kind == KIND_CUSTOM)
		type = type->inner;
	return type;
}

static inline u64 extend(u64 value, unsigned int size, bool is_signed)
{
	unsigned int shift = size && size < 8 ? 64 - 8 * size : 0;

	return is_signed ? (u64)((s64)(value << shift) >> shift) : value << shift >> shift;
}
