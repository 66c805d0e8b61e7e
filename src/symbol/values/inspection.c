#include "symbol/values/inspection.h"

#include <string.h>

#include "base/buffer.h"

void inspection_open(struct inspection *inspection, struct binary *binary)
{
	*inspection = (struct inspection){ .binary = binary,
					   .word_size = 8,
					   .is_arm64 = binary ? binary_is_arm64(binary)
							      : OWN_ELF_MACHINE == EM_AARCH64 };
	if (!binary)
		return;
	inspection->dwarf = binary_dwarf(binary);
	if (binary_header(binary)->e_machine == EM_386)
		inspection->word_size = 4;
}

void inspection_close(struct inspection *inspection)
{
	if (inspection->exception_frames)
		dwarf_cfi_end(inspection->exception_frames);
	arena_free(&inspection->arena);
}

bool next_sibling(Dwarf_Die *entry)
{
	const char *before = entry->addr;

	return dwarf_siblingof(entry, entry) == 0 && (const char *)entry->addr > before;
}

bool entry_has_flag(Dwarf_Die *entry, unsigned int attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return dwarf_formflag(dwarf_attr_integrate(entry, attribute, &found), &flag) == 0 && flag;
}

bool attribute_constant(Dwarf_Attribute *attribute, uint64_t *value)
{
	if (!attribute)
		return false;
	if (attribute->form == DW_FORM_sdata || attribute->form == DW_FORM_implicit_const)
		return dwarf_formsdata(attribute, (Dwarf_Sword *)value) == 0;
	return dwarf_formudata(attribute, value) == 0;
}

uint64_t entry_number(Dwarf_Die *entry, unsigned int attribute, uint64_t fallback)
{
	Dwarf_Attribute found;
	uint64_t value;

	return attribute_constant(dwarf_attr_integrate(entry, attribute, &found), &value)
		       ? value
		       : fallback;
}

bool entry_reference(Dwarf_Die *entry, unsigned int attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(entry, attribute, &found), target);
}

const char *entry_symbol_name(Dwarf_Die *entry)
{
	return entry_linkage_name(entry) ?: dwarf_diename(entry);
}

Dwarf_Die entry_origin(Dwarf_Die *entry)
{
	Dwarf_Die origin = *entry, next;
	Dwarf_Attribute found;

	for (int depth = 0; depth < NESTING_LIMIT; depth++) {
		if (!dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &found), &next))
			break;
		origin = next;
	}
	return origin;
}

enum language entry_language(Dwarf_Die *entry)
{
	Dwarf_Die unit;

	if (!dwarf_diecu(entry, &unit, NULL, NULL))
		return LANGUAGE_OTHER;
	switch (dwarf_srclang(&unit)) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case 0x2c: /* C17 */
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case 0x2a: /* C++17 */
	case 0x2b: /* C++20 */
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	case DW_LANG_Mips_Assembler: /* what every assembler says */
		return LANGUAGE_ASSEMBLY;
	default:
		return LANGUAGE_OTHER;
	}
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
	Dwarf_Die root, split;
	uint8_t kind;

	while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &kind, &root, &split) == 0) {
		Dwarf_Die *entries = kind == DW_UT_skeleton ? &split : &root;

		if (entries->addr && !walk_from(entries, 0, visit, context))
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
