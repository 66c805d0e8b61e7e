#include "symbol/places/entries.h"

#include <string.h>

#include "base/buffer.h"
#include "symbol/elf/demangle.h"
#include "symbol/elf/split/split_units.h"

const char *entry_linkage_name(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(
		dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute)
			?: dwarf_attr_integrate(entry, DW_AT_MIPS_linkage_name, &attribute));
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
	Dwarf_Attribute room, *found = dwarf_attr_integrate(entry, attribute, &room);

	return split_type_of(found, target) || dwarf_formref_die(found, target);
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

bool entry_has_code(Dwarf_Die *entry)
{
	return dwarf_hasattr(entry, DW_AT_low_pc) || dwarf_hasattr(entry, DW_AT_ranges);
}

static int number_of(Dwarf_Die *entry, int name)
{
	uint64_t number = entry_number(entry, name, 0);

	return number < INT32_MAX / 2 ? (int)number : 0;
}

/* libdw's dwarf_decl_file() takes file 0 for none, but clang's DWARF 5 uses it. */
static const char *file_of(Dwarf_Die *entry, int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Die unit;
	Dwarf_Half version;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

struct source_position entry_declaration(Dwarf_Die *entry)
{
	return (struct source_position){ file_of(entry, DW_AT_decl_file),
					 number_of(entry, DW_AT_decl_line),
					 number_of(entry, DW_AT_decl_column) };
}

struct source_position entry_call(Dwarf_Die *entry)
{
	return (struct source_position){ file_of(entry, DW_AT_call_file),
					 number_of(entry, DW_AT_call_line),
					 number_of(entry, DW_AT_call_column) };
}

bool entry_start(Dwarf_Die *entry, uint64_t *address)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base, end;
	Dwarf_Word offset;
	bool has_entry = dwarf_attr(entry, DW_AT_entry_pc, &attribute);

	if (has_entry && !dwarf_formaddr(&attribute, address))
		return true;

	/* Compilers list the range with the entry first, even if a cold one lies before it. Beside
	 * ranges, BOLT leaves a DW_AT_low_pc of 0. */
	if (dwarf_ranges(entry, 0, &base, address, &end) <= 0 && dwarf_lowpc(entry, address))
		return false;
	if (has_entry && !dwarf_formudata(&attribute, &offset))
		*address += offset;
	return true;
}

static Dwarf_Die first_declaration(Dwarf_Die *entry)
{
	Dwarf_Die found = *entry, next;
	Dwarf_Attribute attribute;

	for (int i = 0; i < NESTING_LIMIT; i++) {
		if (!dwarf_formref_die(
			    dwarf_attr(&found, DW_AT_abstract_origin, &attribute)
				    ?: dwarf_attr(&found, DW_AT_specification, &attribute),
			    &next))
			break;
		found = next;
	}
	return found;
}

static bool is_named_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type || tag == DW_TAG_module;
}

/* Entries have no link to their parent, but each lies between its parent and that one's sibling. */
static void add_enclosing_names(struct buffer *name, Dwarf_Die *entry)
{
	Dwarf_Die scope, next;

	if (!dwarf_diecu(entry, &scope, NULL, NULL))
		return;
	for (int depth = 0; depth < DEEPEST_ENTRY && !dwarf_child(&scope, &scope); depth++) {
		while (!dwarf_siblingof(&scope, &next) && next.addr <= entry->addr)
			scope = next;
		if (scope.addr >= entry->addr)
			return;
		if ((is_named_scope(dwarf_tag(&scope)) || entry_is_function(&scope)) &&
		    dwarf_diename(&scope))
			buffer_printf(name, "%s::", dwarf_diename(&scope));
	}
}

char *entry_qualified_name(Dwarf_Die *entry)
{
	const char *linkage = entry_linkage_name(entry);
	Dwarf_Die declaration = first_declaration(entry);
	struct buffer name = { 0 };

	if (linkage && name_is_mangled(linkage))
		return demangle(linkage, false);
	if (entry_language(&declaration) != LANGUAGE_C &&
	    entry_language(&declaration) != LANGUAGE_GO)
		add_enclosing_names(&name, &declaration);
	buffer_add_text(&name, dwarf_diename(entry) ?: "");
	buffer_add_char(&name, '\0');
	return name.bytes;
}

/* Moves `*end` back over one name in the path, and returns its length; 0 when none is left. */
static size_t previous_name(const char *path, const char **end)
{
	for (size_t ups = 0; *end > path;) {
		const char *stop = *end;

		while (*end > path && (*end)[-1] != '/')
			--*end;

		size_t size = stop - *end;

		if (size == 2 && !strncmp(*end, "..", 2))
			ups++;
		else if (!size)
			--*end;
		else if (size == 1 && **end == '.')
			continue;
		else if (!ups--)
			return size;
	}
	return 0;
}

bool same_source_file(const char *a, const char *b)
{
	if (!a || !b || a == b)
		return a && b;
	if (!strcmp(a, b))
		return true;

	const char *a_end = a + strlen(a), *b_end = b + strlen(b);

	for (bool matched = false;; matched = true) {
		size_t a_size = previous_name(a, &a_end), b_size = previous_name(b, &b_end);

		if (!a_size || !b_size)
			return matched;
		if (a_size != b_size || memcmp(a_end, b_end, a_size) != 0)
			return false;
	}
}

bool next_unit(Dwarf *dwarf, Dwarf_CU **position, Dwarf_Die *unit)
{
	uint8_t type;

	while (dwarf && !dwarf_get_units(dwarf, *position, position, NULL, &type, unit, NULL)) {
		if (unit->addr && (type == DW_UT_compile || type == DW_UT_skeleton ||
				   type == DW_UT_split_compile))
			return true;
	}
	return false;
}

static bool may_hold_code(int tag, bool plain_c)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
	       tag == DW_TAG_catch_block || (!plain_c && is_named_scope(tag));
}

void walk_functions(Dwarf_Die *top, function_visitor *visit, void *context)
{
	Dwarf_Die path[DEEPEST_ENTRY + 1] = { *top };
	bool plain_c = entry_language(top) == LANGUAGE_C;
	size_t depth = !dwarf_child(top, &path[1]);

	while (depth) {
		Dwarf_Die *entry = &path[depth];

		if (entry_is_function(entry) &&
		    (entry_has_code(entry) || dwarf_hasattr(entry, DW_AT_entry_pc)))
			visit(context, path, depth);
		if (depth < DEEPEST_ENTRY && may_hold_code(dwarf_tag(entry), plain_c) &&
		    !dwarf_child(entry, entry + 1)) {
			depth++;
			continue;
		}
		while (depth && dwarf_siblingof(&path[depth], &path[depth]))
			depth--;
	}
}
