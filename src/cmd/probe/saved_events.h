/* Saved probes, where other subcommands meet them. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "cmd/options/selection.h"
#include "probe/saved.h"

/*
 * Replaces each request that names saved probes (probe_app:NAME, with globs) by their full texts.
 * The old array is left as it is, and the new one is in the arena.
 */
bool expand_saved_probes(struct event_options *events, struct arena *arena, struct error *error);

/* Prints those whose GROUP:NAME or NAME matches. */
bool list_saved_probes(const char *glob, struct error *error);

/* Appends a line for people. */
void describe_saved_probe(struct buffer *out, const struct saved_line *line);
