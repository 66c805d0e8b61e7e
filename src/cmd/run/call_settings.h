/* How a recording's system calls were captured, as text, so that they are decoded to match. */
#pragma once

#include "syscall/catalog.h"

/* The caller frees it. */
char *call_settings_of(const struct catalog_options *options);

/* Changes what the text has. */
void apply_call_settings(struct catalog_options *options, const char *text);
