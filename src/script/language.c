#include "script/language.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "script/paths.h"

const struct language languages[LANGUAGE_COUNT] = {
	{ LANGUAGE_PYTHON, "python", ".py", "__", "", "libpython3-dev" },
	{ LANGUAGE_PERL, "perl", ".pl", "::", "$", "libperl-dev" },
};

static const struct language *language_by_prefix(const char **path)
{
	size_t size = strcspn(*path, ":");

	for (const struct language *next = languages; next < languages + LANGUAGE_COUNT; next++) {
		const char *names[] = { next->name, next->extension + 1 };

		for (size_t i = 0; i < ARRAY_SIZE(names) && (*path)[size]; i++) {
			if (strlen(names[i]) == size && !strncasecmp(*path, names[i], size)) {
				*path += size + 1;
				return next;
			}
		}
	}
	return NULL;
}

static const struct language *language_by_extension(const char *path)
{
	for (const struct language *next = languages; next < languages + LANGUAGE_COUNT; next++) {
		if (!strcasecmp(strrchr(path, '.') ?: "", next->extension))
			return next;
	}
	return NULL;
}

static const struct language *language_by_first_line(int fd)
{
	char line[256] = "";

	if (pread(fd, line, sizeof(line) - 1, 0) < 0)
		return NULL;
	line[strcspn(line, "\n")] = '\0';
	for (const struct language *next = languages; next < languages + LANGUAGE_COUNT; next++) {
		if (strstr(strstr(line, "#!") ?: "", next->name))
			return next;
	}
	return NULL;
}

/* Like perf, looks for a bare name among perf's installed scripts too. */
static char *locate(const char *name, const struct language *language)
{
	const char *roots[] = { getenv("PERF_EXEC_PATH") ?: "", "/usr/lib/perf-core",
				"/usr/libexec/perf-core" };
	bool is_searched = language && !strchr(name, '/') && access(name, F_OK);

	for (size_t i = !*roots[0]; is_searched && i < ARRAY_SIZE(roots); i++) {
		char *path = format_string("%s/scripts/%s/%s", roots[i], language->name, name);

		if (!access(path, F_OK))
			return path;
		free(path);
	}
	return copy_string(name);
}

/* Perl would take it all for one line, and that often for a comment. */
static bool has_only_carriage_returns(int fd)
{
	char start[4096];
	ssize_t size = pread(fd, start, sizeof(start), 0);

	return size > 0 && memchr(start, '\r', size) && !memchr(start, '\n', size);
}

char *find_script(const char *given, const struct language **language, struct error *error)
{
	*language = language_by_prefix(&given) ?: language_by_extension(given);

	char *path = locate(given, *language);
	SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	int error_number = fd < 0 || fstat(fd, &status) ? errno
			   : S_ISDIR(status.st_mode)	? EISDIR
							: 0;

	if (!error_number && !*language)
		*language = language_by_first_line(fd);

	bool is_misread = *language == &languages[LANGUAGE_PERL] && has_only_carriage_returns(fd);

	if (!error_number && *language && !is_misread)
		return path;
	if (is_misread)
		error_set(
			error,
			"the lines of '%s' end in CR alone, which Perl does not take; save it with LF",
			path);
	else if (error_number)
		error_set(error,
			  "cannot read the script '%s': %s; 'spoor script -g python' writes one",
			  path, strerror(error_number));
	else
		error_set(error,
			  "cannot tell the language of '%s'; end its name in .py or .pl, or put "
			  "python: or perl: before it",
			  path);
	free(path);
	return NULL;
}

/* A pipe cannot be read twice, and counts as a match. */
static bool has_line(const char *path, const char *pattern)
{
	struct stat status;
	SCOPED_FILE FILE *file =
		!stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
	SCOPED_MEMORY char *line = NULL;
	size_t room = 0;
	bool found = false;
	regex_t compiled;

	if (!file)
		return true;
	if (!regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB)) {
		while (!found && getline(&line, &room, file) > 0)
			found = !regexec(&compiled, line, 0, NULL, 0);
		regfree(&compiled);
	}
	return found;
}

bool script_mentions_places(const char *path)
{
	return has_line(path, "process_event|perf_sample_src|[\"'{](symbol|symoff|dso)[\"'}]");
}

bool script_mentions_lines(const char *path)
{
	return has_line(path, "srcline|srccode");
}

bool script_has_named_handlers(const char *path)
{
	return has_line(path, "^(def|sub) +[[:alnum:]][[:alnum:]_]*(__|::)[[:alpha:]]");
}

char *perf_root_of(const char *script, const struct language *language)
{
	SCOPED_MEMORY char *path = realpath(script, NULL);
	SCOPED_MEMORY char *helpers =
		format_string("%s/Perf-Trace-Util", path ? dirname(path) : "");
	SCOPED_MEMORY char *tail = format_string("/scripts/%s/Perf-Trace-Util", language->name);
	size_t size = strlen(helpers) - strlen(tail);
	bool found = strlen(helpers) > strlen(tail) && !strcmp(helpers + size, tail) &&
		     !access(helpers, F_OK);

	return found ? format_string("%.*s", (int)size, helpers) : NULL;
}

/* The build's folder, an installation that was moved, and one that was not. */
static char *find_plugin_folder(const struct language *language)
{
	SCOPED_MEMORY char *program = realpath("/proc/self/exe", NULL);
	const char *beside = program ? dirname(program) : "/usr/bin";
	char *folders[] = { format_string("%s/src/script", beside),
			    format_string("%s/../lib/spoor", beside), copy_string(PLUGIN_FOLDER) };
	char *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		SCOPED_MEMORY char *plugin = format_string("%s/%s.so", folders[i], language->name);

		if (!found && !access(plugin, F_OK))
			found = realpath(folders[i], NULL);
		free(folders[i]);
	}
	return found;
}

const struct script_engine *load_engine(const struct language *language, char **folder,
					struct error *error)
{
	*folder = find_plugin_folder(language);
	if (!*folder) {
		error_set(error,
			  "this spoor has no %s plug-in (%s/%s.so); build it with %s installed",
			  language->name, PLUGIN_FOLDER, language->name, language->package);
		return NULL;
	}

	SCOPED_MEMORY char *path = format_string("%s/%s.so", *folder, language->name);
	/* The language's own extension modules look for the interpreter's symbols. */
	void *plugin = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
	const struct script_engine *engine = plugin ? dlsym(plugin, ENGINE_SYMBOL) : NULL;

	if (!plugin)
		error_set(error, "cannot load the %s plug-in: %s; install %s", language->name,
			  dlerror(), language->package);
	else if (!engine || engine->interface != ENGINE_INTERFACE)
		error_set(error, "'%s' belongs to another version of spoor; install spoor again",
			  path);
	return engine && engine->interface == ENGINE_INTERFACE ? engine : NULL;
}

char *identifier_of(const char *text)
{
	char *name =
		format_string("%s%s", !*text || isdigit((unsigned char)*text) ? "_" : "", text);

	for (char *next = name; *next; next++) {
		if (!isascii(*next) || !isalnum(*next))
			*next = '_';
	}
	return name;
}

char *script_event_name(const struct language *language, const struct point *point)
{
	return format_string("%s%s%s", point->system, language->separator, point->name);
}

char *handler_name(const struct language *language, const struct point *point)
{
	SCOPED_MEMORY char *group = identifier_of(point->system);
	SCOPED_MEMORY char *event = identifier_of(point->name);

	return format_string("%s%s%s", group, language->separator, event);
}
