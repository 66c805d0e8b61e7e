/* Modes, and the flags whose text follows -X in a way of its own. */
#include <fcntl.h>
#include <sys/stat.h>

#include "syscall/decoders/shared.h"

/* S_IFREG|S_ISUID|0755. The permissions are there even if they are 000. */
static void write_mode_parts(struct decoder *d, struct value value)
{
	u64 mode = value_number(value);
	const char *type = enum_name(type_of(d, TYPE_file_type), mode & S_IFMT);
	struct flags special;

	flags_split(type_of(d, TYPE_file_mode_bits), mode & ~S_IFMT, &special);
	write_begin(d->out, GROUP_OR);
	if (type)
		write_word(d->out, type);
	for (unsigned int i = 0; i < special.count; i++)
		write_word(d->out, special.names[i]);
	write_number(d->out, special.unnamed, NUMBER_OCTAL);
	write_end(d->out);
}

static void write_octal(struct decoder *d, struct value value)
{
	write_number(d->out, value_number(value), NUMBER_OCTAL);
}

void decode_file_mode(struct decoder *d, struct value value)
{
	u64 type = value_number(value) & S_IFMT;

	if (type && !enum_name(type_of(d, TYPE_file_type), type))
		write_octal(d, value);
	else
		write_forms(d, value, write_octal, write_mode_parts);
}

void decode_statx_flags(struct decoder *d, struct value value)
{
	u64 sync_type = value_number(value) & AT_STATX_SYNC_TYPE;
	u64 others = value_number(value) & ~AT_STATX_SYNC_TYPE;

	write_begin(d->out, GROUP_OR);
	/* With -X raw, strace leaves the place of AT_STATX_SYNC_AS_STAT empty. */
	if (sync_type || d->out->constants != CONSTANTS_RAW || !write_phrase(d->out, "%s", ""))
		decode_as(d, TYPE_statx_sync_type, sync_type);
	if (others)
		decode_as(d, TYPE_statx_lookup_flags, others);
	write_end(d->out);
}
