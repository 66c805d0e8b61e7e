/* The user's file of saved probes: a line for each, as -e would take it. */
#pragma once

#include "probe/syntax/spec.h"

struct saved_line {
	char *text;
	struct spec *spec; /* NULL for a comment */
	char *event;	   /* "probe_app:parse", or NULL */
};

struct saved_probes {
	char *path;
	struct saved_line *lines;
	size_t count;
	int lock;
};

/* With `to_change`, others wait until it is closed. Close it also when this fails. */
bool saved_probes_open(struct saved_probes *saved, bool to_change, struct error *error);
void saved_probes_close(struct saved_probes *saved);

/* The text must have its GROUP:NAME=. A different probe of that name yields only to `replace`. */
bool saved_probes_add(struct saved_probes *saved, const char *text, bool replace,
		      struct error *error);
void saved_probes_remove(struct saved_probes *saved, size_t index);
bool saved_probes_write(const struct saved_probes *saved, struct error *error);

/* The glob is for GROUP:NAME, or without a colon for NAME. */
bool saved_line_matches(const struct saved_line *line, const char *glob);

/* For a glob that nothing matches. Returns false. */
bool saved_probes_fail_unmatched(const struct saved_probes *saved, const char *glob,
				 struct error *error);
