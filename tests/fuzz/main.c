/* libFuzzer's entry points, and the little that the targets see of the machine. */
#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "file/read_ahead.h"
#include "fuzz.h"

static const struct target *const targets[] = {
	&archive_target, &calls_target,	  &container_target, &filter_target, &go_target,
	&marks_target,	 &mounts_target,  &package_target,   &perf_target,   &print_target,
	&probe_target,	 &records_target, &unwind_target,    &usdt_target,   &injection_target,
};

static const struct target *target;
static bool running;

__attribute__((section("__libfuzzer_extra_counters"))) static u8 features[1 << 16];

void note_feature(u32 hash)
{
	features[hash % sizeof(features)] = 1;
}

void require(bool holds, const char *complaint)
{
	if (holds)
		return;
	__sanitizer_report_error_summary(complaint);
	abort();
}

void *exact_copy(const void *bytes, size_t size)
{
	return memcpy(allocate(size, 1), bytes, size);
}

char *text_copy(const void *bytes, size_t size)
{
	return format_string("%.*s", (int)strnlen(bytes, size), (const char *)bytes);
}

/* Inputs name files. They get those of the current folder, so no run depends on the machine. */
static const char *confined(const char *path)
{
	return running ? basename(path) : path;
}

int __real_open(const char *path, int flags, int mode);
FILE *__real_fopen(const char *path, const char *mode);

int __wrap_open(const char *path, int flags, int mode)
{
	return __real_open(confined(path), flags, mode);
}

/* libFuzzer saves a failing input from within the run. */
FILE *__wrap_fopen(const char *path, const char *mode)
{
	return __real_fopen(*mode == 'r' ? confined(path) : path, mode);
}

/* A second thread would make the coverage of an input vary. */
struct input *__wrap_read_ahead(struct input *input)
{
	return input;
}

/* It would take the symbolizer for an orphan, and never return. */
int __wrap_reaper_run_main(int (*run)(void *context), void *context)
{
	return run(context);
}

/* It loses some memory on a bad format. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libtraceevent\n";
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		if (!strcmp(targets[i]->name, getenv("FUZZ_TARGET") ?: ""))
			target = targets[i];
	}
	require(target, "$FUZZ_TARGET names no target; use tests/fuzz/run");
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	running = true;
	target->run(bytes, size);
	running = false;
	return 0;
}

size_t LLVMFuzzerCustomMutator(u8 *bytes, size_t size, size_t room, unsigned int seed)
{
	return target->mutate ? target->mutate(bytes, size, room, seed)
			      : LLVMFuzzerMutate(bytes, size, room);
}
