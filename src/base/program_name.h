/* spoor can stand in for strace under that name, as through a symbolic link. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <string.h>

static inline bool runs_as_strace(void)
{
	return !strcmp(program_invocation_short_name, "strace");
}

/* What messages start with. */
static inline const char *program_name(void)
{
	return runs_as_strace() ? program_invocation_name : "spoor";
}
