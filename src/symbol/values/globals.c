#include <stdlib.h>
#include <string.h>

#include "symbol/elf/demangle.h"
#include "symbol/values/variables.h"

struct found_global {
	struct found_global *next;
	const char *name;
	const char *file;
	const char *function; /* the qualified name of the code that asks, or "" */
	Dwarf_Die entry;      /* its addr is NULL if there is none */
	int rank;
	bool ambiguous;
};

static bool is_variable(Dwarf_Die *entry)
{
	int tag = dwarf_tag(entry);

	/* Before DWARF 5, a class's static variable is a member that is only declared. */
	return tag == DW_TAG_variable ||
	       (tag == DW_TAG_member && dwarf_hasattr(entry, DW_AT_declaration));
}

static bool is_defined(Dwarf_Die *entry)
{
	return dwarf_hasattr(entry, DW_AT_location) || dwarf_hasattr(entry, DW_AT_const_value);
}

static bool is_in_file(Dwarf_Die *entry, const char *file)
{
	Dwarf_Die unit;
	const char *name = dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_diename(&unit) : NULL;

	return !file || (name && same_source_file(name, file));
}

/* The name that the function would see wins, and then the one with the more details. */
static int rank_of(const struct found_global *found, Dwarf_Die *entry, const char *path)
{
	size_t length = strlen(path);
	bool visible = !strncmp(found->function, path, length);

	return 4 * (visible ? (int)length + 1 : 0) + 2 * entry_has_flag(entry, DW_AT_external) +
	       is_defined(entry);
}

static bool continues(Dwarf_Die *entry, Dwarf_Die *earlier)
{
	Dwarf_Die declaration;

	return (entry_reference(entry, DW_AT_specification, &declaration) &&
		declaration.addr == earlier->addr) ||
	       entry_origin(entry).addr == earlier->addr;
}

static bool consider(void *context, Dwarf_Die *entry, const char *path)
{
	struct found_global *found = context;

	if (!is_variable(entry))
		return true;
	if (dwarf_hasattr(entry, DW_AT_specification))
		return true;
	if (!name_matches(found->name, path, dwarf_diename(entry)) ||
	    !is_in_file(entry, found->file))
		return true;

	int rank = rank_of(found, entry, path);

	if (!found->entry.addr || rank > found->rank) {
		found->entry = *entry;
		found->rank = rank;
		found->ambiguous = false;
	} else if (rank == found->rank && dwarf_hasattr(entry, DW_AT_location) &&
		   !entry_has_flag(entry, DW_AT_external)) {
		found->ambiguous = true;
	}
	return true;
}

static bool take_definition(void *context, Dwarf_Die *entry, const char *path)
{
	Dwarf_Die *declaration = context;

	if (!is_variable(entry) || !is_defined(entry) || !continues(entry, declaration))
		return true;
	*declaration = *entry;
	return false;
}

/* A definition stands outside the namespace of its declaration, and with LTO in another unit. */
static void seek_definition(Dwarf_Die *entry, Dwarf_Die *unit)
{
	Dwarf_Die own;

	if (entry->addr && !is_defined(entry) && dwarf_diecu(entry, &own, NULL, NULL) &&
	    walk_unit(&own, take_definition, entry) && unit && unit->addr != own.addr)
		walk_unit(unit, take_definition, entry);
}

static bool consider_until_defined(void *context, Dwarf_Die *entry, const char *path)
{
	struct found_global *found = context;

	consider(context, entry, path);
	return found->entry.addr != entry->addr || !is_defined(entry) ||
	       !entry_has_flag(entry, DW_AT_external) || entry_language(entry) != LANGUAGE_C;
}

static const struct found_global *find_anywhere(struct inspection *inspection,
						struct found_global wanted)
{
	struct found_global *found = inspection->found_globals;

	while (found && (found->name != wanted.name || found->file != wanted.file))
		found = found->next;
	if (found)
		return found;
	found = arena_allocate(&inspection->arena, 1, sizeof(*found));
	*found = (struct found_global){ inspection->found_globals, wanted.name, wanted.file,
					wanted.function };
	inspection->found_globals = found;
	/* Reading all of a kernel takes seconds, which a misspelt name should not. */
	if (!inspection->in_kernel || binary_symbol_named(inspection->binary, wanted.name))
		walk_units(inspection->dwarf, consider_until_defined, found);
	seek_definition(&found->entry, NULL);
	return found;
}

const struct term *symbol_address(struct inspection *inspection, const char *name, uint64_t *size)
{
	struct arena *arena = &inspection->arena;
	const struct symbol *symbol =
		inspection->binary ? binary_symbol_named(inspection->binary, name) : NULL;
	const struct term *address = inspection->binary ? imported_address(inspection, name) : NULL;

	*size = symbol ? symbol->size : 0;
	if (!address && symbol)
		address = symbol->type == STT_TLS
				  ? thread_local_address(inspection,
							 term_constant(arena, symbol->address))
				  : data_address(inspection, symbol->address);
	if (address || !inspection->kernel_symbol ||
	    (symbol && binary_header(inspection->binary)->e_type != ET_REL))
		return address;

	/* The small numbers among the kernel's symbols are offsets into each CPU's data. */
	uint64_t number = inspection->kernel_symbol(inspection->context, name);

	return (int64_t)number < 0 ? term_constant(arena, number) : NULL;
}

static struct variable locate(struct variables *variables, Dwarf_Die entry)
{
	struct inspection *inspection = variables->inspection;
	struct variable global = { dwarf_diename(&entry), false, entry,
				   dwarf_type_of(inspection, &entry) };
	const char *symbol = entry_symbol_name(&entry);
	bool external = entry_has_flag(&entry, DW_AT_external);
	const struct term *address =
		symbol && external ? imported_address(inspection, symbol) : NULL;
	uint64_t size;

	if (!address)
		global.location = location_of_entry(&variables->frame, &entry);
	if (!global.location.count && symbol &&
	    (external || (inspection->in_kernel && is_defined(&entry))))
		global.location = location_in_memory(&inspection->arena,
						     symbol_address(inspection, symbol, &size));
	return global;
}

struct variable *global_locate(struct variables *variables, struct variable *global)
{
	struct variable located = locate(variables, global->entry);

	global->type = located.type;
	global->location = located.location;
	return global;
}

static const char *function_name(struct variables *variables)
{
	const char *name = variables->scope ? entry_symbol_name(variables->scope) : NULL;
	const struct site *site = variables->site;

	if (site->symbol && !site->inlined)
		name = site->symbol->name;

	char *readable = demangle(name ? name : "", false);

	name = arena_format(&variables->inspection->arena, "%s", readable);
	free(readable);
	return name;
}

enum global_search global_named(struct variables *variables, const char *name, const char *file,
				struct variable *found)
{
	if (!variables->site || !variables->inspection->dwarf)
		return GLOBAL_MISSING;

	struct found_global near = { NULL, name, file, function_name(variables) };
	Dwarf_Die origin, home = { 0 };

	/* Code that was inlined at link time sees the names of the unit that it came from. */
	if (variables->scope) {
		origin = entry_origin(variables->scope);
		if (dwarf_diecu(&origin, &home, NULL, NULL) && home.addr != variables->unit->addr)
			walk_unit(&home, consider, &near);
	}
	if (variables->unit)
		walk_unit(variables->unit, consider, &near);
	seek_definition(&near.entry, variables->unit);
	if (near.entry.addr) {
		*found = locate(variables, near.entry);
		if (is_defined(&near.entry) || (found->location.count && found->type->size) ||
		    (!entry_has_flag(&near.entry, DW_AT_external) &&
		     home.addr == variables->unit->addr))
			return GLOBAL_FOUND;
	}

	const struct found_global *far = find_anywhere(variables->inspection, near);
	Dwarf_Die entry = far->entry;

	/* What the unit declares is never another unit's static variable. */
	if (near.entry.addr &&
	    (!entry.addr || far->ambiguous ||
	     (!entry_has_flag(&entry, DW_AT_external) && !continues(&entry, &near.entry))))
		return GLOBAL_FOUND;
	if (!entry.addr || far->ambiguous)
		return far->ambiguous ? GLOBAL_AMBIGUOUS : GLOBAL_MISSING;
	*found = locate(variables, entry);
	return GLOBAL_FOUND;
}

struct listing {
	struct arena *arena;
	struct variable *items;
	size_t count;
};

static bool list_global(void *context, Dwarf_Die *entry, const char *path)
{
	struct listing *listing = context;

	if (is_variable(entry) && !dwarf_hasattr(entry, DW_AT_specification) &&
	    dwarf_diename(entry))
		ARENA_APPEND(listing->arena, listing->items, listing->count,
			     (struct variable){ arena_format(listing->arena, "%s%s", path,
							     dwarf_diename(entry)),
						false, *entry });
	return true;
}

struct variable *globals_of_unit(struct variables *variables, size_t *count)
{
	struct listing listing = { &variables->inspection->arena };

	if (variables->unit)
		walk_unit(variables->unit, list_global, &listing);
	*count = listing.count;
	return listing.items;
}
