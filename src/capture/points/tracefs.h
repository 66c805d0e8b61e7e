/* The kernel's descriptions of its tracepoints. */
#pragma once

#include "abi/integers.h"
#include "base/buffer.h"
#include "base/error.h"

/*
 * Returns a descriptor of tracefs's root, or -1. If it is not mounted, this is a mount that no
 * other process sees and that ends with the descriptor.
 */
int tracefs_open(struct error *error);

/* Replaces `text`. Sets errno if it fails. */
bool tracefs_read(int tracefs, const char *path, struct buffer *text);

/* The id of an event, or 0 if this user cannot read it. */
u64 tracefs_event_id(int tracefs, const char *system, const char *name);

struct tracepoint_names {
	char **all; /* "system:name", sorted */
	size_t count;
	struct buffer text;
};

bool tracefs_list(int tracefs, struct tracepoint_names *names, struct error *error);
void tracepoint_names_free(struct tracepoint_names *names);

/* Returns NULL if there is no "system:name". */
struct point *tracefs_tracepoint(int tracefs, const char *name);

/* Appends a definition of each string that tracepoints are known to point to. */
void tracefs_add_strings(int tracefs, struct buffer *batch);
