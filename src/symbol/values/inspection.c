#include "symbol/values/inspection.h"

#include <string.h>

#include "base/buffer.h"
#include "symbol/elf/split/split_units.h"

void inspection_open(struct inspection *inspection, struct binary *binary)
{
	const struct arch *arch = binary ? binary_arch(binary) : arch_native();

	*inspection = (struct inspection){
		.binary = binary, binary ? binary_dwarf(binary) : NULL, arch, arch->word_size
	};
}

void inspection_close(struct inspection *inspection)
{
	arena_free(&inspection->arena);
}

struct walk {
	entry_visitor *visit;
	void *context;
	struct buffer path;
	bool enters_classes;
	int imports_left;
};

static bool holds_names(const struct walk *walk, int tag)
{
	return tag == DW_TAG_namespace ||
	       (walk->enters_classes && (tag == DW_TAG_class_type || tag == DW_TAG_structure_type));
}

static bool walk_children(struct walk *walk, Dwarf_Die *parent, int depth)
{
	size_t path_size = walk->path.size;
	Dwarf_Die child, imported;

	if (depth > NESTING_LIMIT)
		return true;
	FOR_EACH_CHILD (&child, parent) {
		int tag = dwarf_tag(&child);

		walk->path.size = path_size;
		if (!walk->visit(walk->context, &child, buffer_text(&walk->path)))
			return false;
		if (holds_names(walk, tag)) {
			if (dwarf_diename(&child)) {
				buffer_add_text(&walk->path, dwarf_diename(&child));
				buffer_add_text(&walk->path, "::");
			}
			if (!walk_children(walk, &child, depth + 1))
				return false;
		} else if (tag == DW_TAG_imported_unit && walk->imports_left-- > 0 &&
			   entry_reference(&child, DW_AT_import, &imported) &&
			   !walk_children(walk, &imported, depth + 1)) {
			return false;
		}
	}
	return true;
}

static bool walk_from(Dwarf_Die *unit, int imports, entry_visitor *visit, void *context)
{
	struct walk walk = { visit, context, .imports_left = imports,
			     .enters_classes = entry_language(unit) != LANGUAGE_C };
	bool finished = walk_children(&walk, unit, 0);

	buffer_free(&walk.path);
	return finished;
}

bool walk_unit(Dwarf_Die *unit, entry_visitor *visit, void *context)
{
	return walk_from(unit, 10000, visit, context);
}

static bool walk_file(Dwarf *dwarf, entry_visitor *visit, void *context)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;

	while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0) {
		if (!root.addr)
			continue;
		root = split_unit_of(&root);
		if (!walk_from(&root, 0, visit, context))
			return false;
	}
	for (size_t position = 0; next_split_type_unit(dwarf, &position, &root);) {
		if (!walk_from(&root, 0, visit, context))
			return false;
	}
	return true;
}

bool walk_units(Dwarf *dwarf, entry_visitor *visit, void *context)
{
	return !dwarf ||
	       (walk_file(dwarf, visit, context) && walk_file(dwarf_getalt(dwarf), visit, context));
}

bool name_matches(const char *wanted, const char *path, const char *name)
{
	size_t wanted_size = strlen(wanted), name_size = name ? strlen(name) : 0;

	if (!name_size || name_size > wanted_size ||
	    strcmp(wanted + wanted_size - name_size, name) != 0)
		return false;

	size_t prefix = wanted_size - name_size, path_size = strlen(path);

	if (prefix && wanted[0] == ':')
		return prefix == path_size + 2 && !strncmp(wanted + 2, path, path_size);
	return prefix <= path_size && !strncmp(wanted, path + path_size - prefix, prefix) &&
	       (prefix == path_size || path[path_size - prefix - 1] == ':');
}
