/* Bytes from a traced program, made safe for a terminal as strace does it. */
#pragma once

#include "base/buffer.h"

enum escape_style {
	ESCAPE_OCTAL,
	ESCAPE_HEX_CHARACTERS, /* \xNN where octal would be */
	ESCAPE_HEX_IF_BINARY,  /* the whole string, if any byte is not text */
	ESCAPE_HEX,
};

/* `also` lists printable characters to escape too; it may be NULL. */
void add_escaped(struct buffer *buffer, const void *bytes, size_t size, enum escape_style style,
		 const char *also);
