#include "output/export/page_parts.h"

#include <stdlib.h>
#include <zlib.h>

#include "abi/integers.h"
#include "base/memory.h"

static void add_base64(struct buffer *buffer, const u8 *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t i = 0; i < size; i += 3) {
		size_t left = size - i;
		u32 bits = bytes[i] << 16 | (left > 1 ? bytes[i + 1] << 8 : 0) |
			   (left > 2 ? bytes[i + 2] : 0);
		char group[] = { digits[bits >> 18], digits[bits >> 12 & 63],
				 (char)(left > 1 ? digits[bits >> 6 & 63] : '='),
				 (char)(left > 2 ? digits[bits & 63] : '=') };

		buffer_add(buffer, group, sizeof(group));
	}
}

void add_page_part(struct stream *stream, const char *class, struct buffer *bytes)
{
	uLongf size = compressBound(bytes->size);
	u8 *packed = reallocate(NULL, size, 1);

	/* With this much room, it fails only for want of memory. */
	if (compress2(packed, &size, (const u8 *)buffer_text(bytes), bytes->size, Z_BEST_SPEED))
		abort();
	buffer_printf(&stream->buffer, "<script type=\"text/plain\" class=\"%s\">", class);
	add_base64(&stream->buffer, packed, size);
	buffer_add_text(&stream->buffer, "</script>\n");
	stream_flush(stream);
	free(packed);
	bytes->size = 0;
}
