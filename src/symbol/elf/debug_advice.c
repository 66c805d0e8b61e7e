/* Says why debug information is lacking, by what the file shows of how it was made. */
#include <elfutils/libdwelf.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "symbol/elf/binary_state.h"
#include "symbol/elf/split/split_units.h"
#include "symbol/go/table.h"
#include "symbol/places/entries.h"
#include "symbol/places/scopes.h"

#define OR_SERVER ", or set DEBUGINFOD_URLS"

/* Packages still list /lib and /bin, which are now links into /usr. */
static const char *without_usr(const char *path)
{
	return strncmp(path, "/usr/", 5) ? path : path + 4;
}

static bool lists_file(const char *list, const char *path)
{
	FILE *file = fopen(list, "re");
	char *line = NULL;
	size_t capacity = 0;
	bool found = false;

	if (!file)
		return false;
	while (!found && getline(&line, &capacity, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		found = !strcmp(without_usr(line), without_usr(path));
	}
	free(line);
	fclose(file);
	return found;
}

static char *debian_package(const char *root, const char *path)
{
	char *pattern = format_string("%s/var/lib/dpkg/info/*.list", root), *package = NULL;
	glob_t lists = { 0 };

	glob(pattern, GLOB_NOSORT, NULL, &lists);
	for (size_t i = 0; !package && i < lists.gl_pathc; i++) {
		const char *name = basename(lists.gl_pathv[i]);
		const char *end = strchr(name, ':') ?: strrchr(name, '.');

		if (lists_file(lists.gl_pathv[i], path))
			package = format_string("%.*s", (int)(end - name), name);
	}
	globfree(&lists);
	free(pattern);
	return package;
}

static char *debian_advice(const char *package)
{
	if (!strcmp(package, "libc6"))
		return copy_string("install libc6-dbg" OR_SERVER);
	if (!strncmp(package, "linux-image-", 12))
		return format_string("install %s-dbg", package);

	const char *python = strstr(package, "python3.");

	if (python && python - package <= 3)
		return format_string("install %.*s-dbg" OR_SERVER, (int)strcspn(python, "-"),
				     python);
	return format_string("install %s-dbgsym" OR_SERVER, package);
}

/* NULL unless a package manager has installed it. */
static char *package_advice(const struct binary *binary)
{
	SCOPED_MEMORY char *path = binary->root ? NULL : realpath(binary_path(binary), NULL);
	const char *real = path ?: binary_path(binary);
	bool is_system = (starts_with(real, "/usr/") && !starts_with(real, "/usr/local/") &&
			  !starts_with(real, "/usr/src/")) ||
			 starts_with(real, "/lib") || starts_with(real, "/bin/") ||
			 starts_with(real, "/sbin/") || starts_with(real, "/boot/");
	SCOPED_MEMORY char *package = is_system || starts_with(real, "/opt/")
					      ? debian_package(binary->root ?: "", real)
					      : NULL;

	if (package)
		return debian_advice(package);
	if (is_system && !access("/usr/bin/dnf", X_OK))
		return format_string("run 'dnf debuginfo-install $(rpm -qf %s)'" OR_SERVER, real);
	return is_system ? copy_string("install its debug package" OR_SERVER) : NULL;
}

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
	SCOPED_MEMORY char *package = package_advice(binary);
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
		return copy_string(
			"rustc has left it out or stripped it, as in Cargo's release profile; set debug = true and strip = false there, or give rustc -C debuginfo=2");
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

char *binary_debug_advice(struct binary *binary)
{
	if (!has_own_dwarf(binary))
		return advice_without_dwarf(binary);
	if (binary_split_problem(binary))
		return copy_string(binary_split_problem(binary));
	return advice_on_units(binary) ?: copy_string("");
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
		return copy_string(
			"rustc has left it out, as in Cargo's release profile; set debug = true there, or give rustc -C debuginfo=2");
	if (symbol && (!symbol->size || symbol->type == STT_NOTYPE))
		return copy_string("that code is written in assembly");
	return copy_string(
		"other code has some, so this is assembly, or comes from a file that was compiled without it or stripped");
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
