/* Copies from user space the stack of a thread that is stopped or blocked; see abi/stack.h. */
#pragma once

#include "arch/tracee.h"
#include "base/buffer.h"

/* Appends the pieces. */
void add_stack_copy(const struct stack_settings *settings, pid_t tid,
		    const struct thread_registers *registers, struct buffer *records);
