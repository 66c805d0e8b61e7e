/* Fetches from the debuginfod servers that the user has named in $DEBUGINFOD_URLS, if any. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Returns the path of a cached copy, which the caller frees, or NULL. It is the debug file, or
 * with `source` that source file.
 */
char *debug_server_fetch(const uint8_t *build_id, size_t size, const char *source);
