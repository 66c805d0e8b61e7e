/*
 * Netlink is lists within lists, each element with its own length. The descriptions say what the
 * elements hold, and these decoders walk them; syscalls/netlink/payload.calls has the conventions.
 *
 * A message is decoded as far as it can be read, so every piece has two sizes: the length that its
 * header claims, and the bytes that were captured.
 */
#pragma once

#include "syscall/decoder.h"

struct payload {
	struct value value;
	size_t length; /* at least value.size */
};

/* What a custom decoder of an nla_rest(T) has been given, with the type T. */
struct payload payload_of(const struct decoder *d, struct value value);

/* Up to `length` bytes from `offset` on. */
struct payload payload_part(struct payload payload, size_t offset, size_t length);

/* Up to and with its first NUL, if it has one. */
struct payload payload_up_to_nul(struct payload payload);

/* Whether `size` bytes are there. If not, writes what is, or the address that cannot be read. */
bool payload_require(struct decoder *d, struct payload payload, size_t size);

/* Writes the bytes as a string. `flags` are enum string_flags. */
void payload_write_bytes(struct decoder *d, struct payload payload, unsigned int flags);

/* Likewise, without a last NUL. Text marks a string that lacks it as one that goes on. */
void payload_write_string(struct decoder *d, struct payload payload);

/* Writes the start of the payload as a type. Returns whether anything can follow it. */
bool payload_decode(struct decoder *d, struct payload payload, const struct type *type);

/* Writes the members that apply, one after another, or the bytes if none does. */
void payload_decode_parts(struct decoder *d, struct payload payload, const struct member *members);

/* Elements that each start with their length. */
struct list_format {
	size_t header_size;
	size_t length_size;
	bool whole;    /* -s does not cut the list */
	bool overlaps; /* a length of less than a header does not end it, unless it is 0 */
	void (*decode)(struct decoder *d, struct payload element, void *context);
};

void payload_decode_list(struct decoder *d, struct payload payload,
			 const struct list_format *format, void *context);
