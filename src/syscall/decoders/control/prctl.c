/* The irregular arguments of prctl. */
#include <linux/prctl.h>
#include <string.h>

#include "syscall/decoder.h"

/* The kernel reads no further than a name can be long, so one without a NUL may go on. */
void decode_task_name(struct decoder *d, struct value value)
{
	size_t length = strnlen((const char *)value.bytes, value.size);

	decode_bytes(d, value.bytes, length, length == value.size ? STRING_CUT : 0);
}

void decode_memory_tags(struct decoder *d, struct value value)
{
	write_wordf(d->out, "%#llx<<PR_MTE_TAG_SHIFT", value_number(value) >> PR_MTE_TAG_SHIFT);
}
