/* Copies a thread's stack at its stops, as the kernel programs would. */
#pragma once

#include "capture/ptrace/steps.h"

/* In the tracer's process. */
void stack_stops_watch(const struct stack_settings *settings, const struct stop *stop,
		       struct buffer *records);
