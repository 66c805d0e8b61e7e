/* Builds JSON in a buffer, with commas where they belong. In a list, the key is NULL. */
#pragma once

#include "abi/integers.h"
#include "output/json/json_string.h"

/* Starts a value. */
static inline void json_key(struct buffer *buffer, const char *key)
{
	char last = buffer->size ? buffer->bytes[buffer->size - 1] : '\n';

	if (last != '{' && last != '[' && last != '\n' && last != ',')
		buffer_add_char(buffer, ',');
	if (key) {
		buffer_add_char(buffer, '"');
		buffer_add_text(buffer, key);
		buffer_add_text(buffer, "\":");
	}
}

/* `text` is JSON, or the bracket that starts some. */
static inline void json_put_raw(struct buffer *buffer, const char *key, const char *text)
{
	json_key(buffer, key);
	buffer_add_text(buffer, text);
}

static inline void json_put_number(struct buffer *buffer, const char *key, u64 number)
{
	json_key(buffer, key);
	buffer_add_unsigned(buffer, number);
}

static inline void json_put_text(struct buffer *buffer, const char *key, const char *text)
{
	json_key(buffer, key);
	add_json_text(buffer, text);
}

/* What is not finite is null. */
static inline void json_put_real(struct buffer *buffer, const char *key, double number)
{
	json_key(buffer, key);
	if (__builtin_isfinite(number))
		buffer_printf(buffer, "%.17g", number);
	else
		buffer_add_text(buffer, "null");
}
