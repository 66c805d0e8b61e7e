/* Compares the name that a user typed with those that compilers write. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct name_pattern {
	const char *typed;
	char *plain;	  /* in the form of plain_name() */
	char *glob;	  /* the same for fnmatch(), or NULL */
	char *last;	  /* its last identifier, which every match holds; or NULL */
	char *parameters; /* or NULL for every overload */
	bool is_glob;
	bool has_templates;
};

struct name_pattern name_pattern_of(const char *typed);
bool name_is_glob(const char *typed);
void name_pattern_free(struct name_pattern *pattern);

/*
 * Without needless spaces, ABI tags and anonymous namespaces. Go's type arguments count as a
 * template's. The caller frees it.
 */
char *plain_name(const char *demangled, bool keep_templates);

enum name_match {
	MATCH_NONE,
	MATCH_TAIL, /* "f" for "ns::f" */
	MATCH_WHOLE
};

enum name_match name_pattern_match(const struct name_pattern *pattern, const char *plain);

/* A quick test of the name that debug information gives, which in C++ has no scopes. */
bool name_pattern_may_match(const struct name_pattern *pattern, const char *entry_name);

/* Go's, as in "main.F[int]"; not "main.F[...]". */
bool name_has_type_arguments(const char *name);

/* The linkage name may be NULL. */
bool name_pattern_takes_overload(const struct name_pattern *pattern, const char *linkage_name);

/* The length without what a compiler adds to a copy or a part: ".isra.0", ".cold". */
size_t name_stem_length(const char *symbol);
char *name_stem(const char *symbol); /* the caller frees it */

/* Thunks, and the guards and wrappers of variables, only lead to the function that they name. */
bool name_is_stub(const char *symbol);

/* Whether it names code that a function goes on into, and that is not called in its place. */
bool name_is_continuation(const char *symbol);
