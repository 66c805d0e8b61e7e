#include "symbol/places/scopes.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/elf/binary_state.h"
#include "symbol/elf/split/split_units.h"
#include "symbol/places/entries.h"

struct table_builder {
	struct binary *binary;
	struct range_table *table;
};

static void add_ranges(struct table_builder *builder, Dwarf_Die *entry)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
		if (start < end && binary_has_code_at(builder->binary, start))
			ARENA_APPEND(&builder->binary->arena, builder->table->ranges,
				     builder->table->count,
				     ((struct entry_range){ start, end, *entry }));
	}
}

static int by_start(const void *left, const void *right)
{
	const struct entry_range *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	/* Of the entries that share a range, the first is found. */
	return (a->entry.addr < b->entry.addr) - (a->entry.addr > b->entry.addr);
}

static void sort_ranges(struct range_table *table)
{
	if (table->count)
		qsort(table->ranges, table->count, sizeof(*table->ranges), by_start);
}

static bool find_range(const struct range_table *table, uint64_t address, Dwarf_Die *entry)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (table->ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address >= table->ranges[low - 1].end)
		return false;
	*entry = table->ranges[low - 1].entry;
	return true;
}

/* Works without .debug_aranges too, which clang leaves out. */
static bool skeleton_at(struct binary *binary, uint64_t address, Dwarf_Die *unit)
{
	Dwarf *dwarf = binary_dwarf(binary);

	if (!dwarf)
		return false;
	if (!binary->read_unit_ranges) {
		if (dwarf_addrdie(dwarf, address, unit) && dwarf_haspc(unit, address) > 0)
			return true;
		binary->read_unit_ranges = true;
		for (Dwarf_CU *position = NULL; next_unit(dwarf, &position, unit);)
			add_ranges(&(struct table_builder){ binary, &binary->unit_ranges }, unit);
		sort_ranges(&binary->unit_ranges);
	}
	return find_range(&binary->unit_ranges, address, unit);
}

static void add_subprogram(void *context, Dwarf_Die *path, size_t depth)
{
	if (dwarf_tag(&path[depth]) == DW_TAG_subprogram)
		add_ranges(context, &path[depth]);
}

bool subprogram_at(struct binary *binary, uint64_t address, Dwarf_Die *subprogram)
{
	Dwarf_Die unit;

	if (!skeleton_at(binary, address, &unit))
		return false;

	uint64_t id = dwarf_dieoffset(&unit);
	struct range_table *table = hash_map_find(&binary->function_ranges, id);

	if (!table) {
		table = arena_allocate(&binary->arena, 1, sizeof(*table));
		unit = split_unit_of(&unit);
		walk_functions(&unit, add_subprogram, &(struct table_builder){ binary, table });
		sort_ranges(table);
		hash_map_put(&binary->function_ranges, id, table);
	}
	return find_range(table, address, subprogram);
}

/* Extends the path from its last entry to the innermost scope. Returns its new length. */
static size_t descend(Dwarf_Die *path, size_t length, uint64_t address, bool into_inlined)
{
	Dwarf_Die *child = &path[length];

	if (length >= DEEPEST_ENTRY || dwarf_child(child - 1, child))
		return length;
	do {
		int tag = dwarf_tag(child);

		if (tag != DW_TAG_lexical_block &&
		    (!into_inlined || tag != DW_TAG_inlined_subroutine))
			continue;
		if (dwarf_haspc(child, address) > 0)
			return descend(path, length + 1, address, into_inlined);
		if (tag != DW_TAG_lexical_block || entry_has_code(child))
			continue;

		/* A block without addresses may still hold ones that have them. */
		size_t deeper = descend(path, length + 1, address, into_inlined);

		if (deeper > length + 1)
			return deeper;
	} while (!dwarf_siblingof(child, child));
	return length;
}

static struct scopes reverse_path(Dwarf_Die *path, size_t length)
{
	struct scopes scopes = { allocate(length + 1, sizeof(Dwarf_Die)), length + 1 };

	for (size_t i = 0; i < length; i++)
		scopes.entries[i] = path[length - 1 - i];
	dwarf_diecu(path, &scopes.entries[length], NULL, NULL);
	return scopes;
}

struct scopes scopes_within(const Dwarf_Die *path, size_t length, uint64_t address)
{
	Dwarf_Die whole[DEEPEST_ENTRY + 2];

	memcpy(whole, path, length * sizeof(*path));
	return reverse_path(whole, descend(whole, length, address, false));
}

struct scopes scopes_at(struct binary *binary, uint64_t address)
{
	Dwarf_Die path[DEEPEST_ENTRY + 1];

	if (subprogram_at(binary, address, path))
		return reverse_path(path, descend(path, 1, address, true));
	if (!skeleton_at(binary, address, path))
		return (struct scopes){ 0 };
	*path = split_unit_of(path);
	return reverse_path(path, 0);
}

size_t source_frames_at(struct binary *binary, uint64_t address, struct source_frame *frames,
			size_t capacity)
{
	struct scopes scopes = scopes_at(binary, address);
	struct source_position position = { 0 };
	size_t count = 0;

	if (!scopes.count || !capacity) {
		free(scopes.entries);
		return 0;
	}

	Dwarf_Line *row = dwarf_getsrc_die(&scopes.entries[scopes.count - 1], address);

	if (row && !dwarf_lineno(row, &position.line))
		position.file = dwarf_linesrc(row, NULL, NULL);
	for (Dwarf_Die *entry = scopes.entries; entry < scopes.entries + scopes.count; entry++) {
		if (!entry_is_function(entry))
			continue;
		count -= count == capacity;
		frames[count++] =
			(struct source_frame){ entry_linkage_name(entry) ?: dwarf_diename(entry),
					       position.file, position.line };
		position = entry_call(entry);
	}
	if (!count && position.file)
		frames[count++] = (struct source_frame){ NULL, position.file, position.line };
	free(scopes.entries);
	return count;
}
