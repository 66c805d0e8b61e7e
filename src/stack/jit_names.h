/*
 * The names that a runtime gives its generated code in /tmp/perf-PID.map. Anyone can put a file
 * there, and old ones stay, so it must be the process owner's and not older than the process.
 */
#pragma once

#include "abi/integers.h"
#include "base/error.h"

struct jit_name {
	u64 start;
	u64 size;
	s64 written_by; /* a Unix time */
	char text[];
};

/* What is known of the process, for when /proc no longer has it. The times are Unix times. */
struct jit_writer {
	s64 earliest_start;
	s64 latest_start; /* a process with its pid that began after this is another */
	u32 owner;
	bool owner_is_guessed; /* so the reader's own files will do too */
};

struct jit_names;

/* `is_running` says that the file may be growing. */
struct jit_names *jit_names_new(u32 pid, bool is_running);
void jit_names_free(struct jit_names *names);

/* Reads the lines that have been added. Warns once of a file that it does not trust. */
void jit_names_update(struct jit_names *names, const struct jit_writer *writer,
		      void (*warn)(const struct error *warning));

/* NULL until the file has been found. */
const char *jit_names_path(const struct jit_names *names);

/* The latest that covers the address, or NULL. */
const struct jit_name *jit_name_at(const struct jit_names *names, u64 address);

/* Whether the address had another name before, and may still have had it at a Unix time. */
bool jit_name_may_be_too_new(const struct jit_names *names, const struct jit_name *name,
			     u64 address, s64 time);

/*
 * Whether the runtime was told to keep them in all its code. A JVM's stack cannot show that, as old
 * frames within a new one look just like frames that were skipped.
 */
bool jit_keeps_frame_pointers(const struct jit_names *names);
