#include "symbol/elf/library.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/process_maps.h"
#include "base/scoped.h"
#include "symbol/elf/binary_state.h"

#define SYSTEM_FOLDERS "/usr%1$s:%1$s:/usr/lib64:/lib64:/usr/lib:/lib:/usr/local/lib"

/* The layout of /etc/ld.so.cache. */
#define CACHE_MAGIC "glibc-ld.so.cache1.1"

struct cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t count;
	uint32_t unused[6];
};

struct cache_entry {
	uint32_t flags;
	uint32_t name;
	uint32_t path;
	uint32_t unused[3];
};

enum fit {
	FIT_NONE,
	FIT_VERSIONED, /* libpython for libpython3.11.so */
	FIT_SHORT,     /* libc for libc.so.6 */
	FIT_EXACT
};

struct lookup {
	const char *name;
	const char *root;
	char *needed;	/* the full name by which the program asks for it */
	char *run_path; /* the program's */
	char *origin;	/* the program's folder */
	int class;	/* ELFCLASS*, or 0 for any */
	char *best;
	enum fit fit;
};

static enum fit fit_of(const char *name, const char *file)
{
	size_t size = strlen(name);

	if (strncmp(file, name, size) != 0)
		return FIT_NONE;

	const char *rest = file + size, *suffix = strstr(rest, ".so");

	if (!*rest)
		return FIT_EXACT;
	if (!fnmatch("*.@(dwp|dwo|debug|dbg)", rest, FNM_EXTMATCH))
		return FIT_NONE;
	if (suffix == rest || (strstr(name, ".so") && *rest == '.'))
		return FIT_SHORT;
	return suffix && rest + strspn(rest, "-.0123456789") > suffix ? FIT_VERSIONED : FIT_NONE;
}

static bool is_elf(const struct lookup *lookup, const char *path)
{
	unsigned char start[EI_NIDENT];
	int fd = open_in_root(lookup->root, path, 0);

	if (fd < 0)
		return false;

	bool complete = read(fd, start, sizeof(start)) == sizeof(start);

	close(fd);
	return complete && !memcmp(start, ELFMAG, SELFMAG) &&
	       (!lookup->class || start[EI_CLASS] == lookup->class);
}

static void consider(struct lookup *lookup, const char *path)
{
	enum fit fit = fit_of(lookup->needed ?: lookup->name, basename(path));

	if (fit <= lookup->fit || !is_elf(lookup, path))
		return;
	free(lookup->best);
	lookup->best = copy_string(path);
	lookup->fit = fit;
}

static void search_process(struct lookup *lookup, pid_t pid)
{
	struct process_maps maps;

	process_maps_open(&maps, pid);
	for (struct process_map map; process_maps_next(&maps, &map);) {
		if (*map.name == '/' && !map.is_deleted)
			consider(lookup, map.name);
	}
	process_maps_close(&maps);
}

static void search_folder(struct lookup *lookup, const char *folder)
{
	char *outside = format_string("%s%s", lookup->root ?: "", folder);
	DIR *listing = opendir(outside);

	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		if (!fit_of(lookup->needed ?: lookup->name, entry->d_name))
			continue;

		char *path = format_string("%s/%s", folder, entry->d_name);

		consider(lookup, path);
		free(path);
	}
	if (listing)
		closedir(listing);
	free(outside);
}

static char *expand_origin(const struct lookup *lookup, const char *folder, int size)
{
	int skip = !strncmp(folder, "$ORIGIN", 7) ? 7 : !strncmp(folder, "${ORIGIN}", 9) ? 9 : 0;

	return format_string("%s%.*s", skip && lookup->origin ? lookup->origin : "", size - skip,
			     folder + skip);
}

static void search_folders(struct lookup *lookup, const char *list)
{
	for (const char *end; list && *list && lookup->fit < FIT_SHORT; list = end + !!*end) {
		end = strchrnul(list, ':');

		char *folder = expand_origin(lookup, list, (int)(end - list));

		search_folder(lookup, folder);
		free(folder);
	}
}

static void search_cache(struct lookup *lookup)
{
	int fd = lookup->fit < FIT_SHORT ? open_in_root(lookup->root, "/etc/ld.so.cache", 0) : -1;

	if (fd < 0)
		return;

	size_t size = lseek(fd, 0, SEEK_END);
	char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	close(fd);
	if (bytes == MAP_FAILED)
		return;

	const struct cache_header *header = (const void *)bytes;
	const struct cache_entry *entries = (const void *)(header + 1);
	bool valid = size >= sizeof(*header) &&
		     !memcmp(bytes, CACHE_MAGIC, sizeof(header->magic)) &&
		     header->count <= (size - sizeof(*header)) / sizeof(*entries);

	for (uint32_t i = 0; valid && i < header->count; i++) {
		uint32_t path = entries[i].path;

		if (path < size && memchr(bytes + path, 0, size - path))
			consider(lookup, bytes + path);
	}
	munmap(bytes, size);
}

const char *library_needed(Elf *elf, const char *name)
{
	const char *needed;

	for (int i = 0; (needed = next_dynamic_string(elf, DT_NEEDED, &i));) {
		if (fit_of(name, needed))
			break;
	}
	return needed;
}

static void read_dynamic_section(struct lookup *lookup, Elf *elf)
{
	const char *run_path = next_dynamic_string(elf, DT_RUNPATH, &(int){ 0 })
				       ?: next_dynamic_string(elf, DT_RPATH, &(int){ 0 });
	const char *needed = library_needed(elf, lookup->name);

	lookup->needed = needed ? copy_string(needed) : NULL;
	lookup->run_path = run_path ? copy_string(run_path) : NULL;
}

static void read_program(struct lookup *lookup, const char *program)
{
	struct elf_file file;
	char *path = library_find(program, &(struct library_search){ lookup->root },
				  &(struct error){ 0 });

	if (path && elf_file_open(&file, open_in_root(lookup->root, path, 0), path)) {
		lookup->class = gelf_getclass(file.elf);
		lookup->origin = format_string("%.*s", (int)(basename(path) - path), path);
		read_dynamic_section(lookup, file.elf);
		elf_file_close(&file);
	}
	free(path);
}

static void search_libraries(struct lookup *lookup, const char *program)
{
	char *system_folders = format_string(SYSTEM_FOLDERS, arch_native()->library_folder);

	lookup->class = ELFCLASS64;
	if (program)
		read_program(lookup, program);
	search_folders(lookup, getenv("LD_LIBRARY_PATH"));
	search_folders(lookup, lookup->run_path);
	search_cache(lookup);
	search_folders(lookup, system_folders);
	free(system_folders);
	search_folders(lookup, lookup->origin);
	search_folders(lookup, lookup->root ? NULL : ".");
}

/* A script counts too, so that the error about it can say what it is. */
static char *search_programs(const char *name, const char *root)
{
	char *list = format_string("%s%s", root ? "" : ".:", getenv("PATH") ?: "/usr/bin:/bin");
	char *found = NULL, *script = NULL;

	for (char *rest = list, *folder; !found && (folder = strsep(&rest, ":"));) {
		char *path = format_string("%s/%s", folder, name);

		if (is_elf(&(struct lookup){ .root = root }, path))
			found = path;
		else if (!root && !script && strcmp(folder, ".") != 0 && !access(path, X_OK))
			script = path;
		else
			free(path);
	}
	free(list);
	if (found)
		free(script);
	return found ?: script;
}

static char *find_by_name(const char *name, const struct library_search *search)
{
	struct lookup lookup = { name, search->root };

	if (search->pid)
		search_process(&lookup, search->pid);
	if (!lookup.best && search->program && strchr(search->program, '/'))
		consider(&lookup, search->program);
	if (!lookup.best)
		lookup.best = search_programs(name, search->root);
	if (!lookup.best)
		search_libraries(&lookup, search->program);
	free(lookup.needed);
	free(lookup.run_path);
	free(lookup.origin);
	return lookup.best;
}

static char *find_by_short_name(const char *name, const struct library_search *search)
{
	char *with_prefix = format_string("lib%s", name);
	char *path = find_by_name(name, search) ?: find_by_name(with_prefix, search);

	free(with_prefix);
	return path;
}

char *library_find(const char *name, const struct library_search *search, struct error *error)
{
	search = search ?: &(const struct library_search){ 0 };

	char *path = strchr(name, '/') ? copy_string(name) : find_by_short_name(name, search);

	if (!path) {
		error_set(error, "no program or library is called '%s'; give its path", name);
		return NULL;
	}
	/* realpath() would take a container's root for spoor's. */
	if ((search->root && *path == '/') || process_root_length(path) || is_process_program(path))
		return path;

	size_t length = archive_path_length(NULL, path) ?: strlen(path);
	SCOPED_MEMORY char *file = format_string("%.*s", (int)length, path);
	SCOPED_MEMORY char *real = realpath(file, NULL);
	char *whole = real ? format_string("%s%s", real, path + length) : NULL;

	if (!real)
		error_set(error, "cannot find %s: %s", path, strerror(errno));
	free(path);
	return whole;
}

bool library_is_called(const char *path, const char *name)
{
	const char *file = basename(path);

	return fit_of(name, file) || (!strncmp(file, "lib", 3) && fit_of(name, file + 3));
}
