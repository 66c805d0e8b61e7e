/* The symbol tables of a binary. */
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "symbol/elf/binary_state.h"
#include "symbol/go/functions.h"

#define VERSION_HIDDEN 0x8000
#define LARGEST_MINI_FILE (256 << 20)
#define NESTED_SYMBOLS 8 /* how far back to look for one that surrounds others */
#define MIDDLE_DOT "\xc2\xb7"
#define LONGEST_GO_NAME 16384

static Elf_Scn *section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	}
	return NULL;
}

/* The versions that .dynsym's symbols have, in .gnu.version and .gnu.version_d. */
struct version_table {
	Elf_Data *indexes;
	const char **names; /* by index */
	size_t count;
};

static struct version_table read_versions(Elf *elf)
{
	GElf_Shdr header = { 0 };
	struct version_table table = { elf_getdata(section_of_type(elf, SHT_GNU_versym, &header),
						   NULL) };
	Elf_Data *definitions = elf_getdata(section_of_type(elf, SHT_GNU_verdef, &header), NULL);
	GElf_Verdef entry;
	GElf_Verdaux name;

	for (size_t at = 0; at <= INT_MAX && gelf_getverdef(definitions, (int)at, &entry);
	     at += entry.vd_next ?: UINT_MAX) {
		if (entry.vd_flags & VER_FLG_BASE ||
		    !gelf_getverdaux(definitions, (int)(at + entry.vd_aux), &name))
			continue;
		while (table.count <= entry.vd_ndx)
			APPEND(table.names, table.count, NULL);
		table.names[entry.vd_ndx] = elf_strptr(elf, header.sh_link, name.vda_name);
	}
	return table;
}

static void look_up_version(const struct version_table *table, int index, struct symbol *symbol)
{
	GElf_Versym entry;

	if (!gelf_getversym(table->indexes, index, &entry))
		return;

	size_t version = entry & ~VERSION_HIDDEN;

	symbol->version = version < table->count ? table->names[version] : NULL;
	symbol->old_version = symbol->version && entry & VERSION_HIDDEN;
}

/* .symtab has the version in the name. */
static void split_version(struct binary *binary, struct symbol *symbol)
{
	const char *at = strchr(symbol->name, '@');

	if (!at)
		return;

	symbol->name = arena_format(&binary->arena, "%.*s", (int)(at - symbol->name), symbol->name);
	symbol->old_version = at[1] != '@';
	symbol->version = at + strspn(at, "@");
}

static bool is_wanted(const GElf_Sym *entry)
{
	int type = GELF_ST_TYPE(entry->st_info);

	return entry->st_name && entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS &&
	       type != STT_SECTION && type != STT_FILE;
}

static bool is_mapping_symbol(const struct binary *binary, const struct symbol *symbol)
{
	return symbol->type == STT_NOTYPE && binary->arch->has_mapping_symbols &&
	       symbol->name[0] == '$';
}

static bool read_table(struct binary *binary, Elf *elf, uint32_t type)
{
	GElf_Shdr header = { 0 }, other;
	Elf_Data *table = elf_getdata(section_of_type(elf, type, &header), NULL);
	GElf_Sym entry;

	if (!table || !table->d_buf)
		return false;

	struct version_table versions = read_versions(type == SHT_DYNSYM ? elf : NULL);

	binary->symbols = reallocate(binary->symbols,
				     binary->symbol_count + table->d_size / sizeof(Elf32_Sym) + 1,
				     sizeof(struct symbol));
	for (int i = 0; gelf_getsym(table, i, &entry); i++) {
		struct symbol symbol = {
			is_wanted(&entry) ? elf_strptr(elf, header.sh_link, entry.st_name) : NULL,
			entry.st_value,
			entry.st_size,
			GELF_ST_TYPE(entry.st_info),
			GELF_ST_BIND(entry.st_info),
			.exported = type == SHT_DYNSYM,
		};

		if (!symbol.name || is_mapping_symbol(binary, &symbol))
			continue;
		if (binary->module && gelf_getshdr(elf_getscn(elf, entry.st_shndx), &other))
			symbol.address += other.sh_addr;
		look_up_version(&versions, i, &symbol);
		split_version(binary, &symbol);
		binary->symbols[binary->symbol_count++] = symbol;
	}
	free(versions.names);
	return true;
}

/* MiniDebugInfo is an ELF file packed with xz. liblzma is there because libdw needs it. */
static Elf *unpack_mini_file(struct binary *binary)
{
	Elf_Data *packed = section_bytes(binary->file.elf, ".gnu_debugdata");
	int (*decode)(uint64_t *, uint32_t, void *, const void *, size_t *, size_t, void *,
		      size_t *, size_t) =
		packed ? dlsym(RTLD_DEFAULT, "lzma_stream_buffer_decode") : NULL;

	for (size_t room = 1 << 20; decode && room <= LARGEST_MINI_FILE; room *= 4) {
		uint64_t limit = LARGEST_MINI_FILE;
		size_t taken = 0, size = 0;
		char *image = allocate(room, 1);

		if (!decode(&limit, 0, NULL, packed->d_buf, &taken, packed->d_size, image, &size,
			    room)) {
			binary->mini_file =
				(struct elf_file){ elf_memory(image, size), -1, NULL, image };
			break;
		}
		free(image);
	}
	return binary->mini_file.elf;
}

/* As Go's linker spells it, with a full stop for each middle dot. */
static const char *go_symbol_name(struct binary *binary, const struct go_function *function)
{
	const char *suffix = go_symbol_suffix(function);

	if (!*suffix && !strstr(function->name, MIDDLE_DOT))
		return function->name;

	char *name =
		arena_format(&binary->arena, "%.*s%s", LONGEST_GO_NAME, function->name, suffix);

	for (char *dot = name; (dot = strstr(dot, MIDDLE_DOT)); *dot = '.')
		memmove(dot, dot + 1, strlen(dot));
	return name;
}

/* 'strip -x' leaves a symbol table, but none of Go's functions in it. */
static bool has_go_symbols(const struct binary *binary)
{
	for (size_t i = 0; i < binary->symbol_count; i++) {
		if (!strcmp(binary->symbols[i].name, "runtime.main"))
			return true;
	}
	return false;
}

static void read_go_table(struct binary *binary)
{
	size_t count = go_function_count(binary);
	struct go_function function;

	if (!count || has_go_symbols(binary))
		return;
	binary->symbols =
		reallocate(binary->symbols, binary->symbol_count + count, sizeof(struct symbol));
	for (size_t i = 0; i < count; i++) {
		if (go_function_numbered(binary, i, &function))
			binary->symbols[binary->symbol_count++] =
				(struct symbol){ go_symbol_name(binary, &function), function.start,
						 function.end - function.start, STT_FUNC,
						 STB_GLOBAL };
	}
}

const struct symbol *binary_symbols(struct binary *binary, size_t *count)
{
	if (!binary->read_symbols) {
		binary->read_symbols = true;
		read_table(binary, binary_elf(binary), SHT_DYNSYM);
		if (!read_table(binary, binary_elf(binary), SHT_SYMTAB) &&
		    !read_table(binary, binary_debug_elf(binary), SHT_SYMTAB))
			read_table(binary, unpack_mini_file(binary), SHT_SYMTAB);
		read_go_table(binary);
	}
	*count = binary->symbol_count;
	return binary->symbols;
}

static bool has_name(const void *symbol, const void *name)
{
	return !strcmp(((const struct symbol *)symbol)->name, name);
}

static void index_names(struct binary *binary)
{
	size_t count;

	for (binary_symbols(binary, &count); count--;) {
		struct symbol *symbol = &binary->symbols[count];
		uint64_t hash = XXH3_64bits(symbol->name, strlen(symbol->name));

		symbol->namesake =
			hash_map_search(&binary->first_named, hash, has_name, symbol->name);
		if (symbol->namesake)
			hash_map_delete(&binary->first_named, hash, symbol->namesake);
		hash_map_add(&binary->first_named, hash, symbol);
	}
}

const struct symbol *binary_first_named(struct binary *binary, const char *name)
{
	if (!binary->first_named.count)
		index_names(binary);
	return hash_map_search(&binary->first_named, XXH3_64bits(name, strlen(name)), has_name,
			       name);
}

static int name_rank(const struct symbol *symbol)
{
	return !symbol->old_version * 2 + (symbol->binding != STB_LOCAL);
}

const struct symbol *binary_symbol_named(struct binary *binary, const char *name)
{
	const struct symbol *best = NULL;

	FOR_EACH_SYMBOL_NAMED (symbol, binary, name) {
		if (!best || name_rank(symbol) > name_rank(best))
			best = symbol;
	}
	return best;
}

bool binary_has_old_version(struct binary *binary, const char *name)
{
	FOR_EACH_SYMBOL_NAMED (symbol, binary, name) {
		if (symbol->old_version)
			return true;
	}
	return false;
}

int symbol_compare_aliases(const struct symbol *a, const struct symbol *b)
{
	return (!a->size - !b->size)
		       ?: (a->old_version - b->old_version)
		       ?: (b->exported - a->exported)
		       ?: ((int)strspn(a->name, "_") - (int)strspn(b->name, "_"))
		       ?: ((a->binding == STB_LOCAL) - (b->binding == STB_LOCAL))
		       ?: ((int)strlen(a->name) - (int)strlen(b->name))
		       ?: strcmp(a->name, b->name);
}

static int length_with_version(const struct symbol *symbol)
{
	return (int)(strlen(symbol->name) +
		     (symbol->version ? strlen(symbol->version) + 2 - symbol->old_version : 0));
}

static int compare_as_perf(const struct symbol *a, const struct symbol *b)
{
	return (a->exported - b->exported) ?: (!a->size - !b->size)
		       ?: ((a->binding == STB_WEAK) - (b->binding == STB_WEAK))
		       ?: ((b->binding == STB_GLOBAL) - (a->binding == STB_GLOBAL))
		       ?: ((int)strspn(a->name, "_") - (int)strspn(b->name, "_"))
		       ?: a->exported ? (int)strlen(b->name) - (int)strlen(a->name)
				      : length_with_version(b) - length_with_version(a);
}

static int by_address(const void *left, const void *right, void *binary)
{
	const struct symbol *a = *(const struct symbol *const *)left;
	const struct symbol *b = *(const struct symbol *const *)right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return ((struct binary *)binary)->prefers_perf_aliases ? compare_as_perf(a, b)
							       : symbol_compare_aliases(a, b);
}

void binary_prefer_perf_aliases(struct binary *binary)
{
	binary->prefers_perf_aliases = true;
}

static void sort_code_symbols(struct binary *binary)
{
	size_t count, found = 0;
	const struct symbol *symbols = binary_symbols(binary, &count);
	const struct symbol **sorted = allocate(count + 1, sizeof(const struct symbol *));

	for (size_t i = 0; i < count; i++) {
		if (symbol_is_function(&symbols[i]) ||
		    (symbols[i].type == STT_NOTYPE &&
		     binary_has_code_at(binary, symbols[i].address)))
			sorted[found++] = &symbols[i];
	}
	qsort_r(sorted, found, sizeof(const struct symbol *), by_address, binary);
	for (size_t i = 0; i < found; i++) {
		if (!i || sorted[i]->address != sorted[binary->code_symbol_count - 1]->address)
			sorted[binary->code_symbol_count++] = sorted[i];
	}
	binary->code_symbols = sorted;
}

static bool share_section(struct binary *binary, uint64_t a, uint64_t b)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary_elf(binary), section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    a - header.sh_addr < header.sh_size)
			return b - header.sh_addr < header.sh_size;
	}
	return false;
}

static size_t count_symbols_up_to(struct binary *binary, uint64_t address)
{
	if (!binary->code_symbols)
		sort_code_symbols(binary);

	size_t low = 0, high = binary->code_symbol_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (binary->code_symbols[middle]->address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint64_t binary_symbol_size(struct binary *binary, const struct symbol *symbol)
{
	size_t next = count_symbols_up_to(binary, symbol->address);

	if (symbol->size || next == binary->code_symbol_count)
		return symbol->size;
	return binary->code_symbols[next]->address - symbol->address;
}

const struct symbol *binary_symbol_at(struct binary *binary, uint64_t address)
{
	size_t low = count_symbols_up_to(binary, address);

	for (size_t back = 1; back <= low && back <= NESTED_SYMBOLS; back++) {
		const struct symbol *symbol = binary->code_symbols[low - back];

		if (address - symbol->address < symbol->size)
			return symbol;
	}

	/* Assembly often gives no size. An exported label says nothing about what follows it. */
	const struct symbol *last = low ? binary->code_symbols[low - 1] : NULL;

	if (!last || last->size || (last->exported && last->address != address))
		return NULL;
	return share_section(binary, last->address, address) ? last : NULL;
}
