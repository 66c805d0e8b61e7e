/* clone3's struct, and what the call stores through it. */
#include <linux/sched.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "syscall/decoders/shared.h"

#define SIZE_LIMIT 4096

static void write_request(struct decoder *d, u64 address, u64 size)
{
	const struct type *type = type_of(d, TYPE_clone_args);
	u8 padded[sizeof(struct clone_args)] = {};
	struct byte_range known = pieces_memory(d->memory, address, MIN(size, sizeof(padded)));

	if (known.rest != ABSENT_BY_CHOICE)
		return write_address(d->out, address, known.rest);
	memcpy(padded, known.bytes, known.size);
	write_begin(d->out, GROUP_STRUCT);
	decode_members(d,
		       (struct value){ type, address, padded, roundup(known.size, sizeof(u64)) });
	decode_struct_tail(d, address, sizeof(padded), size);
	write_end(d->out);
}

static bool has_tail(struct decoder *d, u64 address, u64 size)
{
	const size_t known = sizeof(struct clone_args);

	if (size <= known)
		return false;

	struct byte_range tail =
		pieces_memory(d->memory, address + known, MIN(size, SIZE_LIMIT) - known);

	return tail.rest != ABSENT_BY_CHOICE || !is_all_zero(tail.bytes, tail.size);
}

static void write_results(struct decoder *d, u64 address, u64 size)
{
	struct byte_range known =
		pieces_memory(d->memory, address, MIN(size, sizeof(struct clone_args)));
	struct value results = { type_of(d, TYPE_clone_results), address, known.bytes, known.size };

	if (known.rest != ABSENT_BY_CHOICE ||
	    !(field_number(results, "flags") & (CLONE_PIDFD | CLONE_PARENT_SETTID) ||
	      has_tail(d, address, size)))
		return;
	write_changed(d->out);
	write_begin(d->out, GROUP_STRUCT);
	decode_members(d, results);
	decode_struct_tail(d, address, sizeof(struct clone_args), size);
	write_end(d->out);
}

/* The parameter is the size. */
void decode_clone_args(struct decoder *d, struct value value)
{
	u64 address = value_number(value), size = d->parameters[0];
	bool followed = address && size >= CLONE_ARGS_SIZE_VER0 && !d->limits.shallow;

	if (d->memory == &d->at_exit) {
		if (followed && call_succeeded(d))
			write_results(d, address, size);
	} else if (followed) {
		write_request(d, address, size);
	} else {
		write_address(d->out, address, ABSENT_BY_CHOICE);
	}
}
