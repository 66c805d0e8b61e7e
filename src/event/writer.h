/*
 * Receives the values of an event, with their structure. Decoders call it and write no punctuation;
 * each output has one. The comments show how strace's text and JSON render each call.
 */
#pragma once

#include <stddef.h>
#include <string.h>

#include "abi/task_ids.h"

enum number_format {
	NUMBER_SIGNED,
	NUMBER_UNSIGNED,
	NUMBER_HEX,   /* 0x1f, 0 */
	NUMBER_OCTAL, /* 0644, 000 */
	NUMBER_HEX_2, /* 0x01, 0 */
	NUMBER_HEX_4,
	NUMBER_HEX_8,
	NUMBER_CHARACTER, /* 'a', '\x1' */
	NUMBER_ADDRESS,	  /* 0x1f, also in JSON */
};

enum group {
	GROUP_STRUCT,	 /* {a=1, b=2}        {"a":1,"b":2} */
	GROUP_ARRAY,	 /* [1, 2]            [1,2] */
	GROUP_SET,	 /* LABEL[1 2]        [1,2] */
	GROUP_POINTEE,	 /* [1]               1 */
	GROUP_CALL,	 /* LABEL(1, 2)       {"a":1,"b":2} */
	GROUP_WRAPPER,	 /* LABEL(1)          1 */
	GROUP_OR,	 /* A|B|1             ["A","B",1], with inner flags flattened */
	GROUP_ENTRY,	 /* [KEY]=1           ["KEY",1] */
	GROUP_NOTE,	 /* after a result:  (a 1, b 2)    "note":{"a":1,"b":2} */
	GROUP_COMMENT,	 /* after a value, as a comment; JSON leaves it out */
	GROUP_PREFACE,	 /* likewise, but before the next value */
	GROUP_SEQUENCE,	 /* 1, 2              [1,2] */
	GROUP_ARGUMENTS, /* a struct of an event's own, whose name is no part of their places */
};

enum string_flags {
	STRING_CUT = 1,	       /* it goes on: "ab"... */
	STRING_UNCAPTURED = 2, /* cut by the capture limit, not on request */
	STRING_HEX = 4,	       /* every byte as \xNN */
	STRING_ABSTRACT = 8,   /* a socket's name: @"ab" */
	STRING_PATH = 16,      /* names a file */
	STRING_DATA = 32,      /* was read from, or written to, the call's descriptor */
	STRING_BARE = 64,      /* no quotes */
	STRING_LABEL = 128,    /* a name or a message, whose exact bytes JSON need not add */
};

/* Why a pointer, or the rest of an array, is not shown. */
enum absence {
	ABSENT_BY_CHOICE,
	ABSENT_UNREADABLE,
	ABSENT_UNCAPTURED,
	ABSENT_OPTIMISED_OUT, /* only for write_missing() */
};

/* When text shows a name. */
enum field_style {
	FIELD_PLAIN,	       /* in a struct; among arguments only with -N */
	FIELD_QUIET,	       /* never */
	FIELD_NAMED,	       /* among arguments too */
	FIELD_MERGED,	       /* never; and in JSON this struct's members move up */
	FIELD_UNLESS_REPEATED, /* never; and JSON leaves it out if it is the last signed number
				  again */
};

enum constant_style {
	CONSTANTS_NAMED,
	CONSTANTS_RAW,
	CONSTANTS_BOTH
};

struct constant {
	u64 value;
	enum number_format format;
	const char *name;    /* NULL if it has none */
	const char *unknown; /* then this says what kind it is, such as "SEEK_???"; may be NULL */
};

#define FLAG_NAME_LIMIT 66

struct flags {
	u64 value;
	u64 unnamed;
	const char *unknown; /* for when no bit has a name */
	enum number_format format;
	unsigned int count;
	const char *names[FLAG_NAME_LIMIT];
};

struct descriptor {
	int number;
	bool is_directory; /* may be AT_FDCWD */
	bool deleted;
	bool cut;		 /* the path lacks its start */
	const char *path;	 /* NULL if unknown; else what /proc/PID/fd would have said */
	const char *device;	 /* "char 1:3", or NULL */
	const char *details;	 /* "TCP:[...]", shown in place of the path, or NULL */
	const char *socket_name; /* goes before the last bracket of the details */
	size_t socket_name_size;
	u64 socket_inode; /* of a kind that can lose its peer or its addresses; else 0 */
	bool is_linked;	  /* it has them now */
	u32 pid;	  /* of a pidfd whose details end with it; else 0 */
};

struct writer {
	const struct writer_ops *ops;
	enum constant_style constants;
	bool for_people;    /* shorthands are welcome; programs want the plain value */
	bool binary_as_hex; /* a string with a NUL is all in hex, as with -x */
	const char *wanted; /* if set, a single value of any other name may be left out */
};

struct writer_ops {
	void (*field)(struct writer *out, const char *name, enum field_style style);
	void (*begin)(struct writer *out, enum group group, const char *label);
	void (*end)(struct writer *out);
	void (*number)(struct writer *out, u64 value, enum number_format format);
	void (*constant)(struct writer *out, const struct constant *constant);
	void (*flags)(struct writer *out, const struct flags *flags);
	void (*word)(struct writer *out, const char *word);
	void (*string)(struct writer *out, const void *bytes, size_t size, unsigned int flags);
	void (*address)(struct writer *out, u64 address, enum absence absence);
	void (*more)(struct writer *out, u64 address, enum absence absence);
	void (*cut_short)(struct writer *out);
	void (*changed)(struct writer *out);
	void (*descriptor)(struct writer *out, const struct descriptor *descriptor);
	void (*pid)(struct writer *out, struct task_id id, const struct task_names *names);
	bool (*phrase)(struct writer *out, const char *text);
	void (*boolean)(struct writer *out, bool value);
	void (*real)(struct writer *out, long double value, const char *digits);
	void (*missing)(struct writer *out, enum absence absence);
};

/*
 * Names the next value. Every argument and every member of a struct has a name. It must last as
 * long as the trace, as literals and the names in descriptions and points do.
 */
static inline void write_field(struct writer *out, const char *name)
{
	out->ops->field(out, name, FIELD_PLAIN);
}

/* The same, but text leaves the name out. */
static inline void write_quiet_field(struct writer *out, const char *name)
{
	out->ops->field(out, name, FIELD_QUIET);
}

static inline void write_begin(struct writer *out, enum group group)
{
	out->ops->begin(out, group, NULL);
}

static inline void write_begin_labelled(struct writer *out, enum group group, const char *label)
{
	out->ops->begin(out, group, label);
}

static inline void write_end(struct writer *out)
{
	out->ops->end(out);
}

static inline void write_number(struct writer *out, u64 value, enum number_format format)
{
	out->ops->number(out, value, format);
}

/* Follows -X. */
static inline void write_constant(struct writer *out, struct constant constant)
{
	out->ops->constant(out, &constant);
}

static inline void write_flags(struct writer *out, const struct flags *flags)
{
	out->ops->flags(out, flags);
}

/* A value in the decoder's own words, never the program's: bare in text, a string in JSON. */
static inline void write_word(struct writer *out, const char *word)
{
	out->ops->word(out, word);
}

static inline void write_string(struct writer *out, const void *bytes, size_t size,
				unsigned int flags)
{
	out->ops->string(out, bytes, size, flags);
}

/* 0 is NULL. */
static inline void write_address(struct writer *out, u64 address, enum absence absence)
{
	out->ops->address(out, address, address ? absence : ABSENT_BY_CHOICE);
}

/* The "..." of an array or a struct. `address` is where reading failed. */
static inline void write_more(struct writer *out, u64 address, enum absence absence)
{
	out->ops->more(out, address, absence);
}

/* The capture limit has cut the last value. */
static inline void write_cut_short(struct writer *out)
{
	out->ops->cut_short(out);
}

/* The next value is what the call made of the last: 1 => 2, or "a":1,"a_out":2. */
static inline void write_changed(struct writer *out)
{
	out->ops->changed(out);
}

static inline void write_descriptor(struct writer *out, const struct descriptor *descriptor)
{
	out->ops->descriptor(out, descriptor);
}

/* Without `names`, the writer goes by the threads that are traced. */
static inline void write_task_id(struct writer *out, struct task_id id,
				 const struct task_names *names)
{
	out->ops->pid(out, id, names);
}

static inline void write_pid(struct writer *out, int pid)
{
	write_task_id(out, (struct task_id){ ID_PROCESS, pid }, NULL);
}

static inline void write_boolean(struct writer *out, bool value)
{
	out->ops->boolean(out, value);
}

/* A number that may be no integer of 64 bits. `digits` spell it, or are "inf", "-inf" or "nan". */
static inline void write_real(struct writer *out, long double value, const char *digits)
{
	out->ops->real(out, value, digits);
}

/* In place of a value: <unreadable> or <optimised out>, and in JSON null with a remark. */
static inline void write_missing(struct writer *out, enum absence absence)
{
	out->ops->missing(out, absence);
}

static inline bool writer_wants(const struct writer *out, const char *name)
{
	return !out->wanted || (*out->wanted == *name && !strcmp(out->wanted, name));
}

/* These write a name and its value. */

static inline void write_unsigned_field(struct writer *out, const char *name, u64 value)
{
	if (!writer_wants(out, name))
		return;
	write_field(out, name);
	write_number(out, value, NUMBER_UNSIGNED);
}

static inline void write_address_field(struct writer *out, const char *name, u64 address)
{
	if (!writer_wants(out, name))
		return;
	write_field(out, name);
	write_number(out, address, NUMBER_ADDRESS);
}

static inline void write_word_field(struct writer *out, const char *name, const char *word)
{
	if (!writer_wants(out, name))
		return;
	write_field(out, name);
	write_word(out, word);
}

static inline void write_boolean_field(struct writer *out, const char *name, bool value)
{
	if (!writer_wants(out, name))
		return;
	write_field(out, name);
	write_boolean(out, value);
}

/* The text is from outside, and ends at a NUL or at a `limit` other than 0. It may be NULL. */
static inline void write_text_field(struct writer *out, const char *name, const char *text,
				    size_t limit, unsigned int flags)
{
	if (!writer_wants(out, name))
		return;
	write_field(out, name);
	if (text)
		write_string(out, text, limit ? strnlen(text, limit) : strlen(text), flags);
	else
		write_address(out, 0, ABSENT_BY_CHOICE);
}

static inline void write_label_field(struct writer *out, const char *name, const char *label)
{
	write_text_field(out, name, label, 0, STRING_LABEL);
}

/* The word, or if that is NULL the number's digits. */
void write_name_field(struct writer *out, const char *name, const char *word, u64 number);

/*
 * Offers a spelling of the next value for people, such as 8192*1024. If the writer declines, the
 * caller writes the value with its structure.
 */
bool write_phrase(struct writer *out, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* A word, or a comment on the last value. */
void write_wordf(struct writer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
void write_comment(struct writer *out, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Operations that do nothing, for writers that look for one kind of value. */
extern const struct writer_ops writer_ignoring_ops;
