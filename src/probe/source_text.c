#include "probe/source_text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "symbol/elf/debug_server.h"
#include "symbol/places/go_source.h"

/* Takes over the path. */
static bool try_file(struct source_text *text, char *path)
{
	struct stat status;
	FILE *file =
		path && !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
	char *line = NULL;
	size_t capacity = 0;

	if (!file) {
		free(path);
		return false;
	}
	*text = (struct source_text){ path };
	while (getline(&line, &capacity, file) > 0)
		APPEND(text->lines, text->count,
		       format_string("%.*s", (int)strcspn(line, "\r\n"), line));
	free(line);
	fclose(file);
	return true;
}

/* The tree may have moved, so the path loses one leading folder after another. */
static bool try_below(struct source_text *text, const char *folder, const char *path)
{
	for (const char *rest = path; rest; rest = strchr(rest + 1, '/')) {
		if (try_file(text, format_string("%s/%s", folder, rest + (*rest == '/'))))
			return true;
	}
	return false;
}

bool source_text_read(struct source_text *text, struct binary *binary,
		      const struct source_lines *lines, const char *folder, struct error *error)
{
	const char *path = lines_file(lines), *own = binary_path(binary);
	char *beside = format_string("%.*s.", (int)(basename(own) - own), own);
	const uint8_t *id = NULL;
	size_t id_size = binary_build_id(binary, &id);
	bool found = (folder && try_below(text, folder, path)) ||
		     try_file(text, copy_string(path)) ||

		     try_file(text, debug_server_fetch(id, id_size, path)) ||
		     (!folder && try_below(text, beside, path));

	free(beside);
	if (found)
		return true;
	if (folder)
		return FAIL(error, "the source file %s is not in %s, nor where it was compiled",
			    path, folder);
	return FAIL(error, "cannot find the source file %s; give its tree with -s FOLDER", path);
}

void source_text_free(struct source_text *text)
{
	for (size_t i = 0; i < text->count; i++)
		free(text->lines[i]);
	free(text->lines);
	free(text->path);
}

static bool opens_go_function(const char *line, bool is_closure)
{
	return is_closure ? strstr(line, "func(") != NULL : starts_with(line, "func ");
}

bool source_find_go_start(int *start, struct binary *binary, struct source_lines *lines,
			  const struct function *function, const char *folder, struct error *error)
{
	bool is_closure = go_closure_depth(instance_entry(function->instances));
	struct source_text text = { 0 };
	size_t count;
	SCOPED_MEMORY int *numbers = lines_with_code(lines, &count);

	source_text_read(&text, binary, lines, folder, error);
	*start = count && text.lines && (size_t)*numbers <= text.count ? *numbers : 0;
	while (*start && !opens_go_function(text.lines[*start - 1], is_closure))
		--*start;
	source_text_free(&text);
	return *start ||
	       FAIL(error,
		    "the binary does not say on which line '%s' begins, as Go before 1.20 does not; write %s:LINE, or give the source tree with -s FOLDER",
		    function->name, basename(lines_file(lines)));
}

static char *without_spaces(const char *text)
{
	char *copy = allocate(strlen(text) + 1, 1), *out = copy;

	for (; *text; text++) {
		if (!isspace((unsigned char)*text))
			*out++ = *text;
	}
	return copy;
}

bool line_matches(const char *line, const char *pattern)
{
	char *text = without_spaces(line), *glob = without_spaces(pattern);
	size_t size = strlen(text);
	bool matches = !fnmatch(glob, text, 0) || !strcmp(glob, text);

	if (!matches && size && text[size - 1] == ';') {
		text[size - 1] = '\0';
		matches = !fnmatch(glob, text, 0) || !strcmp(glob, text);
	}
	free(text);
	free(glob);
	return matches;
}
