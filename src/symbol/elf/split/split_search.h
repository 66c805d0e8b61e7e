/* Finds the .dwp package or the .dwo file that has a skeleton's unit. */
#pragma once

#include "symbol/elf/binary_state.h"
#include "symbol/elf/split/split_file.h"

struct split_file {
	struct elf_file file;
	const char *path;
	const char *problem; /* what follows its path in a message, or NULL */
	struct split_list units;
	struct split_list types;
	bool listed_types;
};

struct found_unit {
	const struct split_parts *parts;
	const struct split_file *file;
};

/* All but the binary starts as zeros. */
struct split_search {
	struct binary *binary;
	struct split_file **files;
	size_t file_count;
	const struct split_file *package; /* the first that is named after the binary */
	bool sought_package;
	bool searched_folders;
	struct hash_map units; /* a found_unit for each id */
	struct hash_map types; /* likewise */
};

/* Returns NULL and sets `*problem`, which names a file, if the unit is nowhere. */
const struct found_unit *split_search_unit(struct split_search *search, Dwarf_Die *skeleton,
					   const char **problem);

/* Completes `types`, for the files that have been opened. */
void split_search_types(struct split_search *search);

void split_search_free(struct split_search *search);
