/* The steps that join the parts of a phrase into one string. */
#pragma once

#include "probe/values/term_steps.h"
#include "symbol/types/go_interfaces.h"

/* `offset` is that of its slot. */
void put_phrase(struct emitter *emitter, const struct phrase *phrase, u32 offset);
