#include "symbol/kernel/kernel_image.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/files.h"
#include "base/memory.h"
#include "symbol/elf/debug_server.h"

#define NOTE_ALIGN(size) (((size_t)(size) + 3) & ~(size_t)3)

struct build_id {
	uint8_t bytes[64];
	size_t size;
};

/* Each is a start and an end, with the kernel's release between them. */
static const char *const image_paths[][2] = {
	{ "/usr/lib/debug/boot/vmlinux-", "" },
	{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
	{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
	{ "/lib/modules/", "/build/vmlinux" },
	{ "/boot/vmlinux-", "" },
};

static const char *const module_trees[] = { "/usr/lib/debug/lib/modules/", "/lib/modules/" };

static struct build_id running_build_id(const char *module)
{
	size_t size = 0;
	char *notes = module ? read_file(&size, "/sys/module/%s/notes/.note.gnu.build-id", module)
			     : read_file(&size, "/sys/kernel/notes");
	struct build_id id = { 0 };
	Elf64_Nhdr note;

	for (size_t at = 0; notes && at + sizeof(note) <= size && !id.size;) {
		memcpy(&note, notes + at, sizeof(note));

		size_t name = at + sizeof(note), value = name + NOTE_ALIGN(note.n_namesz);

		at = value + NOTE_ALIGN(note.n_descsz);
		if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
		    !memcmp(notes + name, "GNU", 4) && note.n_descsz <= sizeof(id.bytes))
			memcpy(id.bytes, notes + value, id.size = note.n_descsz);
	}
	free(notes);
	return id;
}

bool kernel_image_is_running(const struct binary *binary, const char *module)
{
	struct build_id running = running_build_id(module);
	const uint8_t *id;
	size_t size = binary_build_id(binary, &id);

	return !size || !running.size || (size == running.size && !memcmp(id, running.bytes, size));
}

/* Frees the path. */
static struct binary *try_image(char *path, const char *module, bool must_run)
{
	struct binary *binary = path ? binary_open(path, NULL, &(struct error){ 0 }) : NULL;

	free(path);
	if (binary && (!must_run || kernel_image_is_running(binary, module)) &&
	    binary_dwarf(binary))
		return binary;
	binary_close(binary);
	return NULL;
}

/* The kernel writes '_' where a file's name may have '-'. */
static bool is_module_file(const char *file, const char *module)
{
	for (; *module; file++, module++) {
		if (*file != *module && !(*file && strchr("-_", *file) && strchr("-_", *module)))
			return false;
	}
	return !strcmp(file, ".ko") || !strcmp(file, ".ko.debug");
}

/* Frees the tree's path. */
static struct binary *search_tree(char *tree, const char *module, bool must_run)
{
	FTS *walk = fts_open((char *[]){ tree, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	struct binary *binary = NULL;

	for (FTSENT *entry; walk && !binary && (entry = fts_read(walk));) {
		if (is_module_file(entry->fts_name, module))
			binary = try_image(copy_string(entry->fts_path), module, must_run);
	}
	if (walk)
		fts_close(walk);
	free(tree);
	return binary;
}

static struct binary *find_module(const char *vmlinux, const char *module, const char *release)
{
	int folder = vmlinux ? (int)(basename(vmlinux) - vmlinux) : 0;
	struct binary *binary = NULL;

	/* A build has them below the image; an unpacked debug package, beside its folder. */
	if (vmlinux)
		binary = search_tree(format_string("%.*s../lib/modules", folder, vmlinux), module,
				     false)
				 ?: search_tree(format_string("%.*s.", folder, vmlinux), module,
						false);
	for (size_t i = 0; i < ARRAY_SIZE(module_trees) && !binary; i++)
		binary = search_tree(format_string("%s%s", module_trees[i], release), module, true);
	return binary;
}

struct binary *kernel_image_open(const char *vmlinux, const char *module, struct error *error)
{
	struct binary *binary = NULL;
	struct utsname system;

	if (module ? strchr(module, '/') || strstr(module, ".ko") : !!vmlinux)
		return binary_open(module ?: vmlinux, NULL, error);
	uname(&system);
	if (module)
		binary = find_module(vmlinux, module, system.release);
	for (size_t i = 0; i < ARRAY_SIZE(image_paths) && !binary && !module; i++)
		binary = try_image(format_string("%s%s%s", image_paths[i][0], system.release,
						 image_paths[i][1]),
				   NULL, true);

	struct build_id id = running_build_id(module);

	binary = binary ?: try_image(debug_server_fetch(id.bytes, id.size, NULL), module, true);
	if (!binary)
		error_set(
			error,
			"source lines and local variables need the debug information of %s: install linux-image-%s-dbg (Ubuntu: -dbgsym; Fedora: kernel-debuginfo), or give --vmlinux FILE; without it, a function's entry and return work, with its parameters",
			module ?: "the kernel", system.release);
	return binary;
}
