/* Names the package that has a binary's debug information. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "symbol/elf/binary_state.h"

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

static char *remedy(const struct binary *binary)
{
	char *path = binary->root ? NULL : realpath(binary_path(binary), NULL);
	const char *real = path ?: binary_path(binary);
	bool installed = !strncmp(real, "/usr/", 5) || !strncmp(real, "/lib", 4) ||
			 !strncmp(real, "/bin/", 5) || !strncmp(real, "/sbin/", 6) ||
			 !strncmp(real, "/opt/", 5) || !strncmp(real, "/boot/", 6);
	char *package = installed ? debian_package(binary->root ?: "", real) : NULL, *advice;

	if (package)
		advice = debian_advice(package);
	else if (installed && !access("/usr/bin/dnf", X_OK))
		advice = format_string("run 'dnf debuginfo-install $(rpm -qf %s)'" OR_SERVER, real);
	else if (installed)
		advice = copy_string("install its debug package" OR_SERVER);
	else
		advice = copy_string("compile it with -g, and do not strip it");
	free(package);
	free(path);
	return advice;
}

char *binary_debug_advice(struct binary *binary)
{
	if (binary_dwarf(binary))
		return copy_string(
			"that code is assembly, was compiled without -g, or was merged with an identical function");

	char *advice = remedy(binary);

	if (!binary->debug_problem)
		return advice;

	char *both = format_string("%s; %s", binary->debug_problem, advice);

	free(advice);
	return both;
}
