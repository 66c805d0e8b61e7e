/* Joins the capture of stacks and mappings to the unwinder. */
#include <stdlib.h>

#include "base/memory.h"
#include "capture/clock.h"
#include "capture/mappings.h"
#include "capture/ptrace/stack_stops.h"
#include "cmd/commands.h"
#include "cmd/sources/sources.h"
#include "stack/live_stacks.h"

#define DEFAULT_COPY_LIMIT (512 * KB)
#define DEFAULT_BLIND_COPY_LIMIT (32 * KB)

struct stack_source {
	struct source source;
	struct stack_stops stops;
	struct mappings mappings;
	struct live_stacks *stacks;
};

static struct stack_source *stack_source_of(struct source *source)
{
	return container_of(source, struct stack_source, source);
}

static bool configure(struct source *source, struct bpf_object *object,
		      const struct kernel_types *types, struct settings *settings,
		      struct error *error)
{
	settings->stacks = stack_source_of(source)->stops.settings;
	mappings_configure(object);
	return true;
}

static bool start(struct source *source, struct kernel *kernel, const struct targets *targets,
		  struct buffer *batch, struct error *error)
{
	return mappings_start(&stack_source_of(source)->mappings, kernel, targets, batch, error);
}

static void poll_mappings(struct source *source, u64 now, struct buffer *batch)
{
	mappings_poll(&stack_source_of(source)->mappings, batch);
}

static void watch(struct source *source, const struct stop *stop, struct buffer *records)
{
	stack_stops_watch(&stack_source_of(source)->stops, stop, records);
}

static bool wants_call(struct source *source, u32 abi, u32 slot)
{
	return call_maps(abi, slot) || call_protects(abi, slot);
}

static void refine(struct source *source, struct buffer *batch)
{
	struct stack_source *stacks = stack_source_of(source);

	if (!stacks->mappings.ring)
		reopen_mappings(stacks->mappings.files, batch);
	live_stacks_refine(stacks->stacks, batch);
}

static void scan(void *context, u32 pid, u64 start, u64 end, struct buffer *records)
{
	code_files_scan(stack_source_of(context)->mappings.files, pid, start, end, records);
}

static void give_hint(void *context, const struct hint_key *key, const struct frame_hint *hint)
{
	mappings_give_hint(&stack_source_of(context)->mappings, key, hint);
}

static void warn(const struct error *warning)
{
	report_error(warning);
}

static void free_source(struct source *source)
{
	struct stack_source *stacks = stack_source_of(source);

	live_stacks_free(stacks->stacks);
	mappings_free(&stacks->mappings);
	free(stacks);
}

bool add_stack_source(struct trace_options *options, struct error *error)
{
	const struct stack_options *wishes = &options->stacks;

	if (!wishes->wanted && !wishes->names_places)
		return true;

	struct stack_source *stacks = allocate(1, sizeof(*stacks));
	struct live_stacks_options live = {
		wishes->inlined, wishes->lines, wishes->frame_limit,  scan, give_hint,
		&stacks->source, warn,		clock_realtime_offset
	};

	stacks->source = (struct source){ .variant = VARIANT_FULL,

					  .configure = configure,
					  .start = start,
					  .poll = poll_mappings,
					  .watch = watch,
					  .wants_call = wants_call,
					  .refine = refine,
					  .free = free_source };
	stacks->stops.settings = (struct stack_settings){
		.wanted = wishes->wanted,
		.follows_frame_pointers = wishes->frame_pointers,
		.copy_limit = wishes->copy_limit ?: DEFAULT_COPY_LIMIT,
		.blind_copy_limit = wishes->copy_limit ?: DEFAULT_BLIND_COPY_LIMIT,
	};
	stacks->stacks = live_stacks_new(&live);
	APPEND(options->capture.sources, options->capture.source_count, &stacks->source);
	return true;
}
