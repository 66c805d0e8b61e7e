/* Which calls may be marks, and the plans that capture their text; see abi/mark.h. */
#pragma once

#include "syscall/plan_builder.h"

/* Comes before the other plans, as a call has only a byte for this one's first step. */
void plan_marks(struct plan_builder *builder);
