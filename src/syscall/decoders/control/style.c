/* Values of several parts, each of which -X would otherwise spell. */
#include <linux/prctl.h>

#include "syscall/decoders/shared.h"

void decode_as_one_number(struct decoder *d, struct value value)
{
	write_forms(d, value, write_hex_number, decode_names_only);
}

void decode_memory_tags(struct decoder *d, struct value value)
{
	write_wordf(d->out, "%#llx<<PR_MTE_TAG_SHIFT", value_number(value) >> PR_MTE_TAG_SHIFT);
}
