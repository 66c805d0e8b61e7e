/*
 * What a program marks, through to JSON. An input is the entries of a lane of its buffer, and also
 * a text that it writes to each kind of marker. Its last byte says how they are split.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "capture/marks/mark_calls.h"
#include "capture/marks/mark_lane.h"
#include "event/records.h"
#include "event/timeline.h"
#include "fuzz.h"
#include "output/json/json.h"
#include "query/spans.h"

#define CHUNK_COUNT (V1_FIRST_CHUNK + 2)

enum layout_bits {
	HAS_OWN_HEADERS = 1, /* the input has the chunks' headers too */
	LIST_LOOPS = 2,
	HAS_LOSSES = 4,
	IS_V1 = 8,
};

static const struct task_record writer = { { .time = 1, .pid = 7, .tid = 7 }, "writer" };

static void fill_chunk(struct mark_memory *memory, u32 index, const u8 *bytes, size_t size, u8 bits)
{
	struct spoor_chunk *chunk = (struct spoor_chunk *)mark_memory_chunk(memory, index);

	size = MIN(size, SPOOR_CHUNK_SIZE - sizeof(*chunk));
	*chunk = (struct spoor_chunk){ sizeof(*chunk) + size,
				       index + 1 < CHUNK_COUNT ? index + 1
				       : bits & LIST_LOOPS     ? V1_FIRST_CHUNK
							       : 0,
				       { bits & HAS_LOSSES ? index : 0 } };
	memcpy(bits & HAS_OWN_HEADERS ? chunk : chunk + 1, bytes, size);
}

static void read_as_lane(const u8 *bytes, size_t size, u8 bits, struct buffer *batch)
{
	struct mark_memory memory = { { allocate(CHUNK_COUNT, SPOOR_CHUNK_SIZE) },
				      CHUNK_COUNT,
				      bits & IS_V1 };
	struct mark_sites sites = { 0 };
	struct mark_thread thread = { writer };
	struct mark_lanes all = { &memory, &sites, .chunk_allowance = CHUNK_COUNT };
	struct mark_lane *lane = allocate(1, sizeof(*lane));

	*memory.owner = writer.head.tid;
	if (memory.is_v1)
		memory.v1->lanes[0] = (struct v1_lane){ V1_FIRST_CHUNK, bits >> 4 };
	else
		memory.shared->first_chunks[0] = V1_FIRST_CHUNK;
	for (u32 index = V1_FIRST_CHUNK; index < CHUNK_COUNT; index++)
		fill_chunk(&memory, index, bytes, size, bits);
	hash_map_put(&all.threads, 0, &thread);
	lane->all = &all;
	if (mark_lane_advance(lane, 1, UINT64_MAX))
		lane->feed.take(&lane->feed, UINT64_MAX, batch, SIZE_MAX);
	mark_lane_free(lane);
	hash_map_free(&all.threads);
	mark_sites_free(&sites);
	free(memory.bytes);
}

static void add_write(struct buffer *batch, enum mark_origin origin, const u8 *bytes, u32 size)
{
	struct entry_record call = { writer, origin, .args[MARKING_SIZE] = size };

	call.task.head.kind = RECORD_MARKING_CALL;
	call.task.head.size = sizeof(call) + sizeof(struct piece) + RECORD_ALIGN(size);
	buffer_add(batch, &call, sizeof(call));
	buffer_add(batch, &(struct piece){ .size = size }, sizeof(struct piece));
	buffer_add(batch, bytes, size);
	buffer_repeat(batch, 0, RECORD_ALIGN(size) - size);
}

static void read_as_writes(const u8 *bytes, size_t size, size_t split, struct buffer *batch)
{
	struct mark_calls calls = { .cold_files = -1 };

	add_write(batch, ORIGIN_PRCTL, bytes, MIN(size, MARKING_SIZE_LIMIT));
	add_write(batch, ORIGIN_TRACE_MARKER, bytes, MIN(size, MARKING_SIZE_LIMIT));
	add_write(batch, ORIGIN_ENTRY, bytes, MIN(size, SPOOR_ENTRY_LIMIT));
	add_write(batch, ORIGIN_MARKER, bytes, split);
	add_write(batch, ORIGIN_MARKER, bytes + split, size - split);
	add_write(batch, ORIGIN_MARKER_CLOSED, bytes, 0);
	mark_calls_refine(&calls, batch);
	mark_calls_free(&calls);
}

static void print(const struct buffer *batch)
{
	struct stream stream = { .is_in_memory = true, .fd = -1 };
	struct span_options options = { 0 };
	struct error error;
	struct sink *sink = spans_new(&options, json_new(&stream, false));
	struct timeline *timeline = timeline_new(&(struct call_decoder){ 0 }, false, sink);

	for (size_t done = 0; done < batch->size;) {
		const struct record *record = (const struct record *)(batch->bytes + done);

		REQUIRE(record_is_sound(record, batch->size - done));
		done += record->size;
	}
	timeline_add(timeline, batch->bytes, batch->size);
	timeline_finish(timeline);
	require_json_lines(buffer_text(&stream.buffer), stream.buffer.size, NULL);
	sink->finish(sink, &error);
	timeline_free(timeline);
	buffer_free(&stream.buffer);
}

static void run(const u8 *bytes, size_t size)
{
	struct buffer batch = { 0 };

	if (!size--)
		return;
	read_as_lane(bytes, size, bytes[size], &batch);
	read_as_writes(bytes, size, MIN(bytes[size], size), &batch);
	print(&batch);
	buffer_free(&batch);
}

const struct target marks_target = { "marks", run, mutate_file };
