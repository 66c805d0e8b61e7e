#include "capture/points/point_engine.h"

#include <bpf/libbpf.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/memory.h"
#include "capture/bpf/kernel.h"
#include "capture/bpf/programs.h"
#include "event/warnings.h"

/* Room for the sites of libraries that are loaded later. */
#define LATE_STEPS 32768

/* The table of bpf/kept_calls.h: its size, and the least room in a call for probes that come later.
 */
#define KEPT_BYTES (4 << 20)
#define KEPT_OVERHEAD 64 /* of the kernel's, for each call */
#define LEAST_KEPT_CALLS 8192
#define LATE_KEPT_WORDS 16

struct point_engine {
	struct source source;
	const volatile u64 *skipped_hits;
	int *programs;
	size_t program_count;

	pthread_mutex_t lock;
	struct buffer definitions; /* those that are not in the stream yet */
	struct buffer warnings;	   /* likewise, each with a NUL */
	u32 point_count;
	struct buffer steps;
	struct hash_map sites; /* by the hash of their steps */
	size_t step_room;      /* in bytes; 0 until the map is sized */
	u8 *shared_steps;
	u16 kept_words; /* the most that a site has asked for */
};

static struct point_engine *engine_of(struct source *source)
{
	return container_of(source, struct point_engine, source);
}

static void size_kept_calls(struct kernel *kernel, u16 words)
{
	struct bpf_map *table = bpf_object__find_map_by_name(kernel->object, "kept_calls");
	u32 size = offsetof(struct kept_call, words) + words * sizeof(u64);

	kernel->settings.points.kept_words = words;
	bpf_map__set_value_size(table, size);
	if (words)
		bpf_map__set_max_entries(
			table, MAX(KEPT_BYTES / (size + sizeof(struct call_key) + KEPT_OVERHEAD),
				   LEAST_KEPT_CALLS));
	if (words &&
	    (kernel->settings.follow == FOLLOW_ALL || kernel->settings.scope != SCOPE_THREADS))
		kernel_request(kernel, "inherit_kept_calls");
}

static bool configure(struct source *source, struct kernel *kernel, struct error *error)
{
	struct point_engine *engine = engine_of(source);
	const struct bpf_map *call_rings =
		bpf_object__find_map_by_name(kernel->object, "call_rings");
	struct bpf_map *rings = bpf_object__find_map_by_name(kernel->object, "point_rings");
	const struct settings *settings = &kernel->settings;
	struct point_settings *points = &kernel->settings.points;

	points->spare_count = (points->may_pin ? 1 : 2) + settings->ring_count / 8;
	points->scratch = roundup(
		MAX(bpf_map__value_size(call_rings), settings->ring_size + POINT_RECORD_LIMIT),
		CACHE_LINE);
	bpf_map__set_max_entries(rings, settings->ring_count + points->spare_count);
	bpf_map__set_value_size(rings, sizeof(struct ring) + points->scratch +
					       roundup(sizeof(struct point_scratch), CACHE_LINE));

	pthread_mutex_lock(&engine->lock);
	engine->step_room = engine->steps.size + LATE_STEPS * sizeof(struct point_step);
	size_kept_calls(kernel, engine->kept_words);
	pthread_mutex_unlock(&engine->lock);
	kernel_size_map(kernel, "point_steps", engine->step_room / sizeof(struct point_step));
	return true;
}

static void poll_definitions(struct source *source, u64 now, struct buffer *batch)
{
	struct point_engine *engine = engine_of(source);

	pthread_mutex_lock(&engine->lock);
	if (engine->definitions.size)
		buffer_add(batch, engine->definitions.bytes, engine->definitions.size);
	engine->definitions.size = 0;
	pthread_mutex_unlock(&engine->lock);
}

static void add_warnings(struct source *source, u64 time, struct buffer *batch)
{
	struct point_engine *engine = engine_of(source);
	struct buffer *warnings = &engine->warnings;

	pthread_mutex_lock(&engine->lock);
	for (size_t at = 0; at < warnings->size; at += strlen(warnings->bytes + at) + 1)
		add_warning_record(batch, PROBE_TOPIC, warnings->bytes + at, time);
	warnings->size = 0;
	pthread_mutex_unlock(&engine->lock);
}

static bool start(struct source *source, struct kernel *kernel, struct error *error)
{
	struct point_engine *engine = engine_of(source);
	u8 *steps = kernel_map_array(kernel, "point_steps");

	engine->skipped_hits = kernel_map_array(kernel, "skipped_hits");
	if (!steps || !engine->skipped_hits ||
	    !kernel_map_rings(kernel, "point_rings", kernel->settings.ring_size))
		return bpf_refused(error, "map the rings for probes and tracepoints");
	pthread_mutex_lock(&engine->lock);
	engine->shared_steps = memcpy(steps, engine->steps.bytes, engine->steps.size);
	pthread_mutex_unlock(&engine->lock);
	return true;
}

static void add_first_definitions(struct source *source, const struct targets *targets,
				  struct buffer *batch)
{
	poll_definitions(source, 0, batch);
}

static bool check(struct source *source, bool last, struct error *error)
{
	struct point_engine *engine = engine_of(source);
	u64 skipped = *engine->skipped_hits;

	for (size_t i = 0; i < engine->program_count; i++)
		skipped += program_misses(engine->programs[i]);
	return !skipped ||
	       FAIL(error,
		    "the kernel skipped %llu hits that came while a BPF program ran on their CPU, so up to that many events may be missing",
		    skipped);
}

static void free_engine(struct source *source)
{
	struct point_engine *engine = engine_of(source);

	pthread_mutex_destroy(&engine->lock);
	buffer_free(&engine->definitions);
	buffer_free(&engine->warnings);
	buffer_free(&engine->steps);
	hash_map_free(&engine->sites);
	free(engine->programs);
	free(engine);
}

static const struct bpf_steps bpf_steps = { VARIANT_FULL, configure, start };
static const struct reader_steps reader_steps = { .start = add_first_definitions };
static const struct drainer_steps drainer_steps = { .poll = poll_definitions,
						    .warn = add_warnings,
						    .check = check };

struct point_engine *point_engine_new(void)
{
	struct point_engine *engine = allocate(1, sizeof(*engine));

	engine->source =
		(struct source){ &bpf_steps, NULL, &reader_steps, &drainer_steps, free_engine };
	pthread_mutex_init(&engine->lock, NULL);
	/* No site has the number 0. */
	buffer_repeat(&engine->steps, 0, sizeof(struct point_step));
	return engine;
}

struct source *point_engine_source(struct point_engine *engine)
{
	return &engine->source;
}

u32 point_engine_define(struct point_engine *engine, const struct point *point)
{
	pthread_mutex_lock(&engine->lock);

	u32 id = ++engine->point_count;

	add_point_definition(&engine->definitions, id, point);
	pthread_mutex_unlock(&engine->lock);
	return id;
}

void point_engine_warn(struct point_engine *engine, const char *warning)
{
	pthread_mutex_lock(&engine->lock);
	buffer_add(&engine->warnings, warning, strlen(warning) + 1);
	pthread_mutex_unlock(&engine->lock);
}

/* Takes the plan at the end of the steps. Returns where it, or an equal one, is to stay; or 0. */
static size_t place_plan(struct point_engine *engine, size_t start)
{
	struct buffer *steps = &engine->steps;
	size_t size = steps->size - start;
	u64 hash = XXH3_64bits(steps->bytes + start, size);
	size_t known = (size_t)hash_map_find(&engine->sites, hash);

	if (known && !memcmp(steps->bytes + known, steps->bytes + start, size))
		return known;
	if (engine->step_room && steps->size > engine->step_room)
		return 0;
	if (engine->shared_steps)
		memcpy(engine->shared_steps + start, steps->bytes + start, size);
	hash_map_put(&engine->sites, hash, (void *)start);
	return start;
}

u32 point_engine_add_site(struct point_engine *engine, u32 point, const struct point_step *steps,
			  size_t step_count)
{
	struct point_step first = steps[0];

	first.constant = point;
	pthread_mutex_lock(&engine->lock);

	size_t start = engine->steps.size;

	if (first.flags & SITE_KEEPS_CALL)
		engine->kept_words = MAX(engine->kept_words, first.offset);
	buffer_add(&engine->steps, &first, sizeof(first));
	buffer_add(&engine->steps, steps + 1, (step_count - 1) * sizeof(*steps));

	size_t place = place_plan(engine, start);

	if (place != start)
		engine->steps.size = start;
	pthread_mutex_unlock(&engine->lock);
	return place / sizeof(*steps);
}

void point_engine_expect_kept_calls(struct point_engine *engine)
{
	engine->kept_words = MAX(engine->kept_words, LATE_KEPT_WORDS);
}

void point_engine_watch(struct point_engine *engine, int program)
{
	APPEND(engine->programs, engine->program_count, program);
}
