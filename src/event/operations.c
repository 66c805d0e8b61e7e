#include "event/operations.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "event/pieces.h"

struct operation {
	struct call call;
	bool reported;
	struct entry_record entry; /* and its pieces */
};

static void forget(struct operations *operations, struct operation *operation)
{
	hash_map_remove(&operations->by_id, operation->entry.number);
	free(operation);
}

static void give_up(struct operations *operations, struct operation *operation,
		    enum call_state state)
{
	operation->call.exit = NULL;
	operation->call.state = state;
	if (!operation->reported)
		operations->report(operations, &operation->call);
}

void operations_submit(struct operations *operations, const struct entry_record *entry)
{
	const struct record *head = &entry->task.head;
	struct operation *old = hash_map_find(&operations->by_id, entry->number);

	if (head->flags & ENTRY_REREAD && !old)
		return;
	if (old && !(head->flags & ENTRY_REREAD))
		give_up(operations, old, CALL_NEVER_RETURNED);

	struct operation *operation = allocate(1, offsetof(struct operation, entry) + head->size);

	memcpy((u8 *)operation + offsetof(struct operation, entry), entry, head->size);
	if (head->flags & ENTRY_REREAD) {
		operation->entry.task = old->entry.task;
		operation->entry.task.head.size = head->size;
	}
	operation->call = (struct call){
		.entry = &operation->entry,
		.decoder = operations->decoder,
		.name = operations->decoder->name(operations->decoder, entry) ?: "UNKNOWN",
		.start = operation->entry.task.head.time,
		.definitions = operations->definitions,
	};
	free(old);
	hash_map_put(&operations->by_id, entry->number, operation);
}

void operations_complete(struct operations *operations, const struct return_record *exit)
{
	struct pieces pieces = pieces_of(&exit->head, sizeof(*exit));
	const struct piece *id = pieces_first_of_kind(&pieces, PIECE_OPERATION);
	struct operation *operation = id ? hash_map_find(&operations->by_id, id->key) : NULL;

	if (!operation)
		return;
	operation->call.exit = exit;
	operation->call.state = CALL_RETURNED;
	operation->reported = true;
	operations->report(operations, &operation->call);
	if (!(exit->head.flags & RETURN_MORE))
		forget(operations, operation);
}

u64 operations_size(const struct operations *operations)
{
	u64 size = 0;

	HASH_MAP_FOR_EACH (const struct operation, next, &operations->by_id)
		size += sizeof(*next) + next->entry.task.head.size;
	return size;
}

static int by_start(const void *first, const void *second)
{
	u64 a = (*(struct operation *const *)first)->call.start;
	u64 b = (*(struct operation *const *)second)->call.start;

	return (a > b) - (a < b);
}

void operations_abandon(struct operations *operations, u32 pid, enum call_state state)
{
	SCOPED_MEMORY struct operation **chosen =
		allocate(operations->by_id.count, sizeof(struct operation *));
	size_t count = 0;

	HASH_MAP_FOR_EACH (struct operation, next, &operations->by_id) {
		if (!pid || next->entry.task.head.pid == pid)
			chosen[count++] = next;
	}
	qsort(chosen, count, sizeof(struct operation *), by_start);
	for (size_t i = 0; i < count; i++) {
		give_up(operations, chosen[i], state);
		forget(operations, chosen[i]);
	}
	if (!operations->by_id.count)
		hash_map_free(&operations->by_id);
}
