#include "event/pid_namespaces.h"

#include <stdlib.h>

#include "event/records.h"

static const struct inner_ids *find_ids(const struct record *first,
					const struct definitions *definitions)
{
	if (first->kind == RECORD_FORK || first->kind == RECORD_ATTACH) {
		struct pieces pieces = pieces_of(first, record_fixed_size(first->kind));
		const struct piece *piece = pieces_first_of_kind(&pieces, PIECE_INNER_IDS);

		return piece && piece->size >= sizeof(struct inner_ids) ? piece_bytes(piece) : NULL;
	}

	const struct definition *definition =
		definitions_find(definitions, DEFINE_INNER_IDS, first->tid);

	return definition && definition->size >= sizeof(struct inner_ids)
		       ? (const void *)definition->bytes
		       : NULL;
}

void join_namespace(struct hash_map *namespaces, struct thread *thread, const struct record *first,
		    const struct definitions *definitions)
{
	const struct inner_ids *ids = find_ids(first, definitions);

	if (!ids || !ids->tid || !thread->tid)
		return;

	struct pid_namespace *namespace =
		hash_map_ensure(namespaces, ids->namespace, sizeof(*namespace));

	namespace->inode = ids->namespace;
	namespace->thread_count++;
	if (thread->pid)
		hash_map_put(&namespace->outer_ids, ids->pid, (void *)(uintptr_t)thread->pid);
	hash_map_put(&namespace->outer_ids, ids->tid, (void *)(uintptr_t)thread->tid);
	thread->namespace = namespace;
	thread->inner_pid = ids->pid;
	thread->inner_tid = ids->tid;
}

void leave_namespace(struct hash_map *namespaces, struct thread *thread)
{
	struct pid_namespace *namespace = thread->namespace;

	thread->namespace = NULL;
	if (!namespace || --namespace->thread_count)
		return;
	hash_map_remove(namespaces, namespace->inode);
	hash_map_free(&namespace->outer_ids);
	free(namespace);
}

void add_inner_ids(struct buffer *records, size_t start, struct inner_ids ids)
{
	struct inner_ids_piece piece = { { .size = sizeof(ids), .kind = PIECE_INNER_IDS }, ids };

	if (!ids.tid)
		return;
	buffer_add(records, &piece, sizeof(piece));
	((struct record *)(records->bytes + start))->size += sizeof(piece);
}
