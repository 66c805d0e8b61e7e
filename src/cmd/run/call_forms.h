/* Chooses among spoor's recorded system calls by the names that perf has for them. */
#pragma once

#include "syscall/call_set.h"

struct call_choice {
	struct call_set calls;
	u8 forms[ABI_COUNT][CALL_SLOTS]; /* see trace_info.call_forms */
};

/*
 * Adds the calls that a glob such as syscalls:sys_enter_read* names. Returns whether there are any.
 */
bool choose_calls_by_form(struct call_choice *choice, const char *glob);
