/* The plans of `if` and `switch`. The results and `active` are as in plan.c. */
#pragma once

#include "syscall/plan_builder.h"

bool plan_if(struct plan_builder *builder, const struct member *member, bool active);
bool plan_switch(struct plan_builder *builder, const struct member *member, bool active);

/* What they call for each branch. */
bool plan_members(struct plan_builder *builder, const struct member *member, bool active);
