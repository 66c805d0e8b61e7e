/* Names that the kernel reads only up to a limit. */
#include <string.h>

#include "syscall/decoder.h"

/* All the bytes within the limit are shown, and the name is cut if none of them is a NUL. */
void decode_bounded_name(struct decoder *d, struct value value)
{
	const u8 *nul = memchr(value.bytes, 0, value.size);

	if (nul)
		decode_bytes(d, value.bytes, nul - value.bytes, 0);
	else
		decode_bytes(d, value.bytes, value.size, STRING_CUT);
}
