/* What the fuzz targets share. They are one program, and $FUZZ_TARGET chooses among them. */
#pragma once

#include <stdbool.h>

#include "abi/integers.h"
#include "base/buffer.h"

#define REQUIRE(condition) require(condition, __FILE__ ": " #condition " failed")

struct target {
	const char *name;
	void (*run)(const u8 *bytes, size_t size);

	/* NULL for libFuzzer's own. Returns the new size. */
	size_t (*mutate)(u8 *bytes, size_t size, size_t room, unsigned int seed);
};

extern const struct target archive_target, calls_target, container_target, filter_target, go_target,
	injection_target, marks_target, mounts_target, package_target, perf_target, print_target,
	probe_target, records_target, unwind_target, usdt_target;

/* libFuzzer's. */
size_t LLVMFuzzerMutate(u8 *bytes, size_t size, size_t room);

/* For a file with sizes and offsets in it, and a last byte that makes some choice. */
size_t mutate_file(u8 *bytes, size_t size, size_t room, unsigned int seed);

/* For whole records, back to back: changes, grows, shrinks, repeats or drops one. */
size_t mutate_records(u8 *bytes, size_t size, size_t room, unsigned int seed);

void require(bool holds, const char *complaint);

/* Counts as coverage. Tables drive the decoders, so new code is seldom what an input reaches. */
void note_feature(u32 hash);

/* A copy of the exact size, so that a read past its end is seen. */
void *exact_copy(const void *bytes, size_t size);

/* The bytes up to the first NUL, likewise. */
char *text_copy(const void *bytes, size_t size);

/* Requires JSON values in UTF-8, each followed by a newline. `note_key` may be NULL. */
void require_json_lines(const char *text, size_t size, void (*note_key)(u32 hash));

/* Runs the subcommand that `choice` picks on a trace.data or a perf.data. */
void read_recording(u8 choice, const void *bytes, size_t size);

/* The same for a trace.data that holds these records, whether they are sound or not. */
void read_records(u8 choice, const void *records, size_t size);
