/* The names of errors and signals, which are the same on every supported ABI. */
#pragma once

#include <stdbool.h>

#define SIGNAL_COUNT 64

/* What the kernel returns from a call that it means to restart. The program never sees these. */
enum {
	ERROR_RESTART_SYS = 512,
	ERROR_RESTART_NOINTR = 513,
	ERROR_RESTART_NOHAND = 514,
	ERROR_RESTART_BLOCK = 516,
};

/* These return NULL for a number without a name. */
const char *error_name(unsigned long long number);
const char *error_text(unsigned long long number);
const char *signal_name(unsigned long long number);

static inline bool error_is_restart(long long number)
{
	return (number >= ERROR_RESTART_SYS && number <= ERROR_RESTART_NOHAND) ||
	       number == ERROR_RESTART_BLOCK;
}
