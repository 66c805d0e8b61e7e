#include "script/samples.h"

#include <linux/perf_event.h>

#include "event/stack.h"

/* "No data source", and its text. */
#define NO_SOURCE 84410401
#define NO_SOURCE_TEXT "|OP N/A|LVL N/A|SNP N/A|TLB N/A|LCK N/A|BLK  N/A"

#define EMPTY_LIST ((struct script_value){ SCRIPT_LIST })

/* As scripts unpack it. */
struct packed_sample {
	u64 ip;
	u32 pid;
	u32 tid;
	u64 time;
	u64 address;
	u64 id;
	u64 stream_id;
	u64 period;
	u32 cpu;
	u32 raw_size;
};

static struct script_value symbol_map(struct arena *arena, const struct frame *frame)
{
	struct collection map = collection_of(SCRIPT_MAP, arena);

	collect(&map, "start", unsigned_value(frame->symbol_start));
	collect(&map, "end", unsigned_value(frame->symbol_end));
	collect(&map, "binding", unsigned_value(frame->binding));
	collect(&map, "name", text_value(frame->symbol));
	return map.value;
}

static struct script_value source_line(struct arena *arena, const struct frame *frame)
{
	return text_value(arena_format(arena, "%s:%u", basename(frame->file), frame->line));
}

static struct script_value frame_map(struct arena *arena, const struct frame *frame)
{
	struct collection map = collection_of(SCRIPT_MAP, arena);

	collect(&map, "ip", unsigned_value(frame->ip));
	if (frame->symbol) {
		collect(&map, "sym", symbol_map(arena, frame));
		collect(&map, "sym_off", unsigned_value(frame->symbol_offset));
	}
	if (frame->file)
		collect(&map, "sym_srcline", source_line(arena, frame));
	if (frame->object)
		collect(&map, "dso", text_value(frame->object));
	if (frame->via)
		collect(&map, "via", text_value(frame->via));
	return map.value;
}

static struct script_value cut_map(struct arena *arena, enum stack_cut cut)
{
	struct collection map = collection_of(SCRIPT_MAP, arena);

	collect(&map, "ip", unsigned_value(0));
	collect(&map, "cut", text_value(stack_cut_reason(cut)));
	return map.value;
}

struct script_value callchain_value(struct arena *arena, const struct perf_event *event)
{
	struct collection frames = collection_of(SCRIPT_LIST, arena);
	struct stack stack;

	if (!event_stack(event->source, &stack))
		return frames.value;
	for (u32 i = 0; i < stack.frame_count; i++) {
		struct frame frame = stack_frame(&stack, i);

		if (!frame.is_gap || !event->type->point->attributes)
			collect(&frames, NULL, frame_map(arena, &frame));
	}
	if (stack.cut && !event->type->point->attributes)
		collect(&frames, NULL, cut_map(arena, stack.cut));
	return frames.value;
}

/* spoor's own events get those that perf would have used. */
static struct script_value attributes_of(struct arena *arena, const struct perf_event *event)
{
	const struct perf_type *type = event->type;

	if (type->point->attributes)
		return bytes_value(SCRIPT_BYTES, type->point->attributes,
				   type->point->attributes_size);

	struct perf_event_attr *made = arena_allocate(arena, 1, sizeof(*made));
	u64 fault = strstr(type->point->name, "major") ? PERF_COUNT_SW_PAGE_FAULTS_MAJ
						       : PERF_COUNT_SW_PAGE_FAULTS_MIN;

	*made = (struct perf_event_attr){
		.type = type->is_sample ? PERF_TYPE_SOFTWARE : PERF_TYPE_TRACEPOINT,
		.size = POINT_ATTRIBUTES_SIZE,
		.config = type->has_address ? fault : 0,
		.sample_period = perf_event_period(event),
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       (type->is_sample ? 0 : PERF_SAMPLE_RAW),
	};
	return bytes_value(SCRIPT_BYTES, made, POINT_ATTRIBUTES_SIZE);
}

static struct script_value raw_data_of(const struct perf_event *event)
{
	return bytes_value(SCRIPT_BYTES, event->hit.data, event->hit.size);
}

static u64 ip_of(const struct perf_event *event)
{
	struct frame frame;

	return event->ip ?: event_place(event->source, &frame) ? frame.ip : 0;
}

static u16 cpu_mode_of(const struct perf_event *event, u64 ip)
{
	if (event->type->point->attributes)
		return event->source->record->flags & PERF_RECORD_MISC_CPUMODE_MASK;
	return (s64)ip < 0 ? PERF_RECORD_MISC_KERNEL : ip ? PERF_RECORD_MISC_USER : 0;
}

static struct script_value no_counter_values(struct arena *arena)
{
	struct collection list = collection_of(SCRIPT_LIST, arena);
	struct collection zeros = collection_of(SCRIPT_TUPLE, arena);

	for (int i = 0; i < 3; i++)
		collect(&zeros, NULL, unsigned_value(0));
	collect(&list, NULL, zeros.value);
	return list.value;
}

static struct script_value numbers_map(struct arena *arena, const struct perf_event *event)
{
	struct collection map = collection_of(SCRIPT_MAP, arena);
	u64 ip = ip_of(event);

	collect(&map, "pid", signed_value((s32)event->pid));
	collect(&map, "tid", signed_value((s32)event->tid));
	collect(&map, "cpu", unsigned_value(event->cpu));
	collect(&map, "ip", unsigned_value(ip));
	collect(&map, "time", unsigned_value(event->time));
	collect(&map, "period", unsigned_value(perf_event_period(event)));
	collect(&map, "phys_addr", unsigned_value(0));
	collect(&map, "addr", unsigned_value(perf_event_address(event)));
	collect(&map, "values", no_counter_values(arena));
	collect(&map, "weight", unsigned_value(0));
	collect(&map, "transaction", unsigned_value(0));
	collect(&map, "datasrc", unsigned_value(NO_SOURCE));
	collect(&map, "datasrc_decode", text_value(NO_SOURCE_TEXT));
	collect(&map, "cpumode", unsigned_value(cpu_mode_of(event, ip)));
	return map.value;
}

struct script_value sample_map(struct arena *arena, const struct perf_event *event)
{
	struct collection map = collection_of(SCRIPT_MAP, arena);
	struct frame place = { 0 };

	event_place(event->source, &place);
	collect(&map, "ev_name", text_value(event->type->point->full_name));
	collect(&map, "attr", attributes_of(arena, event));
	collect(&map, "sample", numbers_map(arena, event));
	collect(&map, "raw_buf", raw_data_of(event));
	collect(&map, "comm", comm_value(event));
	if (place.object)
		collect(&map, "dso", text_value(place.object));
	if (place.symbol) {
		collect(&map, "symbol", text_value(place.symbol));
		collect(&map, "symoff", unsigned_value(place.symbol_offset));
	}
	collect(&map, "callchain", callchain_value(arena, event));
	collect(&map, "brstack", EMPTY_LIST);
	collect(&map, "brstacksym", EMPTY_LIST);
	collect(&map, "iregs", text_value(""));
	collect(&map, "uregs", text_value(""));
	return map.value;
}

void pack_sample(struct arena *arena, const struct perf_event *event,
		 struct script_value parts[PACKED_SAMPLE_PARTS])
{
	struct perf_event_header *header = arena_allocate(arena, 1, sizeof(*header));
	struct packed_sample *sample = arena_allocate(arena, 1, sizeof(*sample));

	*sample = (struct packed_sample){
		.ip = ip_of(event),
		.pid = event->pid,
		.tid = event->tid,
		.time = event->time,
		.address = perf_event_address(event),
		.stream_id = UINT64_MAX,
		.period = perf_event_period(event),
		.cpu = event->cpu,
		.raw_size = event->hit.size,
	};
	*header = (struct perf_event_header){ PERF_RECORD_SAMPLE, cpu_mode_of(event, sample->ip),
					      sizeof(*header) };
	parts[0] = bytes_value(SCRIPT_BYTES, header, sizeof(*header));
	parts[1] = attributes_of(arena, event);
	parts[2] = bytes_value(SCRIPT_BYTES, sample, sizeof(*sample));
	parts[3] = raw_data_of(event);
}
