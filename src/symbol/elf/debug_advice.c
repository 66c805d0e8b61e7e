/* Says why debug information is lacking, by what the file shows of how it was made. */
#include <elfutils/libdwelf.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/elf/binary_state.h"
#include "symbol/elf/debug_package.h"
#include "symbol/elf/split/split_units.h"
#include "symbol/go/table.h"
#include "symbol/places/entries.h"
#include "symbol/places/scopes.h"

#define RUST_ADVICE \
	"rustc has left it out or stripped it, as in Cargo's release profile; set debug = true and strip = false there, or give rustc -C debuginfo=2"

/* A compiler's sources, other than those of the code that starts every program. */
#define OWN_SOURCES "!(crtstuff|init|elf-init|abi-note|static-reloc|?(S)crt1).@(c|cc|cpp|cxx|C)"

static bool section_holds(struct binary *binary, const char *section, const char *text)
{
	Elf_Data *data = section_bytes(binary_elf(binary), section);

	return data && memmem(data->d_buf, data->d_size, text, strlen(text));
}

/* Its messages of panic name the library's sources. */
static bool is_rust(struct binary *binary)
{
	return section_holds(binary, ".comment", "rustc version") ||
	       section_holds(binary, ".rodata", "library/core/src/");
}

/* The note has BOLT's command line. */
static bool was_dropped_by_bolt(struct binary *binary)
{
	return section_named(binary_elf(binary), ".note.bolt_info") &&
	       !section_holds(binary, ".note.bolt_info", "update-debug-sections");
}

/* 'strip -g' leaves the symbols, except those that name source files. */
static bool is_stripped(struct binary *binary)
{
	Elf_Data *table = section_bytes(binary_elf(binary), ".symtab");
	GElf_Sym entry;

	for (int i = 0; gelf_getsym(table, i, &entry); i++) {
		if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
			return false;
	}
	return true;
}

static char *go_advice(struct binary *binary)
{
	const char *problem = go_table_problem(binary);

	return format_string(
		"it is a Go program whose DWARF was left out or stripped%s%s; build it without -s and -w in -ldflags, and do not strip it",
		problem ? ", and " : "", problem ?: "");
}

static char *advice_without_dwarf(struct binary *binary)
{
	SCOPED_MEMORY char *package = debug_package_advice(binary);
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(binary->file.elf, &checksum);

	if (binary->debug_problem)
		return format_string("%s%s%s", binary->debug_problem, package ? ", or " : "",
				     package ?: "");
	if (binary->file.is_cut_short)
		return copy_string("the file is cut short; copy or build it again");
	if (package)
		return copy_string(package);
	if (link && !binary->debug_file.elf)
		return format_string("its debug file %s is not beside it; put it there" OR_SERVER,
				     link);
	if (binary_is_go(binary))
		return go_advice(binary);
	if (was_dropped_by_bolt(binary))
		return copy_string("BOLT has dropped it; give llvm-bolt -update-debug-sections");
	if (binary->debug_file.elf)
		return format_string(
			"its debug file %s has only symbols; make that from a build with debug information, before it is stripped",
			binary->debug_file.path);
	if (is_rust(binary))
		return copy_string(RUST_ADVICE);
	if (binary->file.lacks_sections)
		return copy_string(
			"its section headers have been removed, as by sstrip or a packer; use a build that keeps them and its debug information");
	if (is_stripped(binary))
		return copy_string(
			"it has been stripped; use a build that keeps its debug information, or that build's debug file");
	if (section_named(binary_elf(binary), ".stab"))
		return copy_string(
			"it has stabs, which spoor does not read; compile it with -gdwarf");
	return copy_string("compile it with -g, and do not strip it");
}

static bool is_readable(Dwarf_Die *unit)
{
	Dwarf_Die child;
	int status = dwarf_tag(unit) == DW_TAG_invalid ? -1 : dwarf_child(unit, &child);

	while (!status)
		status = dwarf_siblingof(&child, &child);
	return status > 0;
}

static char *damage_advice(const struct binary *binary)
{
	return format_string(
		"the DWARF in %s is damaged, or has a form that spoor does not know; build it again, with DWARF 4 or 5",
		binary->debug_file.path ?: binary->file.path);
}

/* NULL if every unit can be read. */
static char *advice_on_units(struct binary *binary)
{
	Dwarf_CU *position = NULL;
	Dwarf_Die unit;
	int status;

	while (!(status = dwarf_get_units(binary->dwarf, position, &position, NULL, NULL, &unit,
					  NULL))) {
		if (!unit.addr || dwarf_tag(&unit) == DW_TAG_invalid)
			break;
	}
	return status > 0 ? NULL : damage_advice(binary);
}

static bool has_own_dwarf(struct binary *binary)
{
	return binary_dwarf(binary) && !binary->go_file.elf;
}

/* The standard library brings its own debug information. */
static bool lacks_rust_main(struct binary *binary)
{
	size_t count;
	const struct symbol *symbols = binary_symbols(binary, &count);
	Dwarf_Die entry;

	for (size_t i = 0; i < count; i++) {
		if (!fnmatch("@(_ZN*4main17h*|_R*4main)", symbols[i].name, FNM_EXTMATCH))
			return !subprogram_at(binary, symbols[i].address, &entry);
	}
	return false;
}

static uint64_t hash_of_name(const char *path)
{
	return XXH3_64bits(basename(path), strlen(basename(path)));
}

/* A source file that the symbol table names, and that has no unit; or NULL. */
static const char *undescribed_source(struct binary *binary, const char *pattern)
{
	Elf *elf = binary_debug_elf(binary) ?: binary_elf(binary);
	Elf_Data *table = section_bytes(elf, ".symtab");
	size_t names = section_header(elf, ".symtab").sh_link;
	struct hash_map described = { 0 };
	const char *found = NULL;
	GElf_Sym entry;
	Dwarf_Die unit;

	for (Dwarf_CU *position = NULL; next_unit(binary->dwarf, &position, &unit);) {
		unit = split_unit_of(&unit);
		hash_map_put(&described, hash_of_name(dwarf_diename(&unit) ?: ""), binary);
	}
	for (int i = 0; !found && gelf_getsym(table, i, &entry); i++) {
		const char *name = elf_strptr(elf, names, entry.st_name);

		if (GELF_ST_TYPE(entry.st_info) == STT_FILE && name &&
		    !fnmatch(pattern, basename(name), FNM_EXTMATCH) &&
		    !hash_map_find(&described, hash_of_name(name)))
			found = name;
	}
	hash_map_free(&described);
	return binary_split_problem(binary) ? NULL : found;
}

char *binary_debug_advice(struct binary *binary)
{
	if (!has_own_dwarf(binary))
		return advice_without_dwarf(binary);
	if (binary_split_problem(binary))
		return copy_string(binary_split_problem(binary));
	return advice_on_units(binary) ?: copy_string(lacks_rust_main(binary) ? RUST_ADVICE : "");
}

char *binary_debug_advice_on(struct binary *binary, const char *source)
{
	char *advice = binary->go_file.elf ? copy_string("") : binary_debug_advice(binary);

	if (*advice || !has_own_dwarf(binary) || !undescribed_source(binary, basename(source)))
		return advice;
	free(advice);
	return copy_string("that file was compiled without -g");
}

/* Other code has debug information: in Rust, that of the standard library. */
static char *advice_outside_units(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = binary_symbol_at(binary, address);
	char *advice = advice_on_units(binary);

	if (advice)
		return advice;
	if (was_dropped_by_bolt(binary))
		return copy_string(
			"BOLT has moved that code; give llvm-bolt -update-debug-sections");
	if (is_rust(binary))
		return copy_string(RUST_ADVICE);
	if (symbol && (!symbol->size || symbol->type == STT_NOTYPE))
		return copy_string("that code is written in assembly");

	const char *source = undescribed_source(binary, OWN_SOURCES);

	if (source)
		return format_string(
			"that code is assembly, or comes from a file such as %s, which was compiled without -g",
			source);
	return copy_string("that code is assembly, or comes from an object that was stripped");
}

static char *advice_in_unit(struct binary *binary, Dwarf_Die *unit, bool has_function)
{
	const char *problem = split_unit_problem(binary, unit);
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute)) ?: "";

	if (problem)
		return copy_string(problem);
	if (!is_readable(unit))
		return damage_advice(binary);
	if (entry_language(unit) == LANGUAGE_ASSEMBLY)
		return copy_string("that code is written in assembly");

	Dwarf_Die child;

	FOR_EACH_CHILD (&child, unit) {
		if (dwarf_tag(&child) == DW_TAG_base_type ||
		    dwarf_tag(&child) == DW_TAG_pointer_type)
			return copy_string(
				has_function
					? "the compiler has made that code, or describes only its lines"
					: "that code is assembly, was made by the compiler, or was merged with an identical function");
	}
	if (entry_language(unit) == LANGUAGE_RUST)
		return copy_string(
			"it has lines but no variables, as with debug = 1 or \"line-tables-only\", or in Rust's own library; set debug = true in Cargo's profile, or give rustc -C debuginfo=2");
	return format_string("it has lines but no variables, as with %s; use -g2 in place of that",
			     strstr(producer, "clang") ? "-g1 or -gline-tables-only" : "-g1");
}

char *binary_debug_advice_at(struct binary *binary, uint64_t address)
{
	if (!has_own_dwarf(binary))
		return advice_without_dwarf(binary);

	struct scopes scopes = scopes_at(binary, address);
	SCOPED_MEMORY Dwarf_Die *entries = scopes.entries;

	return scopes.count ? advice_in_unit(binary, &entries[scopes.count - 1], scopes.count > 1)
			    : advice_outside_units(binary, address);
}
