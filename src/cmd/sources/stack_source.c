#include "cmd/sources/stack_source.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/programs.h"
#include "capture/clock.h"
#include "capture/images/images.h"
#include "capture/images/images_state.h"
#include "capture/ptrace/stack_stops.h"
#include "stack/live_stacks.h"

#define HINT_PROGRAM "keep_hint"
#define DEFAULT_COPY_LIMIT (512 * KB)
#define DEFAULT_BLIND_COPY_LIMIT (32 * KB)

struct stack_source {
	struct source source;
	struct stack_settings settings;
	struct images *images;
	int hint_program; /* -1 until hooks want the hints of stack/frame_hints.h */
	struct live_stacks *stacks;
};

static struct stack_source *stack_source_of(struct source *source)
{
	return container_of(source, struct stack_source, source);
}

static bool configure(struct source *source, struct kernel *kernel, struct error *error)
{
	kernel->settings.stacks = stack_source_of(source)->settings;
	kernel_size_map(kernel, "frame_hints", HINT_COUNT);
	kernel_request(kernel, HINT_PROGRAM);
	return true;
}

static bool start(struct source *source, struct kernel *kernel, struct error *error)
{
	stack_source_of(source)->hint_program = kernel_program(kernel, HINT_PROGRAM);
	return true;
}

static void watch(struct source *source, const struct stop *stop, struct buffer *records)
{
	stack_stops_watch(&stack_source_of(source)->settings, stop, records);
}

static void begin(struct source *source, const struct targets *targets, struct buffer *batch)
{
	live_stacks_hide_until_exec(stack_source_of(source)->stacks, targets->command);
}

static void refine(struct source *source, struct buffer *batch)
{
	live_stacks_refine(stack_source_of(source)->stacks, batch);
}

static void scan(void *context, u32 pid, u64 start, u64 end, struct buffer *records)
{
	images_scan(stack_source_of(context)->images, (pid_t)pid, start, end, records);
}

static void release(void *context, int fd)
{
	images_release(stack_source_of(context)->images, fd);
}

static void give_hint(void *context, const struct hint_key *key, const struct frame_hint *hint)
{
	int program = stack_source_of(context)->hint_program;

	if (program >= 0)
		run_program(program, &(struct given_hint){ *key, *hint },
			    sizeof(struct given_hint));
}

static void free_source(struct source *source)
{
	struct stack_source *stacks = stack_source_of(source);

	live_stacks_free(stacks->stacks);
	free(stacks);
}

static u32 kernel_frame_limit(void)
{
	SCOPED_MEMORY char *text = read_file(NULL, "/proc/sys/kernel/perf_event_max_stack");

	return text ? MIN(strtoul(text, NULL, 10), KERNEL_FRAME_LIMIT) : KERNEL_FRAME_LIMIT;
}

static const struct bpf_steps bpf_steps = { VARIANT_FULL, configure, start };
static const struct ptrace_steps ptrace_steps = { .watch = watch };
static const struct reader_steps reader_steps = { begin, .refine = refine };

struct source *stack_source_new(const struct stack_options *options, struct images *images,
				void (*warn)(const struct error *warning))
{
	struct stack_source *stacks = allocate(1, sizeof(*stacks));
	struct live_stacks_options live = { options->inlined,
					    options->lines,
					    options->frame_limit,
					    scan,
					    release,
					    give_hint,
					    &stacks->source,
					    warn,
					    clock_realtime_offset,
					    kernel_frame_limit() };

	stacks->source =
		(struct source){ &bpf_steps, &ptrace_steps, &reader_steps, .free = free_source };
	stacks->hint_program = -1;
	stacks->settings = (struct stack_settings){
		.wanted = options->wanted,
		.follows_frame_pointers = options->frame_pointers,
		.copy_limit = options->copy_limit ?: DEFAULT_COPY_LIMIT,
		.blind_copy_limit = options->copy_limit ?: DEFAULT_BLIND_COPY_LIMIT,
	};
	stacks->images = images;
	images_record_mappings(stacks->images);
	stacks->stacks = live_stacks_new(&live);
	return &stacks->source;
}
