#include "script/arguments.h"

#include "base/time_units.h"
#include "script/samples.h"

static struct script_value field_map(struct arena *arena, const struct subject *subject)
{
	const struct perf_event *event = subject->event;
	struct collection map = collection_of(SCRIPT_MAP, arena);

	collect(&map, "common_cpu", signed_value((s32)event->cpu));
	collect(&map, "common_s", unsigned_value(event->time / NS_PER_SECOND));
	collect(&map, "common_ns", unsigned_value(event->time % NS_PER_SECOND));
	collect(&map, "common_pid", signed_value((s32)event->tid));
	collect(&map, "common_comm", comm_value(event));
	collect(&map, "common_callchain", callchain_value(arena, event));
	for (size_t i = 0; i < subject->fields->count; i++)
		collect(&map, subject->fields->all[i].name,
			field_value(arena, &subject->fields->all[i], event));
	return map.value;
}

static struct script_value argument(struct arena *arena, const struct subject *subject,
				    enum argument_source source)
{
	const struct perf_event *event = subject->event;

	switch (source) {
	case SOURCE_NAME:
		return *subject->name;
	case SOURCE_CONTEXT:
		return (struct script_value){ SCRIPT_CONTEXT };
	case SOURCE_CPU:
		return signed_value((s32)event->cpu);
	case SOURCE_SECONDS:
		return unsigned_value(event->time / NS_PER_SECOND);
	case SOURCE_NANOSECONDS:
		return unsigned_value(event->time % NS_PER_SECOND);
	case SOURCE_TID:
		return signed_value((s32)event->tid);
	case SOURCE_COMM:
		return comm_value(event);
	case SOURCE_CALLCHAIN:
		return callchain_value(arena, event);
	case SOURCE_FIELD_MAP:
		return field_map(arena, subject);
	case SOURCE_SAMPLE_MAP:
		return sample_map(arena, event);
	default:
		return field_value(arena, &subject->fields->all[source - SOURCE_FIRST_FIELD],
				   event);
	}
}

void make_arguments(struct arena *arena, const struct binding *binding,
		    const struct subject *subject, struct script_value *arguments)
{
	for (size_t i = 0; i < binding->count; i++)
		arguments[i] = argument(arena, subject, binding->sources[i]);
}
