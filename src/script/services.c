#include "script/services.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "event/names.h"
#include "event/stack.h"
#include "output/text/argument_text.h"
#include "script/samples.h"

#define COMMON_FLAGS_OFFSET 2
#define PREEMPT_COUNT_OFFSET 3

enum service {
	SERVICE_CALL_NAME,
	SERVICE_ERROR_NAME,
	SERVICE_PREEMPT_COUNT,
	SERVICE_FLAGS,
	SERVICE_LOCK_DEPTH,
	SERVICE_SAMPLE,
	SERVICE_SOURCE_LINE,
	SERVICE_SOURCE_CODE,
	SERVICE_INSTRUCTION,
	SERVICE_DECODED_EVENT,
	SERVICE_DECODED_TEXT,
	SERVICE_COUNT
};

static const char *const names[SERVICE_COUNT + 1] = {
	[SERVICE_CALL_NAME] = "_syscall_name",
	[SERVICE_ERROR_NAME] = "_error_name",
	[SERVICE_PREEMPT_COUNT] = "common_pc",
	[SERVICE_FLAGS] = "common_flags",
	[SERVICE_LOCK_DEPTH] = "common_lock_depth",
	[SERVICE_SAMPLE] = "perf_sample_dict",
	[SERVICE_SOURCE_LINE] = "perf_sample_srcline",
	[SERVICE_SOURCE_CODE] = "perf_sample_srccode",
	[SERVICE_INSTRUCTION] = "perf_sample_insn",
	[SERVICE_DECODED_EVENT] = "decoded_event",
	[SERVICE_DECODED_TEXT] = "decoded_text",
};

/* The kernel fills these in only after spoor's program has run. perf's scripts need a number. */
static struct script_value common_byte(const struct perf_event *event, size_t offset)
{
	const struct point *point = event->type->point;
	bool is_there = point->attributes_size && *point->format && offset < event->hit.size;

	return signed_value(is_there ? event->hit.data[offset] : -1);
}

static struct script_value line_of_file(struct arena *arena, const char *path, u32 number)
{
	struct script_value found = { SCRIPT_NULL };
	SCOPED_FILE FILE *file = path ? fopen(path, "re") : NULL;
	char line[4096];

	while (file && number && fgets(line, sizeof(line), file) && *line) {
		if (number == 1)
			found = copied_text(arena, line, strcspn(line, "\n"));
		number -= number == 1 || strchr(line, '\n');
	}
	return found;
}

static struct script_value source_of(struct services *services, bool with_code)
{
	struct collection parts = collection_of(SCRIPT_TUPLE, &services->arena);
	struct frame frame = { 0 };

	event_place(services->event->source, &frame);
	collect(&parts, NULL, text_value(frame.file));
	collect(&parts, NULL, unsigned_value(frame.line));
	if (with_code)
		collect(&parts, NULL, line_of_file(&services->arena, frame.file, frame.line));
	return parts.value;
}

static struct script_value call(struct script_services *offered, size_t index, int64_t number)
{
	struct services *services = container_of(offered, struct services, offered);

	arena_reset(&services->arena);
	if (index == SERVICE_CALL_NAME)
		return text_value(services->call_name(services->abi, number));
	if (index == SERVICE_ERROR_NAME)
		return text_value(error_name(number));
	switch (services->event ? index : SERVICE_COUNT) {
	case SERVICE_PREEMPT_COUNT:
		return common_byte(services->event, PREEMPT_COUNT_OFFSET);
	case SERVICE_FLAGS:
		return common_byte(services->event, COMMON_FLAGS_OFFSET);
	case SERVICE_LOCK_DEPTH:
		return signed_value(0); /* no supported kernel has it */
	case SERVICE_SAMPLE:
		return sample_map(&services->arena, services->event);
	case SERVICE_SOURCE_LINE:
	case SERVICE_SOURCE_CODE:
		return source_of(services, index == SERVICE_SOURCE_CODE);
	case SERVICE_DECODED_EVENT:
		return event_value(&services->builder, services->event->source);
	case SERVICE_DECODED_TEXT:
		services->text.size = 0;
		add_argument_text(&services->text, services->event->source, services->paths);
		return bytes_value(SCRIPT_TEXT, services->text.bytes, services->text.size);
	default:
		return (struct script_value){ SCRIPT_NULL };
	}
}

void services_init(struct services *services, const char *(*call_name)(u64 abi, u64 number),
		   u64 abi, bool paths)
{
	*services = (struct services){
		{ names, call }, .call_name = call_name, .abi = abi, .paths = paths
	};
	value_builder_init(&services->builder, &services->arena, paths);
}

void services_free(struct services *services)
{
	field_writer_free(&services->builder.fields);
	buffer_free(&services->text);
	arena_free(&services->arena);
}
