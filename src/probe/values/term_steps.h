/* Turns terms into the steps of a plan's open field. */
#pragma once

#include "probe/values/value_scope.h"

#define KNOWN_LIMIT 512
#define TERM_BUDGET 40000

struct emitter {
	struct point_plan *plan;
	const struct value_scope *scope;
	struct arena *arena;
	int terms; /* past TERM_BUDGET, the steps are wrong and must be dropped */

	/* What the steps on every way to the next one have computed. */
	struct known_term {
		const struct term *term;
		struct operand operand;
	} known[KNOWN_LIMIT];
	size_t known_count;
};

/* A NULL term gives up, with the state VALUE_OPTIMISED_OUT. */
struct operand emit(struct emitter *emitter, const struct term *term);

/* Lets a term stand for what the caller has computed. */
void emitter_bind(struct emitter *emitter, const struct term *term, struct operand operand);

/* Around steps that may be skipped. Afterwards the operands that they took are free again. */
struct emitter_mark {
	u32 next_register;
	size_t known_count;
};

static inline struct emitter_mark emitter_mark(const struct emitter *emitter)
{
	return (struct emitter_mark){ emitter->plan->next_register, emitter->known_count };
}

static inline void emitter_forget(struct emitter *emitter, struct emitter_mark mark)
{
	emitter->plan->next_register = mark.next_register;
	emitter->known_count = mark.known_count;
}
