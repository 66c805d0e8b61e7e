/* The inside of a binary, for the files that fill it in. */
#pragma once

#include <elfutils/libdwfl.h>

#include "base/arena.h"
#include "base/hash_map.h"
#include "symbol/elf/binary.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct elf_file {
	Elf *elf; /* NULL if there is no such file */
	int fd;
	char *path;
	void *image; /* if it is in memory only */
	void *unpacked;
	size_t unpacked_size;

	/* Where libelf cannot read the file as it is. */
	void *mapping;
	size_t mapping_size;
	uint64_t start; /* in an archive */
	bool lacks_sections;
	bool is_cut_short;
};

struct segment {
	uint64_t address;
	uint64_t offset;
	uint64_t size;
	bool is_code;
};

struct entry_range {
	uint64_t start;
	uint64_t end;
	Dwarf_Die entry;
};

struct range_table {
	struct entry_range *ranges; /* by start */
	size_t count;
};

struct binary {
	struct arena arena;
	struct elf_file file;
	char *root;
	const char *archive; /* its path, or NULL */
	const char *alias;   /* or NULL */
	GElf_Ehdr header;
	const struct arch *arch;
	struct segment *segments;
	size_t segment_count;
	Dwfl *relocator; /* lays out a kernel module, and owns its Elf and Dwarf */
	Dwfl_Module *module;

	bool sought_debug_file;
	bool sought_dwarf;
	bool sought_exception_frames;
	bool sought_debug_frames;
	Dwarf_CFI *exception_frames;
	Dwarf_CFI *debug_frames;
	struct hash_map code_indexes; /* these two are for code without unwind tables */
	struct hash_map callees;
	struct elf_file debug_file;
	struct elf_file shared_file; /* dwz's */
	Dwarf *dwarf;
	Dwarf *shared_dwarf;
	struct split_units *split_units;
	char *debug_problem; /* why what was found is of no use, and the remedy */

	bool read_symbols;
	bool prefers_perf_aliases;
	struct elf_file mini_file;
	struct symbol *symbols;
	size_t symbol_count;
	struct hash_map first_named;
	const struct symbol **code_symbols; /* by address */
	size_t code_symbol_count;

	bool sought_go_table;
	struct go_table *go_table; /* in the arena */
	struct elf_file go_file;   /* the DWARF that is made from it */

	bool read_unit_ranges;
	struct range_table unit_ranges;
	struct hash_map function_ranges; /* a range_table for each unit that was asked about */
};

/* Behind any symbolic links; for a member, that of its archive. The caller frees it. */
char *folder_of(const char *root, const char *path);

/* Takes over the descriptor, also when it fails. */
bool elf_file_open(struct elf_file *file, int fd, const char *path);

/* Likewise, for one within a larger file. If it has no section headers, some are made up. */
bool elf_file_open_part(struct elf_file *file, int fd, const char *path, uint64_t start,
			uint64_t size);

/* Makes up section headers for a file that elf_file_open() found to have none. */
void elf_file_add_sections(struct elf_file *file);
void elf_file_close(struct elf_file *file);

/* From now on, libelf and libdw find these bytes in it. They are not copied. */
void section_replace(Elf_Scn *section, const void *bytes, size_t size);

/* Replaces the compressed sections by their contents. Call it once. */
void elf_file_inflate(struct elf_file *file);

/* Whether its compressed sections claim far more than real ones do. */
bool elf_is_bomb(Elf *elf);
