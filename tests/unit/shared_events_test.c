/*
 * Sinks that share a timeline, each on a thread of its own, write what each would alone. And the
 * fields that they write can be read by name. It is given a recording.
 */
#include <pthread.h>
#include <unistd.h>

#include "base/memory.h"
#include "check.h"
#include "event/field_reader.h"
#include "event/fields.h"
#include "event/timeline.h"
#include "file/input.h"
#include "output/json/json.h"
#include "output/perf/perf_text.h"
#include "output/text/timed_text.h"
#include "query/call_filter.h"
#include "query/event_filter.h"
#include "syscall/catalog.h"

#define OUTPUT_COUNT 8

static struct output {
	struct stream stream;
	struct sink *sink;
	pthread_t thread;
} shared[OUTPUT_COUNT];

static const char *recording;
static pthread_barrier_t barrier;
static const struct event *current;

static void replay(struct sink *sink)
{
	static struct catalog_options options = { .string_limit = 32,
						  .paths = true,
						  .arguments_unused = true };
	struct input_file file = { 0 };
	struct buffer batch = { 0 };
	struct error error;
	struct input *input = input_open(&file, recording, &error);

	CHECK(input != NULL);
	call_set_fill(&options.traced, true);
	call_set_fill(&options.followed, true);

	struct catalog *catalog = catalog_new(&options);
	struct timeline *timeline = timeline_new(catalog_decoder(catalog), true, sink);

	while (input->next(input, &batch))
		timeline_add(timeline, batch.bytes, batch.size);
	timeline_finish(timeline);
	CHECK(sink->finish(sink, &error) && input->close(input, &error));
	timeline_free(timeline);
	catalog_free(catalog);
	buffer_free(&batch);
	close(file.fd);
}

/* The filters disagree on each call, so that notes in a common place would mix them up. */
static struct sink *sink_new(int index, struct stream *stream)
{
	static const struct strace_text_options text = { .style.paths = true,
							 .result_column = 40,
							 .quiet = QUIET_ATTACH };
	static const struct trace_info info = { .has_calls = true, .has_scheduling = true };
	static const struct call_filter_options by_descriptor[] = {
		{ STATUS_ANY, .by_descriptor = true, .descriptors = { .inverted = true } },
		{ STATUS_ANY, .by_descriptor = true },
	};
	static const struct event_filter_options by_time[] = {
		{ .cpus = { .inverted = true }, .until = UINT64_MAX, .faults = true },
		{ .from = UINT64_MAX, .until = UINT64_MAX },
	};
	static struct event_filter_state states[2];
	static bool limit_reached[2];

	*stream = (struct stream){ .is_in_memory = true };
	if (index == 0)
		return json_new(stream, true);
	if (index == 1)
		return perf_text_new(&info, stream);
	if (index == 2)
		return timed_text_new(&text, 0, stream);

	struct sink *lines = strace_text_new(&text, stream);

	if (index == 3)
		return lines;
	return index < 6 ? call_filter_new(&by_descriptor[index % 2], &limit_reached[index % 2],
					   lines)
			 : event_filter_new(&by_time[index % 2], &states[index % 2], lines);
}

static void *serve(void *context)
{
	struct sink *sink = context;

	for (pthread_barrier_wait(&barrier); current; pthread_barrier_wait(&barrier)) {
		sink->take(sink, current);
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

static void take_on_all_threads(struct sink *sink, const struct event *event)
{
	current = event;
	pthread_barrier_wait(&barrier);
	if (event)
		pthread_barrier_wait(&barrier);
}

static bool finish_all(struct sink *sink, struct error *error)
{
	take_on_all_threads(sink, NULL);
	for (struct output *output = shared; output < shared + OUTPUT_COUNT; output++) {
		pthread_join(output->thread, NULL);
		CHECK(output->sink->finish(output->sink, error));
	}
	return true;
}

static void test_sharing(void)
{
	pthread_barrier_init(&barrier, NULL, OUTPUT_COUNT + 1);
	for (int i = 0; i < OUTPUT_COUNT; i++) {
		shared[i].sink = sink_new(i, &shared[i].stream);
		pthread_create(&shared[i].thread, NULL, serve, shared[i].sink);
	}
	replay(&(struct sink){ take_on_all_threads, .finish = finish_all });
	for (int i = 0; i < OUTPUT_COUNT; i++) {
		struct stream alone;

		replay(sink_new(i, &alone));
		CHECK(alone.buffer.size || i == OUTPUT_COUNT - 1);
		CHECK(!strcmp(buffer_text(&alone.buffer), buffer_text(&shared[i].stream.buffer)));
		buffer_free(&alone.buffer);
		buffer_free(&shared[i].stream.buffer);
	}
}

static const char *const names[] = { "ret",	"common_name", "common_duration", "common_tid",
				     "argv[1]", "st_size",     "statbuf.st_size" };
static struct field_reader readers[ARRAY_SIZE(names)];

static void read_fields(struct sink *sink, const struct event *event)
{
	const struct event_field *found[ARRAY_SIZE(names)];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		found[i] = field_reader_read(&readers[i], event);
	CHECK(!found[3] == !event_kind_name(event));
	if (event->kind != EVENT_CALL_END || !event->call->exit)
		return;
	CHECK((s64)found[0]->number == (call_failed(event->call) ? -1 : event->call->exit->result));
	CHECK(!strcmp(found[1]->bytes, event->call->name));
	CHECK(found[2]->number == event_duration(event) &&
	      found[3]->number == event_origin(event).tid);
	CHECK(!found[4] || !strcmp(event->call->name, "execve"));
	CHECK(!found[6] || found[5]->number == found[6]->number);
}

static bool finish_reading(struct sink *sink, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		check(readers[i].was_ever_found, names[i], __FILE__, __LINE__);
		field_reader_free(&readers[i]);
	}
	return true;
}

int main(int count, char **arguments)
{
	recording = arguments[1];
	test_sharing();
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		field_reader_init(&readers[i], names[i], (1 << FIELD_IS_OBJECT) - 1);
	replay(&(struct sink){ read_fields, .finish = finish_reading });
	return 0;
}
