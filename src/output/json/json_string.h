#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/*
 * Adds a JSON string with its quotes. Control characters are escaped, C1 too, as the text may reach
 * a terminal. Returns false if bytes that are not UTF-8 had to be replaced by U+FFFD.
 */
bool add_json_string(struct buffer *buffer, const void *bytes, size_t size);

static inline void add_json_text(struct buffer *buffer, const char *text)
{
	add_json_string(buffer, text, strlen(text));
}
