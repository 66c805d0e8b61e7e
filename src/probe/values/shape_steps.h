/* The steps that fill a plan's open field with a value of some shape. */
#pragma once

#include "probe/values/shape.h"
#include "probe/values/term_steps.h"

void put_shape(struct emitter *emitter, const struct shape *shape);

/* Fills the field with 1 to 8 bytes. */
void put_number(struct emitter *emitter, u32 offset, u32 size, const struct term *term);
