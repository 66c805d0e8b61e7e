/* Finds a binary's debug information, wherever it was put. */
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "symbol/elf/binary_state.h"
#include "symbol/elf/debug_server.h"
#include "symbol/elf/split/split_units.h"
#include "symbol/go/debug_info.h"

#define NOTE_PROBLEM(binary, ...) \
	((binary)->debug_problem = arena_format(&(binary)->arena, __VA_ARGS__))

/* A file is the right one if it has the build id; for lack of one, the checksum. */
struct wanted {
	struct binary *binary;
	struct elf_file *file;
	const uint8_t *id;
	size_t id_size;
	const GElf_Word *checksum;
};

static bool is_wanted(const struct wanted *wanted, Elf *elf)
{
	size_t size = 0;
	const void *id, *bytes = elf_rawfile(elf, &size);

	if (wanted->id_size)
		return dwelf_elf_gnu_build_id(elf, &id) == (ssize_t)wanted->id_size &&
		       !memcmp(id, wanted->id, wanted->id_size);
	return !wanted->checksum || libdeflate_crc32(0, bytes, size) == *wanted->checksum;
}

static bool try_in(const struct wanted *wanted, const char *root, const char *path)
{
	int fd = open_in_root(root, path, 0);

	if (fd < 0 && errno == EACCES)
		NOTE_PROBLEM(wanted->binary, "%s cannot be opened (%s); use sudo", path,
			     strerror(errno));
	if (fd < 0)
		return false;
	if (!elf_file_open(wanted->file, fd, path) || !elf_nextscn(wanted->file->elf, NULL)) {
		NOTE_PROBLEM(wanted->binary, "%s is damaged; make or install it again", path);
		elf_file_close(wanted->file);
		return false;
	}
	if (is_wanted(wanted, wanted->file->elf))
		return true;
	NOTE_PROBLEM(wanted->binary,
		     "%s is from another build; use the one that was made with the binary", path);
	elf_file_close(wanted->file);
	return false;
}

/* Frees the path. */
static bool try_path(const struct wanted *wanted, char *path)
{
	const char *root = wanted->binary->root;
	bool found = path && ((root && try_in(wanted, root, path)) || try_in(wanted, NULL, path));

	free(path);
	return found;
}

static bool try_build_id(const struct wanted *wanted)
{
	struct buffer path = { 0 };

	if (!wanted->id_size)
		return false;
	buffer_add_text(&path, DEBUG_FOLDER "/.build-id/");
	for (size_t i = 0; i < wanted->id_size; i++)
		buffer_printf(&path, i ? "%02x" : "%02x/", wanted->id[i]);
	buffer_add(&path, ".debug", sizeof(".debug"));
	return try_path(wanted, path.bytes);
}

static bool try_server(const struct wanted *wanted)
{
	return try_path(wanted, debug_server_fetch(wanted->id, wanted->id_size, NULL));
}

static bool try_link(const struct wanted *wanted, const char *link)
{
	const char *own = binary_path(wanted->binary);
	char *folder = folder_of(wanted->binary->root, own);
	bool found = (strcmp(link, basename(own)) != 0 &&
		      try_path(wanted, format_string("%s/%s", folder, link))) ||
		     try_path(wanted, format_string("%s/.debug/%s", folder, link)) ||
		     try_path(wanted, format_string(DEBUG_FOLDER "%s/%s", folder, link));

	free(folder);
	return found;
}

static bool has_dwarf(Elf *elf)
{
	return section_named(elf, ".debug_info") || section_named(elf, ".zdebug_info");
}

Elf *binary_debug_elf(struct binary *binary)
{
	if (binary->sought_debug_file || binary->module)
		return binary->debug_file.elf;
	binary->sought_debug_file = true;
	if (has_dwarf(binary->file.elf))
		return NULL;

	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(binary->file.elf, &checksum);
	struct wanted wanted = { binary, &binary->debug_file, .checksum = &checksum };

	wanted.id_size = binary_build_id(binary, &wanted.id);
	if (try_build_id(&wanted) || (link && try_link(&wanted, link)) || try_server(&wanted))
		binary->debug_problem = NULL;
	return binary->debug_file.elf;
}

static bool may_unpack(struct binary *binary, const struct elf_file *file)
{
	if (!elf_is_bomb(file->elf))
		return true;
	NOTE_PROBLEM(
		binary,
		"that in %s is refused, as it unpacks to more than 50 times the file's size; unpack it with 'objcopy --decompress-debug-sections'",
		file->path);
	return false;
}

static Dwarf *open_dwarf(struct binary *binary, struct elf_file *file)
{
	if (!may_unpack(binary, file))
		return NULL;
	elf_file_inflate(file);

	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

	if (!dwarf)
		NOTE_PROBLEM(binary, "that in %s cannot be read (%s); build or install it again",
			     file->path, dwarf_errmsg(-1));
	return dwarf;
}

/* dwz moves what several binaries share into a file of its own. */
static bool attach_shared_file(struct binary *binary, const char *path)
{
	struct wanted wanted = { binary, &binary->shared_file };
	const char *name;
	ssize_t size =
		dwelf_dwarf_gnu_debugaltlink(binary->dwarf, &name, (const void **)&wanted.id);

	/* libdw 0.188 follows references into such a file to the wrong entries. */
	if (section_named(dwarf_getelf(binary->dwarf), ".debug_sup")) {
		NOTE_PROBLEM(
			binary,
			"what 'dwz --dwarf-5' writes cannot be read; run dwz without that option");
		return false;
	}
	if (size <= 0)
		return true;
	wanted.id_size = size;

	char *folder = folder_of(binary->root, path);

	if ((*name == '/' && try_path(&wanted, copy_string(name))) ||
	    try_path(&wanted, format_string("%s/%s", folder, name)) ||
	    try_path(&wanted, format_string("%s/%s", folder, basename(name))) ||
	    try_build_id(&wanted) || try_server(&wanted))
		binary->shared_dwarf = open_dwarf(binary, &binary->shared_file);
	else
		NOTE_PROBLEM(binary, "its shared debug file %s is missing; put it there", name);
	free(folder);
	if (binary->shared_dwarf)
		dwarf_setalt(binary->dwarf, binary->shared_dwarf);
	return binary->shared_dwarf;
}

Dwarf *binary_dwarf(struct binary *binary)
{
	Dwarf_Addr bias;

	if (binary->sought_dwarf)
		return binary->dwarf;
	binary->sought_dwarf = true;
	if (binary->module)
		return binary->dwarf = may_unpack(binary, &binary->file)
					       ? dwfl_module_getdwarf(binary->module, &bias)
					       : NULL;

	struct elf_file *file = binary_debug_elf(binary) ? &binary->debug_file : &binary->file;

	binary->dwarf = has_dwarf(file->elf) ? open_dwarf(binary, file) : NULL;
	if (go_debug_file_make(&binary->go_file, binary, binary->dwarf)) {
		dwarf_end(binary->dwarf);
		return binary->dwarf = dwarf_begin_elf(binary->go_file.elf, DWARF_C_READ, NULL);
	}
	if (binary->dwarf && !attach_shared_file(binary, file->path)) {
		dwarf_end(binary->dwarf);
		binary->dwarf = NULL;
	}
	if (binary->dwarf)
		binary->split_units = split_units_new(binary);
	return binary->dwarf;
}
