/*
 * A tracepoint's print format, compiled. It gives libtraceevent's text, quirks and all, for the
 * common part of the language, and is many times faster.
 */
#pragma once

#include "event/point.h"

struct print_program;

/* Returns NULL if the format needs more of the language. It refers to the point. */
struct print_program *print_program_new(const struct point *point);
void print_program_free(struct print_program *program);

/* Returns false, and adds nothing, if the hit is too short for its fields. */
bool print_program_run(const struct print_program *program, const struct point_hit *hit,
		       struct buffer *buffer);
