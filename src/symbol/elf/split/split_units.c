#include "symbol/elf/split/split_units.h"

#include <dwarf.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/elf/split/split_link.h"
#include "symbol/elf/split/split_search.h"

struct split_unit {
	const struct found_unit *found; /* or NULL */
	const char *problem;
	bool is_opened;
	struct split_reader reader;
};

struct split_units {
	struct split_search search;
	struct hash_map by_skeleton; /* by its offset */
	struct hash_map by_signature;
	const char *first_problem;
};

/* An entry leads to its Dwarf, which has no room for a pointer to the split_units it is among. */
static struct hash_map owners;
static pthread_mutex_t owners_lock = PTHREAD_MUTEX_INITIALIZER;

/* With NULL, it has none. */
static void set_owner(Dwarf *dwarf, struct split_units *units)
{
	pthread_mutex_lock(&owners_lock);
	if (units)
		hash_map_put(&owners, (uintptr_t)dwarf, units);
	else
		hash_map_remove(&owners, (uintptr_t)dwarf);
	pthread_mutex_unlock(&owners_lock);
}

static struct split_units *owner_of(Dwarf *dwarf)
{
	pthread_mutex_lock(&owners_lock);

	struct split_units *units = hash_map_find(&owners, (uintptr_t)dwarf);

	pthread_mutex_unlock(&owners_lock);
	return units;
}

struct split_units *split_units_new(struct binary *binary)
{
	struct split_units *units = arena_allocate(&binary->arena, 1, sizeof(*units));

	units->search.binary = binary;
	set_owner(binary->dwarf, units);
	return units;
}

static void close_unit(void *value)
{
	struct split_unit *unit = value;

	if (unit->reader.root.addr)
		set_owner(dwarf_cu_getdwarf(unit->reader.root.cu), NULL);
	split_reader_close(&unit->reader);
	free(unit);
}

void split_units_free(struct split_units *units)
{
	if (!units)
		return;
	set_owner(units->search.binary->dwarf, NULL);
	hash_map_free_with(&units->by_skeleton, close_unit);
	hash_map_free_with(&units->by_signature, close_unit);
	split_search_free(&units->search);
}

/* NULL if it is no skeleton. libdw takes one of DWARF 4 that has children for a split unit. */
static struct split_units *owner_of_skeleton(Dwarf_Die *root)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(root->cu);
	uint8_t type = 0;

	dwarf_cu_info(root->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);

	struct split_units *units =
		type == DW_UT_skeleton || type == DW_UT_split_compile ? owner_of(dwarf) : NULL;

	return units && units->search.binary->dwarf == dwarf ? units : NULL;
}

static void note_problem(struct split_units *units, Dwarf_Die *skeleton, const char *problem)
{
	if (!units->first_problem &&
	    (dwarf_hasattr(skeleton, DW_AT_low_pc) || dwarf_hasattr(skeleton, DW_AT_ranges)))
		units->first_problem = problem;
}

static struct split_unit *find_unit(struct split_units *units, Dwarf_Die *skeleton)
{
	struct split_unit *unit =
		hash_map_ensure(&units->by_skeleton, dwarf_dieoffset(skeleton), sizeof(*unit));

	if (!unit->found && !unit->problem) {
		unit->found = split_search_unit(&units->search, skeleton, &unit->problem);
		note_problem(units, skeleton, unit->problem);
	}
	return unit;
}

static const char *explain_failure(struct arena *arena, const struct split_unit *unit)
{
	const char *path = unit->found->file->path;
	int refusal = unit->reader.refusal;

	if (!refusal)
		return arena_format(arena, "%s is damaged; make it again", path);
	return arena_format(arena, "spoor cannot copy a unit of %s into a memfd (%s)%s", path,
			    strerror(refusal),
			    refusal == EFBIG	? "; raise 'ulimit -f'"
			    : refusal == EMFILE ? "; raise 'ulimit -n'"
						: "");
}

/* NULL if it is no skeleton. */
static const struct split_unit *open_unit(Dwarf_Die *skeleton)
{
	struct split_units *units = owner_of_skeleton(skeleton);
	struct split_unit *unit = units ? find_unit(units, skeleton) : NULL;

	if (!unit || unit->is_opened)
		return unit;
	unit->is_opened = true;
	if (split_reader_link(&unit->reader, skeleton, unit->found ? unit->found->parts : NULL)) {
		set_owner(dwarf_cu_getdwarf(unit->reader.root.cu), units);
	} else if (unit->found) {
		unit->problem = explain_failure(&units->search.binary->arena, unit);
		note_problem(units, skeleton, unit->problem);
	}
	return unit;
}

Dwarf_Die split_unit_of(Dwarf_Die *unit)
{
	const struct split_unit *split = open_unit(unit);

	return split && split->reader.root.addr ? split->reader.root : *unit;
}

const struct split_parts *split_unit_parts(Dwarf_Die *unit)
{
	struct split_units *units = owner_of_skeleton(unit);
	const struct found_unit *found = units ? find_unit(units, unit)->found : NULL;

	return found ? found->parts : NULL;
}

const char *split_unit_problem(const struct binary *binary, const Dwarf_Die *root)
{
	if (!binary->split_units)
		return NULL;
	HASH_MAP_FOR_EACH (struct split_unit, unit, &binary->split_units->by_skeleton) {
		if (unit->reader.root.addr == root->addr)
			return unit->problem;
	}
	return NULL;
}

const char *binary_split_problem(const struct binary *binary)
{
	return binary->split_units ? binary->split_units->first_problem : NULL;
}

static const struct split_reader *open_type_unit(struct split_units *units,
						 const struct found_unit *found)
{
	struct split_unit *unit =
		hash_map_ensure(&units->by_signature, found->parts->id, sizeof(*unit));

	if (!unit->is_opened &&
	    split_reader_open(&unit->reader, gelf_getclass(found->file->file.elf), found->parts))
		set_owner(unit->reader.dwarf, units);
	unit->is_opened = true;
	return &unit->reader;
}

bool split_type_of(Dwarf_Attribute *reference, Dwarf_Die *type)
{
	struct split_units *units = reference && reference->form == DW_FORM_ref_sig8
					    ? owner_of(dwarf_cu_getdwarf(reference->cu))
					    : NULL;
	u64 signature;

	if (!units)
		return false;
	memcpy(&signature, reference->valp, sizeof(signature));
	if (!hash_map_find(&units->search.types, signature))
		split_search_types(&units->search);

	const struct found_unit *found = hash_map_find(&units->search.types, signature);
	const struct split_reader *reader = found ? open_type_unit(units, found) : NULL;

	if (!reader || !reader->type.addr)
		return false;
	*type = reader->type;
	return true;
}

bool next_split_type_unit(Dwarf *dwarf, size_t *position, Dwarf_Die *unit)
{
	struct split_units *units = owner_of(dwarf);

	if (units && !*position)
		split_search_types(&units->search);
	for (const struct found_unit *found;
	     units && (found = hash_map_next(&units->search.types, position));) {
		*unit = open_type_unit(units, found)->root;
		if (unit->addr)
			return true;
	}
	return false;
}
