#include "symbol/elf/split/split_search.h"

#include <dirent.h>
#include <dwarf.h>
#include <fnmatch.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "symbol/elf/split/split_link.h"

static void unpack(struct elf_file *file)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_file_inflate(file);
	elf_getshdrstrndx(file->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) &&
		    starts_with(elf_strptr(file->elf, names, header.sh_name) ?: "", ".zdebug"))
			elf_compress_gnu(section, 0, 0);
	}
}

/* DWARF 4 has it in an attribute. */
static u64 id_of(const struct split_file *file, const struct split_parts *unit)
{
	struct split_reader reader = { 0 };

	if (unit->id)
		return unit->id;
	split_reader_open(&reader, gelf_getclass(file->file.elf), unit);
	split_reader_close(&reader);
	return reader.id;
}

static void add_units(struct split_search *search, struct hash_map *map,
		      const struct split_file *file, const struct split_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		u64 id = id_of(file, &list->items[i]);

		if (!hash_map_find(map, id))
			hash_map_put(map, id,
				     arena_copy(&search->binary->arena,
						&(struct found_unit){ &list->items[i], file },
						sizeof(struct found_unit)));
	}
}

static const char *read_units(struct split_search *search, struct split_file *file, int fd)
{
	if (fd < 0)
		return arena_format(&search->binary->arena, "cannot be opened (%s)",
				    strerror(errno));
	if (!elf_file_open(&file->file, fd, file->path))
		return "is damaged";

	/* It is mapped, and there may be more .dwo files than descriptors. */
	elf_cntl(file->file.elf, ELF_C_FDDONE);
	close(fd);
	file->file.fd = -1;
	if (elf_is_bomb(file->file.elf))
		return "is refused, as it unpacks to more than 50 times its size";
	unpack(&file->file);
	if (!split_file_list(file->file.elf, false, &file->units))
		return "is damaged";
	add_units(search, &search->units, file, &file->units);
	return file->units.count ? NULL : "is empty";
}

/* Frees the path. Returns NULL if there is no such file. */
static const struct split_file *add_file(struct split_search *search, char *path)
{
	SCOPED_MEMORY char *owned = path;
	struct binary *binary = search->binary;
	int fd = binary->root ? open_in_root(binary->root, path, 0) : -1;

	if (fd < 0)
		fd = open_in_root(NULL, path, 0);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return NULL;

	struct split_file *file = arena_allocate(&binary->arena, 1, sizeof(*file));

	file->path = arena_format(&binary->arena, "%s", owned);
	file->problem = read_units(search, file, fd);
	APPEND(search->files, search->file_count, file);
	return file;
}

/* The file that has the skeletons. */
static const char *debug_path(const struct binary *binary)
{
	return binary->debug_file.path ?: binary->file.path;
}

/* The package of an archive's member lies beside the archive. The caller frees it. */
static char *package_stem(const struct binary *binary)
{
	SCOPED_MEMORY char *folder = folder_of(binary->root, binary->file.path);

	return binary->archive ? format_string("%s/%s", folder, basename(binary->file.path))
			       : copy_string(binary->file.path);
}

static const struct split_file *find_package(struct split_search *search)
{
	const struct binary *binary = search->binary;
	SCOPED_MEMORY char *own = package_stem(binary);
	SCOPED_MEMORY char *folder = folder_of(binary->root, debug_path(binary));

	return add_file(search, format_string("%s.dwp", own))
		       ?: add_file(search, format_string("%s.dwp", binary->alias ?: own))
		       ?: add_file(search, format_string("%s.dwp", debug_path(binary)))
		       ?: add_file(search, format_string("%s/%s.dwp", folder, basename(own)))
		       ?: add_file(search, format_string(DEBUG_FOLDER "%s.dwp", own));
}

/* As a unit is known by a hash, a package may have any name: that of a link, or of a build. */
static void add_packages_beside(struct split_search *search, const char *path)
{
	const char *root = search->binary->root;
	SCOPED_MEMORY char *folder = folder_of(root, path);
	SCOPED_MEMORY char *outside = format_string("%s%s/", root ?: "", folder);
	DIR *listing = opendir(outside);

	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		if (!fnmatch("*.dwp", entry->d_name, 0))
			add_file(search, format_string("%s/%s", folder, entry->d_name));
	}
	if (listing)
		closedir(listing);
}

static const char *text_of(Dwarf_Die *entry, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

/* A relative path starts at `base`. The caller frees it. */
static char *joined(const char *base, const char *path)
{
	return *path == '/' ? copy_string(path) : format_string("%s/%s", base, path);
}

/* Returns the first that exists. `*expected` becomes the path at which it was written. */
static const struct split_file *add_dwo_files(struct split_search *search, Dwarf_Die *skeleton,
					      u64 id, char **expected)
{
	const char *name = text_of(skeleton, DW_AT_dwo_name)
				   ?: text_of(skeleton, DW_AT_GNU_dwo_name) ?: "";
	SCOPED_MEMORY char *folder = folder_of(search->binary->root, debug_path(search->binary));
	SCOPED_MEMORY char *build = joined(folder, text_of(skeleton, DW_AT_comp_dir) ?: ".");
	char *paths[] = { joined(build, name), joined(folder, name),
			  joined(folder, basename(name)) };
	const struct split_file *first = NULL;

	*expected = copy_string(*paths);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		const struct split_file *file = NULL;

		if (hash_map_find(&search->units, id))
			free(paths[i]);
		else
			file = add_file(search, paths[i]);
		first = first ?: file;
	}
	return first;
}

static const char *explain(struct split_search *search, const struct split_file *dwo,
			   const char *expected)
{
	const struct split_file *package = search->package;
	SCOPED_MEMORY char *stem = package_stem(search->binary);
	struct arena *arena = &search->binary->arena;

	if (package && package->problem)
		return arena_format(arena, "%s %s; make it again with llvm-dwp", package->path,
				    package->problem);
	if (package)
		return arena_format(
			arena, "%s is from another build, or was made without %s; make it again",
			package->path, basename(expected));
	if (dwo)
		return arena_format(arena, "%s %s; use the one that was built with the binary",
				    dwo->path, dwo->problem ?: "is from another build");
	return arena_format(arena, "%s is missing, and so is the package %s.dwp; put either there",
			    expected, stem);
}

const struct found_unit *split_search_unit(struct split_search *search, Dwarf_Die *skeleton,
					   const char **problem)
{
	SCOPED_MEMORY char *expected = NULL;
	uint64_t id = 0;

	dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	if (!search->sought_package)
		search->package = find_package(search);
	search->sought_package = true;
	if (hash_map_find(&search->units, id))
		return hash_map_find(&search->units, id);

	const struct split_file *dwo = add_dwo_files(search, skeleton, id, &expected);

	if (!hash_map_find(&search->units, id) && !search->searched_folders) {
		search->searched_folders = true;
		add_packages_beside(search, search->binary->file.path);
		if (search->binary->debug_file.path)
			add_packages_beside(search, search->binary->debug_file.path);
	}

	const struct found_unit *found = hash_map_find(&search->units, id);

	if (!found)
		*problem = explain(search, dwo, expected);
	return found;
}

void split_search_types(struct split_search *search)
{
	for (size_t i = 0; i < search->file_count; i++) {
		struct split_file *file = search->files[i];

		if (file->problem || file->listed_types)
			continue;
		file->listed_types = true;
		split_file_list(file->file.elf, true, &file->types);
		add_units(search, &search->types, file, &file->types);
	}
}

void split_search_free(struct split_search *search)
{
	for (size_t i = 0; i < search->file_count; i++) {
		elf_file_close(&search->files[i]->file);
		free(search->files[i]->units.items);
		free(search->files[i]->types.items);
	}
	free(search->files);
	hash_map_free(&search->units);
	hash_map_free(&search->types);
}
