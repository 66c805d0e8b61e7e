/* Compares the name that a user typed with those that compilers write. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct name_pattern {
	const char *typed;
	char *plain;	  /* in the form of plain_name() */
	char *last;	  /* its last identifier, which every match holds; or NULL */
	char *parameters; /* or NULL for every overload */
	bool is_glob;
	bool has_templates;
};

struct name_pattern name_pattern_of(const char *typed);
void name_pattern_free(struct name_pattern *pattern);

/* Without needless spaces, ABI tags and anonymous namespaces. The caller frees it. */
char *plain_name(const char *demangled, bool keep_templates);

enum name_match {
	MATCH_NONE,
	MATCH_TAIL, /* "f" for "ns::f" */
	MATCH_WHOLE
};

enum name_match name_pattern_match(const struct name_pattern *pattern, const char *plain);

/* The linkage name may be NULL. */
bool name_pattern_takes_overload(const struct name_pattern *pattern, const char *linkage_name);

/* The length without what a compiler adds to a copy or a part: ".isra.0", ".cold". */
size_t name_stem_length(const char *symbol);
char *name_stem(const char *symbol); /* the caller frees it */

/* Thunks, and the guards and wrappers of variables, only lead to the function that they name. */
bool name_is_stub(const char *symbol);

/* Whether it names code that a function goes on into, and that is not called in its place. */
bool name_is_continuation(const char *symbol);
