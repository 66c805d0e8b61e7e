/* Decides what each parameter of a handler is given. */
#pragma once

#include "script/fields.h"
#include "script/language.h"

enum argument_source {
	SOURCE_NAME,
	SOURCE_CONTEXT,
	SOURCE_CPU,
	SOURCE_SECONDS,
	SOURCE_NANOSECONDS,
	SOURCE_TID,
	SOURCE_COMM,
	SOURCE_CALLCHAIN,
	SOURCE_FIELD_MAP,
	SOURCE_SAMPLE_MAP,
	SOURCE_FIRST_FIELD,
};

#define COMMON_ARGUMENT_COUNT (SOURCE_CALLCHAIN + 1)

struct binding {
	struct script_function *function; /* or NULL */
	size_t count;
	u16 sources[ARGUMENT_LIMIT];
};

/*
 * Each takes a binding that has its function, and that function's signature or NULL. It returns
 * false if they do not fit.
 */
bool bind_handler(struct binding *binding, const struct script_signature *signature,
		  const struct script_fields *fields);
bool bind_unhandled(struct binding *binding, const struct script_signature *signature,
		    const struct script_fields *fields, const struct language *language);

bool signature_takes(const struct script_signature *signature, size_t count);

/* Appends a handler's parameters with commas between, in lines that `line_break` starts. */
void add_parameters(struct buffer *buffer, const struct language *language,
		    const struct script_fields *fields, const char *line_break);
