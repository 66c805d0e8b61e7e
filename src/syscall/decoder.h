/*
 * Decoding a call from its records. This is all that a custom decoder needs; none reads a process.
 */
#pragma once

#include <string.h>
#include <sys/param.h>

#include "event/event.h"
#include "event/pieces.h"
#include "syscall/description.h"
#include "syscall/x32.h"

/* Captured bytes, with their type. */
struct value {
	const struct type *type;
	u64 address; /* in the program; 0 for a register or a computed value */
	const u8 *bytes;
	size_t size;
};

/* A struct that is being decoded; expressions refer to its fields. */
struct scope {
	const struct scope *outer;
	const struct pieces *memory;
	struct value value;
};

struct decoder {
	struct writer *out;
	const struct call *call; /* NULL for a signal */
	const struct abi_description *abi;
	struct decode_limits limits;
	enum call_part part;
	bool exiting;	       /* the part is written after the call has returned */
	bool unfinished;       /* set at entry: more will be written at exit */
	bool muted;	       /* passing over what another part writes */
	struct pieces *memory; /* one of the next two */
	struct pieces at_entry;
	struct pieces at_exit;
	const struct scope *scope;
	u64 budget;

	/* For a custom decoder. Valid until it decodes something else. */
	const struct member *member; /* the innermost that holds the value */
	u64 parameters[CUSTOM_PARAMETER_LIMIT];
	enum absence rest; /* why the value is shorter than its length says, if it is */
};

static inline const struct type *type_of(const struct decoder *d, enum type_id id)
{
	return d->abi->types[id];
}

static inline u64 call_argument(const struct decoder *d, unsigned int index)
{
	return d->call->entry->args[index];
}

/* A struct over the six registers. */
static inline struct value call_arguments(const struct decoder *d)
{
	const struct entry_record *entry = d->call->entry;

	return (struct value){ d->abi->calls[described_slot(entry)].arguments, 0,
			       (const u8 *)entry->args, sizeof(entry->args) };
}

static inline s64 call_result(const struct decoder *d)
{
	return d->call && d->call->exit ? d->call->exit->result : -1;
}

static inline bool call_succeeded(const struct decoder *d)
{
	return d->call && d->call->exit && !call_failed(d->call);
}

bool is_all_zero(const u8 *bytes, size_t size);

static inline u64 read_number(const u8 *bytes, size_t size, bool is_signed)
{
	u64 number = 0;
	u32 word;

	if (size >= sizeof(number)) {
		memcpy(&number, bytes, sizeof(number));
		return number;
	}
	if (size == sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		return is_signed ? (u64)(s32)word : word;
	}
	for (size_t i = 0; i < size; i++)
		number |= (u64)bytes[i] << 8 * i;
	return extend(number, size, is_signed);
}

/* A scalar, extended by its type's sign. Bytes that it lacks are zero. */
static inline u64 value_number(struct value value)
{
	if (!value.type)
		return 0;
	return read_number(value.bytes, MIN(value.size, value.type->size),
			   value.type->options & TYPE_SIGNED && value.size >= value.type->size);
}

/* A member of a struct, whatever its conditions; its size is 0 if it lies past the struct's end. */
struct value value_field(struct value value, const char *name);

static inline u64 field_number(struct value value, const char *name)
{
	return value_number(value_field(value, name));
}

/* Up to `size` bytes from `offset` on, with another type. */
static inline struct value value_part(struct value value, const struct type *type, size_t offset,
				      size_t size)
{
	offset = MIN(offset, value.size);
	return (struct value){ type, value.address ? value.address + offset : 0,
			       value.bytes + offset, MIN(size, value.size - offset) };
}

/* The value at an address, from d->memory; its size is 0 unless all of it was captured. */
struct value value_in_memory(struct decoder *d, const struct type *type, u64 address);

/* A struct goes to a function through memory, and copying it there stalls the CPU. */
void decode_unpacked(struct decoder *d, const struct type *type, u64 address, const u8 *bytes,
		     size_t size);

/* Writes a value as its type says. A struct leaves out the members that lie past value.size. */
static inline void decode_value(struct decoder *d, struct value value)
{
	decode_unpacked(d, value.type, value.address, value.bytes, value.size);
}

/* Writes a number as a scalar type, or as a pointer. */
void decode_number(struct decoder *d, const struct type *type, u64 number);

/* Writes a member of a struct, with its name. */
void decode_field(struct decoder *d, struct value value, const char *name);

/* Writes the members of a struct into the group that is open. */
void decode_members(struct decoder *d, struct value value);

/* Writes bytes as a string that -s cuts. `flags` are enum string_flags. */
void decode_bytes(struct decoder *d, const void *bytes, size_t size, unsigned int flags);

/* Of an enum's names, the first whose value is at least `number`; or their end. */
const struct name *first_name_from(const struct names *names, u64 number);

/* Returns the name of an enum's value, or NULL. */
const char *enum_name(const struct type *type, u64 number);

/* Finds the names of a set of flags. */
void flags_split(const struct type *type, u64 number, struct flags *flags);

/* What a descriptor was, if the description asked for it (with -y, or by socket()); else NULL. */
const struct descriptor_info *descriptor_info(struct decoder *d, int number);

/* Likewise, the label of a file without a directory, such as "bpf-map"; else "". */
const char *descriptor_label(struct decoder *d, int number);

u64 evaluate(struct decoder *d, const struct expression *expression);

/* The members that a MEMBER_IF or a MEMBER_SWITCH stands for; may be NULL. */
const struct member *chosen_branch(struct decoder *d, const struct member *member);
