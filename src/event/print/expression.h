/* Parses the arguments of a print format, which are C as the kernel's preprocessor has left it. */
#pragma once

#include "event/print/terms.h"
#include "event/tracepoint.h"

struct expression_parser {
	struct term_compiler terms;
	const struct field_layout *fields;
	size_t field_count;
	const char *next;
	u32 depth;
};

/* A comma and an expression. Returns NULL for what is not supported. */
const struct term *parse_argument(struct expression_parser *parser);

/* Takes one character of a quotation, which may be an escape. */
char take_quoted_char(const char **next);
