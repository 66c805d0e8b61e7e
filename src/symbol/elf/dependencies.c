#include "symbol/elf/dependencies.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/elf/binary.h"
#include "symbol/elf/library.h"

#define WELL_KNOWN_LIBRARIES            \
	"{/usr%s,/usr/lib64,/usr/lib}/" \
	"{ld-linux-*,libc,libm,libgcc_s,libstdc++,libpython3.*,libperl,libruby*,libglib-2.0,libgobject-2.0}.so.*"
#define WELL_KNOWN_PROGRAMS                                                  \
	"/usr/{bin/{python3,perl,php,node,postgres},sbin/{mariadbd,mysqld}," \
	"lib/postgresql/*/bin/postgres,lib/jvm/*/lib/server/libjvm.so}"

static void add_path(struct path_list *list, const char *path)
{
	char *real = realpath(path, NULL);

	for (size_t i = 0; real && i < list->count; i++) {
		if (!strcmp(list->paths[i], real)) {
			free(real);
			return;
		}
	}
	if (real)
		APPEND(list->paths, list->count, real);
}

static bool add_script_interpreter(struct path_list *list, const char *program)
{
	FILE *file = fopen(program, "re");
	char path[256];
	bool is_script = file && fscanf(file, "#! %255s", path) == 1;

	if (file)
		fclose(file);
	if (is_script)
		add_path(list, path);
	return is_script;
}

static void add_loader(struct path_list *list, const struct binary *binary)
{
	GElf_Phdr segment;
	size_t size;

	if (!segment_of_type(binary, PT_INTERP, &segment))
		return;

	const char *path = (const char *)binary_bytes(binary, segment.p_vaddr, &size);

	if (path && memchr(path, '\0', size))
		add_path(list, path);
}

static void add_libraries(struct path_list *list, const struct binary *binary)
{
	struct library_search search = { .program = binary_path(binary) };
	struct error ignored;
	const char *name;

	for (int i = 0; (name = next_dynamic_string(binary_elf(binary), DT_NEEDED, &i));) {
		char *path = library_find(name, &search, &ignored);

		if (path)
			add_path(list, path);
		free(path);
	}
}

struct path_list program_files(const char *program)
{
	struct path_list list = { 0 };
	struct error ignored;

	if (!add_script_interpreter(&list, program))
		add_path(&list, program);
	for (size_t i = 0; i < list.count; i++) {
		struct binary *binary = binary_open(list.paths[i], NULL, &ignored);

		if (!binary)
			continue;
		if (!i)
			add_loader(&list, binary);
		add_libraries(&list, binary);
		binary_close(binary);
	}
	return list;
}

struct path_list well_known_files(void)
{
	struct path_list list = { 0 };
	char *pattern = format_string("{" WELL_KNOWN_LIBRARIES "," WELL_KNOWN_PROGRAMS "}",
				      arch_native()->library_folder);
	glob_t found = { 0 };

	glob(pattern, GLOB_BRACE, NULL, &found);
	free(pattern);
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_path(&list, found.gl_pathv[i]);
	globfree(&found);
	return list;
}

void path_list_free(struct path_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->paths[i]);
	free(list->paths);
}
