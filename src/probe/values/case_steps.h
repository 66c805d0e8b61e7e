/* Steps that take the first of several cases whose condition holds. */
#pragma once

#include "probe/values/term_steps.h"

/* Zero it before the first case. */
struct cases {
	struct emitter_mark mark;
	size_t to_next;
	size_t *to_end;
	size_t count;
};

void begin_case(struct emitter *emitter, struct cases *cases, const struct term *condition);
void end_case(struct emitter *emitter, struct cases *cases);

/* A value that is none of them is not what its type says, and so is unreadable. */
void end_cases(struct emitter *emitter, const struct cases *cases);
