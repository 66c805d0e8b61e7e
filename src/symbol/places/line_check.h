/* The state of a search for doubts about one line, for the files that make it. */
#pragma once

#include "symbol/places/passes.h"

/* What a line's code begins with. Only the last cannot be left out on some path. */
enum onset {
	ONSET_NO_CODE,
	ONSET_VALUES,
	ONSET_BRANCH,
	ONSET_EFFECT
};

struct line_check {
	struct sites *sites;
	const struct instance
		*copy; /* that the doubts are about: of `steps`, or called on the line */
	struct steps *steps;
	int line;
	enum onset onset;
	int column;
	struct moves moves;
};

static inline void doubt_line(struct line_check *check, enum doubt_kind kind, int other_line)
{
	add_doubt(check->sites, check->copy, kind, other_line);
}

/* Looks for paths that run the line in the source, and pass none of its code. */
void check_bypasses(struct line_check *check);
void check_switches(struct line_check *check);

/* Looks for paths that pass its code, and do not run it in the source. */
void check_pass(struct line_check *check, const struct pass *pass, size_t pass_count);
