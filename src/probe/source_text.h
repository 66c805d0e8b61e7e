/* The text of a source file. */
#pragma once

#include "symbol/places/lines.h"

struct source_text {
	char *path;
	char **lines; /* without their ends; the first is at 0 */
	size_t count;
};

/* Looks in `folder` (which may be NULL), where the compiler had it, and beside the binary. */
bool source_text_read(struct source_text *text, struct binary *binary,
		      const struct source_lines *lines, const char *folder, struct error *error);
void source_text_free(struct source_text *text);

/*
 * The line on which a Go function begins, for when the binary does not say. `lines` are the
 * function's.
 */
bool source_find_go_start(int *start, struct binary *binary, struct source_lines *lines,
			  const struct function *function, const char *folder, struct error *error);

/* perf's lazy matching: a glob for the whole line, in which spaces do not count. */
bool line_matches(const char *line, const char *pattern);
