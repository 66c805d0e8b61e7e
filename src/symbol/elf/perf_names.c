#include "symbol/elf/perf_names.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "symbol/places/scopes.h"

#define PAGE 4096

struct perf_names {
	struct symbol *symbols;
	size_t count;
};

static bool is_code(Elf *elf, const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr section;

	if (type == STT_NOTYPE && GELF_ST_VISIBILITY(symbol->st_other) == STV_HIDDEN)
		return false;
	return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
	       symbol->st_name && gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) &&
	       section.sh_flags & SHF_EXECINSTR;
}

static bool read_table(struct perf_names *names, Elf *elf, const char *name)
{
	Elf_Scn *section = elf ? section_named(elf, name) : NULL;
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return false;
	names->symbols = allocate(data->d_size / sizeof(Elf32_Sym) + 1, sizeof(*names->symbols));
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *text = elf_strptr(elf, header.sh_link, symbol.st_name);

		if (text && is_code(elf, &symbol))
			names->symbols[names->count++] =
				(struct symbol){ text, symbol.st_value, symbol.st_size, STT_FUNC,
						 GELF_ST_BIND(symbol.st_info) };
	}
	return true;
}

/* Of aliases, the one that perf shows comes first. */
static int by_address(const void *first, const void *second)
{
	const struct symbol *a = first, *b = second;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return !a->size - !b->size				   ?:
	       (a->binding == STB_WEAK) - (b->binding == STB_WEAK)	   ?:
	       (b->binding == STB_GLOBAL) - (a->binding == STB_GLOBAL) ?:
	       (int)strspn(a->name, "_") - (int)strspn(b->name, "_")   ?:
								       (int)strlen(b->name) - (int)strlen(a->name);
}

struct perf_names *perf_names_new(struct binary *binary)
{
	struct perf_names *names = allocate(1, sizeof(*names));
	size_t kept = 0;

	if (!read_table(names, binary_elf(binary), ".symtab") &&
	    !read_table(names, binary_debug_elf(binary), ".symtab") &&
	    !read_table(names, binary_elf(binary), ".dynsym"))
		return names;
	qsort(names->symbols, names->count, sizeof(*names->symbols), by_address);
	for (size_t i = 0; i < names->count; i++) {
		if (!kept || names->symbols[i].address != names->symbols[kept - 1].address)
			names->symbols[kept++] = names->symbols[i];
	}
	names->count = kept;
	for (struct symbol *symbol = names->symbols; symbol < names->symbols + kept; symbol++) {
		uint64_t next = symbol + 1 < names->symbols + kept
					? symbol[1].address
					: roundup(symbol->address, PAGE) + PAGE;

		symbol->size = symbol->size ?: next - symbol->address;
	}
	return names;
}

void perf_names_free(struct perf_names *names)
{
	if (names)
		free(names->symbols);
	free(names);
}

static int compare_with_range(const void *key, const void *element)
{
	const struct symbol *symbol = element;
	uint64_t address = *(const uint64_t *)key;

	return address < symbol->address ? -1 : address - symbol->address >= symbol->size;
}

const struct symbol *perf_name_at(const struct perf_names *names, uint64_t address)
{
	return names->count ? bsearch(&address, names->symbols, names->count,
				      sizeof(*names->symbols), compare_with_range)
			    : NULL;
}

const char *perf_assembly_name(struct binary *binary, uint64_t address)
{
	const char *name = NULL;
	Dwarf_Die entry;

	if (!unit_at(binary, address, &entry) || dwarf_srclang(&entry) != DW_LANG_Mips_Assembler)
		return NULL;
	for (int end = dwarf_child(&entry, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
		if (dwarf_haspc(&entry, address) > 0)
			name = dwarf_diename(&entry);
	}
	return name;
}
