/*
 * Between spoor and a language's plug-in, which exports one struct script_engine. spoor decides
 * what is called and with which values, so scripts see the same in every language; an engine only
 * converts and calls. It holds one interpreter, and prints the script's errors itself.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ENGINE_SYMBOL "spoor_script_engine"
#define ENGINE_INTERFACE 1

#define ARGUMENT_LIMIT 160

enum script_kind {
	SCRIPT_NULL,
	SCRIPT_BOOLEAN,
	SCRIPT_SIGNED,
	SCRIPT_UNSIGNED,
	SCRIPT_LONG_INTEGER, /* its decimal digits */
	SCRIPT_FLOAT,
	SCRIPT_TEXT, /* any bytes, though mostly UTF-8 */
	SCRIPT_BYTES,
	SCRIPT_BYTE_ARRAY, /* differs from bytes only in Python */
	SCRIPT_LIST,
	SCRIPT_TUPLE, /* differs from a list only in Python */
	SCRIPT_MAP,
	SCRIPT_CONTEXT, /* perf's opaque cookie */
};

struct script_value {
	enum script_kind kind;
	uint32_t size; /* of text or bytes; the number of members of a list or a map */
	union {
		uint64_t number;
		double real;
		const char *bytes;
		struct script_value *first;
	};
	const char *key; /* in a map */
	struct script_value *next;
};

/* Functions that scripts can call, in perf_trace_context or Perf::Trace::Context. */
struct script_services {
	const char *const *names; /* ends with NULL */

	/* `number` is the first argument, if that is one. A tuple stands for several results. */
	struct script_value (*call)(struct script_services *services, size_t index, int64_t number);
};

struct script_setup {
	char **argv;	    /* the script's path, then its arguments */
	const char *folder; /* laid out as PERF_EXEC_PATH, with spoor's helper modules */
	struct script_services *services;
};

enum script_outcome {
	SCRIPT_GOES_ON,
	SCRIPT_EXITED,
	SCRIPT_FAILED,
};

struct script_signature {
	size_t count;
	size_t required;
	bool takes_more;
	const char *names[ARGUMENT_LIMIT];
};

struct script_function;

struct script_engine {
	unsigned int interface;

	/* Runs the script's top level. stop() follows whatever the outcome. */
	enum script_outcome (*start)(const struct script_setup *setup);

	/* `helper` is a module such as "Core", or NULL for the script. NULL if there is none. */
	struct script_function *(*find)(const char *helper, const char *name);

	/* Returns false if the function does not declare its parameters. */
	bool (*describe)(struct script_function *function, struct script_signature *signature);

	enum script_outcome (*call)(struct script_function *function,
				    const struct script_value *arguments, size_t count);

	/* Flushes the output, and lets the script's threads and signal handlers run. */
	enum script_outcome (*rest)(void);

	/* Returns the status that the script asked for, or 1 if it failed. */
	int (*stop)(void);
};
