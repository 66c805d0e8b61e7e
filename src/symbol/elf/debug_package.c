#include "symbol/elf/debug_package.h"

#include <glob.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "symbol/elf/binary_state.h"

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

char *debug_package_advice(const struct binary *binary)
{
	SCOPED_MEMORY char *path = binary->root ? NULL : realpath(binary_path(binary), NULL);
	const char *real = path ?: binary_path(binary);
	bool is_system = (starts_with(real, "/usr/") && !starts_with(real, "/usr/local/") &&
			  !starts_with(real, "/usr/src/")) ||
			 starts_with(real, "/lib") || starts_with(real, "/bin/") ||
			 starts_with(real, "/sbin/") || starts_with(real, "/boot/");
	SCOPED_MEMORY char *package = is_system || starts_with(real, "/opt/")
					      ? debian_package(binary->root ?: "", real)
					      : NULL;

	if (package)
		return debian_advice(package);
	if (is_system && !access("/usr/bin/dnf", X_OK))
		return format_string("run 'dnf debuginfo-install $(rpm -qf %s)'" OR_SERVER, real);
	return is_system ? copy_string("install its debug package" OR_SERVER) : NULL;
}
