/* Writes a script with a handler for each event of a trace. */
#pragma once

#include "event/trace_info.h"
#include "script/language.h"

/* Fails if a file is at the path and is not a skeleton as spoor wrote it. */
bool skeleton_may_replace(const char *path, struct error *error);

/* Writes the file as it finishes. Keeps the pointer to the path. */
struct sink *skeleton_new(const struct language *language, const char *path, bool raw_calls,
			  const struct trace_info *info);
