/* A byte as a character constant of C, for use within a phrase. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "abi/integers.h"

struct quoted_character {
	char text[8];
};

static inline struct quoted_character quote_character(u8 byte, bool names_spaces)
{
	struct quoted_character quoted;

	if (byte == '\'' || byte == '\\')
		snprintf(quoted.text, sizeof(quoted.text), "'\\%c'", byte);
	else if (names_spaces && byte >= '\t' && byte <= '\r')
		snprintf(quoted.text, sizeof(quoted.text), "'\\%c'", "tnvfr"[byte - '\t']);
	else if (byte >= ' ' && byte < 0x7f)
		snprintf(quoted.text, sizeof(quoted.text), "'%c'", byte);
	else
		snprintf(quoted.text, sizeof(quoted.text), "'\\x%02x'", byte);
	return quoted;
}
