/* The lines of a source file, and the sites that each run of one passes once. */
#pragma once

#include "symbol/places/functions.h"
#include "symbol/places/site.h"

struct source_lines;

/* `file` may leave out folders. Returns NULL if no code comes from such a file. */
struct source_lines *lines_of_file(struct binary *binary, const char *file);

/* Only the lines of the function that is defined at `declaration`, which must have a file. */
struct source_lines *lines_of_function(struct binary *binary, const struct function *function,
				       const struct source_position *declaration);
void lines_free(struct source_lines *lines);

/* Where the file was when it was compiled. */
const char *lines_file(const struct source_lines *lines);

/* A second file that fits the name as well, or NULL. */
const char *lines_other_file(const struct source_lines *lines);

/* Those that can be probed, in order. The caller frees them. */
int *lines_with_code(struct source_lines *lines, size_t *count);

/* The line on which a function opens stands for its entry; see add_entry_sites(). */
void add_line_sites(struct sites *sites, struct source_lines *lines, int line, bool after_prologue);

/* Visits the main source file of each unit. */
void visit_source_files(struct binary *binary, void (*visit)(void *context, const char *path),
			void *context);
