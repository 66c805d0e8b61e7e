/*
 * A probe's text, parsed. Columns count bytes from the start of `text`.
 *
 *   uprobe:BINARY:PROBE    kprobe:[MODULE:]PROBE    (uretprobe: and kretprobe: imply %return)
 *   usdt:BINARY:[PROVIDER:]NAME [ARGUMENT]...       sdt_PROVIDER:NAME [ARGUMENT]...
 *
 *   PROBE    = [[GROUP:]NAME=]PLACE [ARGUMENT]...
 *   PLACE    = FUNCTION[@FILE|@VERSION|@@VERSION][+OFFSET|:LINE|%return|;PATTERN]
 *            | FILE:LINE | FILE;PATTERN | 0xADDRESS
 *   ARGUMENT = [NAME=]EXPRESSION[:TYPE]
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum spec_kind {
	SPEC_USER,
	SPEC_KERNEL,
	SPEC_USDT
};

struct spec_word {
	char *text; /* without quotes; NULL if it was not given */
	size_t column;
	size_t length; /* as typed */
};

struct spec_argument {
	struct spec_word name;
	struct spec_word expression; /* exactly as typed, so it may hold spaces: "req -> id" */
	struct spec_word type;
};

struct spec {
	char *text;
	enum spec_kind kind;
	struct spec_word binary; /* as typed, for library_find(); or the kernel module */
	struct spec_word group;	 /* or a USDT provider */
	struct spec_word name;

	struct spec_word place; /* all of PLACE */
	struct spec_word function;
	struct spec_word file; /* after a function, only the binary tells a file from a version */
	struct spec_word pattern;
	struct spec_word number; /* the line, offset or address as typed */
	int line;		 /* from the function's first line, if there is a function */
	uint64_t offset;	 /* or the address */
	bool is_default_version; /* `file` came after "@@" */
	bool has_line;
	bool has_offset;
	bool is_address;
	bool is_return;

	struct spec_argument *arguments;
	size_t argument_count;
};

/* Takes an event as -e does. */
struct spec *spec_parse(const char *text, struct error *error);

/* Takes a bare PROBE, as `spoor probe` does. For the kernel, `binary` is a module or NULL. */
struct spec *spec_parse_probe(enum spec_kind kind, const char *binary, const char *text,
			      struct error *error);
void spec_free(struct spec *spec);

/* By its folder or its extension, as opposed to a symbol's version. */
bool looks_like_source_file(const char *name);

/*
 * Sets an error of three lines, and returns false. `hint` may be NULL.
 *
 *   no member 'dprot' in 'struct addr'
 *     uprobe:./app:rcv c->base.in.dprot
 *                                 ^~~~~ did you mean 'dport'?
 */
bool text_fail(struct error *error, const char *text, size_t column, size_t length,
	       const char *hint, const char *format, ...) __attribute__((format(printf, 6, 7)));

#define SPEC_FAIL(error, spec, word, hint, ...) \
	(text_fail(error, (spec)->text, (word).column, (word).length, hint, __VA_ARGS__), false)

/* Gathers the few names nearest to a typed one. Zero it, set `typed`, and offer every name. */
#define SUGGESTION_LIMIT 3

struct suggestions {
	const char *typed;
	char names[SUGGESTION_LIMIT][128];
	size_t distances[SUGGESTION_LIMIT];
	size_t count;
	char hint[512];
};

void suggestions_consider(struct suggestions *suggestions, const char *name);

/* "did you mean 'a' or 'b'?", or NULL if nothing is near. */
const char *suggestions_hint(struct suggestions *suggestions);
