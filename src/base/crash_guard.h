/* For a library that crashes on bad input. What it has allocated by then is lost. */
#pragma once

#include <stdbool.h>

/* Returns false if the function faults or divides by zero. For one thread at a time. */
bool call_guarded(void (*function)(void *context), void *context);
