/*
 * ELF files within a larger file, which a program can map if they start at a page boundary.
 * "app.zip!/lib/libx.so" is the path of one. Where no directory names it, as in a self-contained
 * executable, it is called by its offset and any soname: "app!/0x5000/libx.so".
 */
#pragma once

#include "symbol/elf/archive.h"
#include "symbol/elf/binary.h"

/* The name may leave out folders if that is unambiguous. The caller frees the member's name. */
bool member_named(struct member *found, int fd, const char *archive, const char *name,
		  struct error *error);

/*
 * Those that can be mapped. It is quick for an ordinary ELF file. If there is no directory and
 * `searches` is set, it reads whatever else the file holds.
 */
struct members members_in(int fd, bool searches);

/* The descriptor is the archive's, and is copied. */
struct binary *binary_open_member(int fd, const char *archive, const struct member *member,
				  const char *root, struct error *error);

bool starts_elf(int fd, u64 offset);

/* Whether one starts in that page or an earlier one, as far back as spoor searches. */
bool follows_elf_header(int fd, u64 offset);

/* Whether a section there has instructions. */
bool elf_has_code_at_offset(Elf *elf, u64 offset);

/* Keeps one file from being searched again and again. It starts as zeros. */
struct member_search {
	struct members directory;
	bool has_directory;
	u64 barren_start, barren_end; /* no ELF file starts in these pages */
};

/* The one that has code at an offset. The caller frees the member's name. */
bool member_at(struct member *found, struct member_search *search, int fd, u64 offset);
