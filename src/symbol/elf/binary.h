/*
 * An opened ELF file. Symbols and debug information are read on first use. Addresses are the
 * file's own, before any load bias. What is returned lives as long as the binary, unless it says
 * otherwise. One thread at a time may use a binary.
 */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdint.h>

#include "arch/arch.h"
#include "base/error.h"

struct binary;

/* Of the /proc/PID/root that a path starts with, which then counts as its `root`; or 0. */
size_t process_root_length(const char *path);

/* Whether it is /proc/PID/exe. */
bool is_process_program(const char *path);

/* As in "app.zip!/lib/libx.so"; see members.h. */
#define MEMBER_SEPARATOR "!/"

/* Of the part of a path before that, if it names a file and the whole does not; or 0. */
size_t archive_path_length(const char *root, const char *path);

/* Opens a regular file for reading, with symbolic links kept within the root. */
int open_in_root(const char *root, const char *path, int flags);

/* `root` is NULL, or a folder such as /proc/PID/root in which the path and debug files are. */
struct binary *binary_open(const char *path, const char *root, struct error *error);

/* Takes over the descriptor. The path only leads to debug files. */
struct binary *binary_open_descriptor(int fd, const char *path, const char *root,
				      struct error *error);

/* For the vDSO. The bytes are copied. */
struct binary *binary_open_memory(const char *name, const void *bytes, size_t size,
				  struct error *error);
void binary_close(struct binary *binary);

/* Another path to it, such as a symbolic link, beside which its .dwp may be. */
void binary_set_alias(struct binary *binary, const char *path);

const char *binary_path(const struct binary *binary); /* without the root */
int binary_descriptor(const struct binary *binary);   /* or -1 */
Elf *binary_elf(const struct binary *binary);
const GElf_Ehdr *binary_header(const struct binary *binary);

/* The path of the file that the descriptor is of, and where in that the binary starts. */
const char *binary_file_path(const struct binary *binary);
uint64_t binary_start(const struct binary *binary);

/* One of an unknown processor is read as x86-64's, but its code is not decoded or unwound. */
const struct arch *binary_arch(const struct binary *binary);
bool binary_has_known_arch(const struct binary *binary);

/* Returns its size, which is 0 if there is none. */
size_t binary_build_id(const struct binary *binary, const uint8_t **id);

/* NULL if there is no such section. */
Elf_Scn *section_named(Elf *elf, const char *name);
Elf_Data *section_bytes(Elf *elf, const char *name); /* also if its bytes are in another file */

/* Such as ".debug_loc", also if it is called .debug_loc.dwo or .zdebug_loc there. */
Elf_Data *dwarf_section(Dwarf *dwarf, const char *name);

/* Zeroed if there is no such section. */
GElf_Shdr section_header(Elf *elf, const char *name);

/* Steps through the strings that .dynamic has with a tag, such as DT_NEEDED, from 0. */
const char *next_dynamic_string(Elf *elf, int64_t tag, int *position);

/* For a member, the offset is in its archive. */
bool binary_offset_of(const struct binary *binary, uint64_t address, uint64_t *file_offset);
bool binary_address_of(const struct binary *binary, uint64_t file_offset, uint64_t *address);

/* The file's bytes from an address to the end of its segment, or NULL. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *size);

bool binary_read(const struct binary *binary, uint64_t address, void *into, size_t size);

/* The first program header of a type. */
bool segment_of_type(const struct binary *binary, uint32_t type, GElf_Phdr *segment);

/* As opposed to a library. */
bool binary_is_program(const struct binary *binary);

/* False for the addresses that debug information gives to functions that the linker dropped. */
bool binary_has_code_at(const struct binary *binary, uint64_t address);

/* The separate debug file, or NULL. */
Elf *binary_debug_elf(struct binary *binary);

/* From the file itself or its debug file, with dwz's shared file attached; or NULL. */
Dwarf *binary_dwarf(struct binary *binary);

/*
 * Why debug information is lacking, and how to get it, as "install libc6-dbg"; or "" if no lack is
 * known. The caller frees it.
 */
char *binary_debug_advice(struct binary *binary);

/* Likewise, for a source file that no line is known to come from. */
char *binary_debug_advice_on(struct binary *binary, const char *source);

/* Likewise, for the code at an address, whose lines or variables are unknown. */
char *binary_debug_advice_at(struct binary *binary, uint64_t address);

/* From .symtab, .dynsym, the debug file and MiniDebugInfo. Only what is defined here. */
struct symbol {
	const char *name; /* mangled, without a version */
	uint64_t address;
	uint64_t size;
	uint8_t type;	     /* STT_FUNC, STT_GNU_IFUNC, STT_OBJECT, STT_TLS or STT_NOTYPE */
	uint8_t binding;     /* STB_* */
	bool exported;	     /* it is in .dynsym */
	bool old_version;    /* name@VERSION, not name@@VERSION */
	const char *version; /* or NULL */
	const struct symbol *namesake;
};

static inline bool symbol_is_function(const struct symbol *symbol)
{
	return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
}

/* In no order. One that is in two tables is here twice. */
const struct symbol *binary_symbols(struct binary *binary, size_t *count);

const struct symbol *binary_first_named(struct binary *binary, const char *name);

#define FOR_EACH_SYMBOL_NAMED(each, binary, name)                                  \
	for (const struct symbol *(each) = binary_first_named(binary, name); each; \
	     (each) = (each)->namesake)

/* Prefers the default version, and a global symbol to a local one. NULL if there is none. */
const struct symbol *binary_symbol_named(struct binary *binary, const char *name);

/* Whether that name has a version beside its default one. */
bool binary_has_old_version(struct binary *binary, const char *name);

/* The code symbol that covers an address, by the best known of its names; or NULL. */
const struct symbol *binary_symbol_at(struct binary *binary, uint64_t address);

/* From the first lookup by address on, a function with several names has the one that perf shows.
 */
void binary_prefer_perf_aliases(struct binary *binary);

/* Code without a size, as in assembly, is taken to reach to the next symbol. */
uint64_t binary_symbol_size(struct binary *binary, const struct symbol *symbol);

/* "@@" before a default version, and "@" before an old one. */
static inline const char *version_sign(const struct symbol *symbol)
{
	return symbol->old_version ? "@" : "@@";
}

/* Orders the names of one address, with the one that people know first. */
int symbol_compare_aliases(const struct symbol *a, const struct symbol *b);
