/* Gives the hooks the hints of stack/frame_hints.h. */
#pragma once

#include "abi/stack.h"

struct bpf_object;
struct kernel;

void stack_hints_configure(struct bpf_object *object);

/* Returns what stack_hints_give() needs, which under ptrace is -1. */
int stack_hints_program(const struct kernel *kernel);

void stack_hints_give(int program, const struct hint_key *key, const struct frame_hint *hint);
