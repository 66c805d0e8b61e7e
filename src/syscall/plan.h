/* Compiles a call's description into the steps that capture what its decoding will read. */
#pragma once

#include "syscall/plan_builder.h"

/* Appends a plan for builder->phase and builder->limits. Returns its first step, or 0 for none. */
u32 plan_call(struct plan_builder *builder, const struct call_description *call);
