/* Where a probe goes: from its text to the instructions of one binary. */
#pragma once

#include "base/buffer.h"
#include "probe/syntax/spec.h"
#include "symbol/places/site.h"

/* One event. However its function was inlined, cloned or split, a call passes one site. */
struct place {
	char *group;	/* as given, or probe_app, or probe for the kernel */
	char *name;	/* as given, or parse, parse__return, parse_L12, parse_0x1c */
	char *function; /* as people write it */
	struct site *sites;
	size_t site_count;    /* at least 1 */
	char *warning;	      /* something to tell the user first, or NULL */
	struct buffer doubts; /* an indented line for each reason why its hits may be off */
};

struct places {
	struct place *items; /* several only for a glob without NAME=: one for each function */
	size_t count;
};

/*
 * The binary may be a vmlinux or a module, and must outlive the places. `source_folder` is -s, or
 * NULL.
 *
 * A function's site is its first instruction. But if the probe names variables and the function
 * is not optimised, it is the end of the prologue, where the debug information starts to hold.
 * The sites of %return are always first instructions, on which to put a return probe.
 */
bool places_resolve(struct places *places, struct binary *binary, const struct spec *spec,
		    const char *source_folder, struct error *error);
void places_free(struct places *places);

/* Whether a name that looks like a file's is a function's, as Go's "main.work" is. */
bool is_dotted_function(struct binary *binary, const char *name);

/* The names that places_resolve() gives, for places found in another way. The caller frees them. */
char *place_group(const struct spec *spec);
char *place_name(const struct spec *spec, const char *function);
