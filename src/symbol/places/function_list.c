/* The names of all of a binary's functions. */
#include <stdlib.h>

#include "symbol/elf/binary_state.h"
#include "symbol/elf/demangle.h"
#include "symbol/places/function_name.h"
#include "symbol/places/functions.h"
#include "symbol/places/unit_search.h"

#define LARGE_DEBUG_SECTION (64 << 20)

struct name_visit {
	bool with_parameters;
	void (*visit)(void *context, const char *name);
	void *context;
};

static void visit_inlined_name(void *context, Dwarf_Die *path, size_t depth)
{
	const struct name_visit *visit = context;
	const char *linkage = entry_linkage_name(&path[depth]);

	if (dwarf_tag(&path[depth]) != DW_TAG_inlined_subroutine)
		return;

	char *name = linkage && name_is_mangled(linkage) ? demangle(linkage, visit->with_parameters)
							 : entry_qualified_name(&path[depth]);

	if (*name)
		visit->visit(visit->context, name);
	free(name);
}

void functions_visit_names(struct binary *binary, bool with_parameters,
			   void (*visit)(void *context, const char *name), void *context)
{
	size_t count;
	const struct symbol *symbols = binary_symbols(binary, &count);

	for (const struct symbol *symbol = symbols; count--; symbol++) {
		if (!symbol_is_function(symbol) || name_is_stub(symbol->name))
			continue;

		char *stem = name_stem(symbol->name), *name = demangle(stem, with_parameters);

		visit(context, name);
		free(name);
		free(stem);
	}

	Elf_Data *entries = section_bytes(dwarf_getelf(binary_dwarf(binary)), ".debug_info");
	struct units units = entries && entries->d_size < LARGE_DEBUG_SECTION
				     ? units_naming(binary, NULL, 0)
				     : (struct units){ 0 };

	for (size_t i = 0; i < units.count; i++)
		walk_functions(&units.items[i], visit_inlined_name,
			       &(struct name_visit){ with_parameters, visit, context });
	free(units.items);
}
