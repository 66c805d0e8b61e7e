#include "capture/process/inner_ids.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/proc_ids.h"
#include "capture/records.h"
#include "event/definitions.h"

struct inner_id_source {
	struct source source;
	struct hash_map living;
	struct hash_map defined;
	struct buffer definitions;
};

struct inner_ids read_inner_ids(pid_t tid)
{
	pid_t shown = proc_id(tid);
	struct nested_ids tids = proc_nested_ids(shown, "NSpid");
	struct stat namespace;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/ns/pid", shown);
	if (tids.count <= proc_depth() + 1 || stat(path, &namespace))
		return (struct inner_ids){ 0 };
	return (struct inner_ids){ proc_nested_ids(shown, "NStgid").at[tids.count - 1],
				   tids.at[tids.count - 1], namespace.st_ino };
}

/* An empty definition withdraws that of an earlier thread with the same id. */
static void define_thread(struct inner_id_source *source, const struct record *first)
{
	struct inner_ids ids = read_inner_ids((pid_t)first->tid);

	if (ids.tid)
		hash_map_put(&source->defined, first->tid, source);
	if (hash_map_find(&source->defined, first->tid))
		add_definition(&source->definitions, DEFINE_INNER_IDS, first->tid, &ids,
			       ids.tid ? sizeof(ids) : 0);
}

static void note_record(struct inner_id_source *source, const struct record *record)
{
	if (!record->tid || record->kind == RECORD_DEFINITION)
		return;
	if (!hash_map_find(&source->living, record->tid)) {
		hash_map_put(&source->living, record->tid, source);
		if (record->kind != RECORD_FORK)
			define_thread(source, record);
	}
	if (record->kind == RECORD_EXIT)
		hash_map_remove(&source->living, record->tid);
}

static void refine(struct source *base, struct buffer *batch)
{
	struct inner_id_source *source = container_of(base, struct inner_id_source, source);

	FOR_EACH_RECORD (record, batch, 0)
		note_record(source, record);
	put_first(batch, &source->definitions);
}

static void free_source(struct source *base)
{
	struct inner_id_source *source = container_of(base, struct inner_id_source, source);

	hash_map_free(&source->living);
	hash_map_free(&source->defined);
	buffer_free(&source->definitions);
	free(source);
}

static const struct reader_steps reader_steps = { .refine = refine };

struct source *inner_id_source_new(void)
{
	struct inner_id_source *source = allocate(1, sizeof(*source));

	source->source = (struct source){ .reader = &reader_steps, .free = free_source };
	return &source->source;
}
