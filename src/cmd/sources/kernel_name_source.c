/* Defines the kernel symbols that hits point to, ahead of the batch in which they first turn up. */
#include "cmd/sources/kernel_name_source.h"

#include <stdlib.h>

#include "abi/machine.h"
#include "base/memory.h"
#include "capture/records.h"
#include "event/tracepoint.h"
#include "symbol/kernel/kernel_symbols.h"

/* The kernel and its modules. */
#define KERNEL_CODE (MACHINE_ARM64 ? 0xffff800000000000ULL : 0xffffffff80000000ULL)

/* The offsets in a point's data at which there may be such an address. */
struct watched {
	u32 *offsets;
	size_t count;
};

struct namer {
	struct source source;
	struct hash_map points;
	struct kernel_symbols *symbols;
	struct hash_map seen;
	struct buffer names;
};

static struct namer *namer_of(struct source *source)
{
	return container_of(source, struct namer, source);
}

static void name_address(struct namer *namer, u64 address)
{
	if (address < KERNEL_CODE || hash_map_find(&namer->seen, address))
		return;
	hash_map_put(&namer->seen, address, namer);
	if (!namer->symbols)
		namer->symbols = kernel_symbols_read("/proc/kallsyms");

	const struct kernel_symbol *symbol = kernel_symbols_at(namer->symbols, address);

	if (symbol)
		add_kernel_symbol(&namer->names, address, symbol->address, symbol->name);
}

static void name_hit(struct namer *namer, const struct point_record *record,
		     const struct watched *watched)
{
	struct pieces pieces = pieces_of(&record->task.head, sizeof(*record));
	const struct piece *data = pieces_first_of_kind(&pieces, (enum piece_kind)PIECE_POINT_DATA);
	u64 address;

	for (size_t i = 0; data && i < watched->count; i++) {
		memcpy(&address, (const u8 *)piece_bytes(data) + watched->offsets[i],
		       sizeof(address));
		name_address(namer, address);
	}
}

static void refine(struct source *source, struct buffer *batch)
{
	struct namer *namer = namer_of(source);

	if (!namer->points.count)
		return;
	FOR_EACH_RECORD (head, batch, 0) {
		const struct point_record *record = (const void *)head;
		const struct watched *watched =
			head->kind == RECORD_POINT ? hash_map_find(&namer->points, record->point)
						   : NULL;

		if (watched)
			name_hit(namer, record, watched);
	}
	put_first(batch, &namer->names);
}

static void free_namer(struct source *source)
{
	struct namer *namer = namer_of(source);

	HASH_MAP_FOR_EACH (struct watched, watched, &namer->points)
		free(watched->offsets);
	if (namer->symbols)
		kernel_symbols_free(namer->symbols);
	hash_map_free_with(&namer->points, free);
	hash_map_free(&namer->seen);
	buffer_free(&namer->names);
	free(namer);
}

static const struct reader_steps reader_steps = { .refine = refine };

struct source *kernel_names_new(void)
{
	struct namer *namer = allocate(1, sizeof(*namer));

	namer->source = (struct source){ .reader = &reader_steps, .free = free_namer };
	return &namer->source;
}

/* A tracepoint's format does not say which fields it prints as symbols. char * is for strings. */
static void watch_type(struct watched *watched, const struct point *point,
		       const struct value_type *type, u32 offset)
{
	bool is_symbol = type->flags & VALUE_SYMBOL;

	if (type->kind == VALUE_ARRAY) {
		for (u32 i = 0; i < type->count && type->element->size == sizeof(u64); i++)
			watch_type(watched, point, type->element, offset + i * sizeof(u64));
	} else if (type->size == sizeof(u64) && is_symbol != (point->kind == POINT_TRACEPOINT)) {
		APPEND(watched->offsets, watched->count, offset);
	}
}

void kernel_names_watch(struct source *source, u32 id, const struct point *point)
{
	struct watched watched = { 0 };

	if (point->kind == POINT_TRACEPOINT && !tracepoint_prints_symbols(point))
		return;
	for (size_t i = 0; i < point->field_count; i++)
		watch_type(&watched, point, point->fields[i].type, point->fields[i].offset);
	if (watched.count)
		*(struct watched *)hash_map_ensure(&namer_of(source)->points, id, sizeof(watched)) =
			watched;
}
