#include "probe/lookup.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/go/table.h"
#include "symbol/places/function_name.h"

#define LISTED_VERSIONS 8

static const char *name_of(const struct binary *binary)
{
	return basename(binary_path(binary));
}

static bool fail_without_dwarf(struct binary *binary, const struct spec *spec, struct error *error)
{
	char *advice = binary_debug_advice(binary);

	text_fail(error, spec->text, spec->place.column, spec->place.length,
		  "without it, functions, offsets, %return, $arg1 and $retval work",
		  "%s has no debug information, which source files and lines need: %s",
		  name_of(binary), advice);
	free(advice);
	return false;
}

static void suggest_function(void *context, const char *name)
{
	struct suggestions *suggestions = context;
	char *plain = plain_name(name, false), *tail = plain + strlen(plain);

	/* A name is compared over as many of its scopes as were typed. */
	for (const char *scope = suggestions->typed; scope; scope = strstr(scope + 2, "::")) {
		tail -= tail - plain >= 2 && scope != suggestions->typed ? 2 : 0;
		while (tail > plain && tail[-1] != ':')
			tail--;
		if (!scope[0] || !scope[1])
			break;
	}
	suggestions_consider(suggestions, tail);
	free(plain);
}

struct overloads {
	struct name_pattern pattern;
	struct buffer list;
};

static void list_overload(void *context, const char *name)
{
	struct overloads *overloads = context;
	struct name_pattern other = name_pattern_of(name);
	char *plain = plain_name(other.plain, false), *quoted = format_string("'%s'", name);

	if (name_pattern_match(&overloads->pattern, plain) &&
	    !strstr(buffer_text(&overloads->list), quoted))
		buffer_printf(&overloads->list, "%s%s", overloads->list.size ? ", " : "there is ",
			      quoted);
	name_pattern_free(&other);
	free(quoted);
	free(plain);
}

static bool fail_with_overloads(struct binary *binary, const struct spec *spec, const char *bare,
				struct error *error)
{
	struct overloads overloads = { name_pattern_of(bare) };

	functions_visit_names(binary, true, list_overload, &overloads);

	bool found = overloads.list.size;

	if (found)
		text_fail(error, spec->text, spec->function.column, spec->function.length,
			  buffer_text(&overloads.list), "no function '%s' in %s",
			  spec->function.text, name_of(binary));
	name_pattern_free(&overloads.pattern);
	buffer_free(&overloads.list);
	return found;
}

static bool imports(struct binary *binary, const char *name)
{
	Elf_Scn *section = section_named(binary_elf(binary), ".dynsym");
	Elf_Data *table = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym entry;

	for (int i = 0; gelf_getshdr(section, &header) && gelf_getsym(table, i, &entry); i++) {
		if (entry.st_shndx == SHN_UNDEF &&
		    !strcmp(elf_strptr(binary_elf(binary), header.sh_link, entry.st_name) ?: "",
			    name))
			return true;
	}
	return false;
}

/* Why there may be no such function, as the end of a sentence. The caller frees it. */
static char *explain_absence(struct binary *binary, const char *name)
{
	const struct symbol *symbol = binary_symbol_named(binary, name);

	if (symbol && symbol_is_function(symbol))
		return copy_string(": the file lacks its code, so it is cut short or a debug file");
	if (symbol)
		return copy_string(": that is a variable, which can be an argument of a probe");
	if (imports(binary, name))
		return format_string(
			", which only calls it: probe its library, as in uprobe:libc:%s", name);

	SCOPED_MEMORY char *advice = binary_debug_advice(binary);

	if (!*advice || (binary_is_go(binary) && binary_dwarf(binary)))
		return copy_string("");
	if (section_named(binary_elf(binary), ".symtab") || binary_dwarf(binary))
		return format_string("; inlined functions need debug information: %s", advice);
	return format_string("%s: only exported functions work without debug information; %s",
			     strstr(advice, "stripped") ? "" : ", which is stripped", advice);
}

static bool fail_without_function(struct binary *binary, const struct spec *spec,
				  struct error *error)
{
	struct name_pattern pattern = name_pattern_of(spec->function.text);
	char *bare = plain_name(pattern.plain, false);

	if (!(pattern.parameters || pattern.has_templates) ||
	    !fail_with_overloads(binary, spec, bare, error)) {
		struct suggestions suggestions = { bare };
		char *why = explain_absence(binary, spec->function.text);

		functions_visit_names(binary, false, suggest_function, &suggestions);
		text_fail(error, spec->text, spec->function.column, spec->function.length,
			  suggestions_hint(&suggestions) ?: "'spoor probe -x BINARY -F' lists them",
			  "no function %s'%s' in %s%s", pattern.is_glob ? "matches " : "",
			  spec->function.text, name_of(binary), why);
		free(why);
	}
	name_pattern_free(&pattern);
	free(bare);
	return false;
}

static bool fail_in_other_file(const struct function *function, const struct spec *spec,
			       struct error *error)
{
	const char *file = function->instances->declaration.file;
	char *hint = file ? format_string("it is in %s", file) : NULL;

	text_fail(error, spec->text, spec->file.column, spec->file.length, hint,
		  "no function '%s' is defined in '%s'", spec->function.text, spec->file.text);
	free(hint);
	return false;
}

static void list_versions(struct buffer *list, const struct symbol *versions, size_t count)
{
	for (size_t i = 0; i < MIN(count, LISTED_VERSIONS); i++)
		buffer_printf(list, "%s%s%s%s", i ? ", " : "there is ", versions[i].name,
			      version_sign(&versions[i]), versions[i].version);
	if (count > LISTED_VERSIONS)
		buffer_add_text(list, "; 'spoor probe -x BINARY -F \"*@*\"' lists all");
}

static bool fail_without_version(struct binary *binary, const struct spec *spec,
				 struct error *error)
{
	size_t count;
	struct symbol *versions = functions_find_versions(&count, binary, spec->function.text);
	struct buffer hint = { 0 };

	list_versions(&hint, versions, count);
	text_fail(error, spec->text, spec->file.column, spec->file.length,
		  count ? buffer_text(&hint) : "it has no versions, so its name is enough",
		  "'%s' is no %s of '%s' in %s", spec->file.text,
		  spec->is_default_version ? "default version" : "version or source file",
		  spec->function.text, name_of(binary));
	buffer_free(&hint);
	free(versions);
	return false;
}

static bool find(struct functions *functions, struct binary *binary, struct function_query query)
{
	*functions = functions_find(binary, query);
	if (!functions->count)
		functions_free(functions);
	return functions->count;
}

/* What follows '@' is a version if the function has such a one, and else a file. */
static bool find_qualified(struct functions *functions, struct binary *binary,
			   const struct spec *spec, struct error *error)
{
	const char *name = spec->function.text, *qualifier = spec->file.text;
	bool only_default = spec->is_default_version;
	bool means_file = !only_default && looks_like_source_file(qualifier);

	if (find(functions, binary, (struct function_query){ name, NULL, qualifier, only_default }))
		return true;
	if (!only_default && binary_dwarf(binary) &&
	    find(functions, binary, (struct function_query){ name, qualifier }))
		return true;
	if (means_file && !binary_dwarf(binary))
		return fail_without_dwarf(binary, spec, error);
	if (!find(functions, binary, (struct function_query){ name }))
		return fail_without_function(binary, spec, error);
	if (means_file)
		fail_in_other_file(functions->items, spec, error);
	else
		fail_without_version(binary, spec, error);
	functions_free(functions);
	return false;
}

bool look_up_functions(struct functions *functions, struct binary *binary, const struct spec *spec,
		       struct error *error)
{
	if (spec->file.text)
		return find_qualified(functions, binary, spec, error);
	return find(functions, binary, (struct function_query){ spec->function.text }) ||
	       fail_without_function(binary, spec, error);
}

static void suggest_file(void *context, const char *path)
{
	struct suggestions *suggestions = context;

	suggestions_consider(suggestions,
			     strcmp(basename(path), suggestions->typed) ? basename(path) : path);
}

struct source_lines *look_up_file(struct binary *binary, const struct spec *spec,
				  struct error *error)
{
	if (!binary_dwarf(binary)) {
		fail_without_dwarf(binary, spec, error);
		return NULL;
	}

	struct source_lines *lines = lines_of_file(binary, spec->file.text);
	struct suggestions suggestions = { basename(spec->file.text) };

	if (lines && !lines_other_file(lines))
		return lines;
	if (lines) {
		text_fail(error, spec->text, spec->file.column, spec->file.length,
			  "give more of its path", "'%s' may be %s or %s", spec->file.text,
			  lines_file(lines), lines_other_file(lines));
		lines_free(lines);
		return NULL;
	}
	visit_source_files(binary, suggest_file, &suggestions);

	SCOPED_MEMORY char *advice = binary_debug_advice_on(binary, spec->file.text);

	if (*advice)
		text_fail(error, spec->text, spec->file.column, spec->file.length, NULL,
			  "the debug information of %s has no source file '%s': %s",
			  name_of(binary), spec->file.text, advice);
	else
		text_fail(error, spec->text, spec->file.column, spec->file.length,
			  suggestions_hint(&suggestions),
			  "no code in %s comes from a source file '%s'", name_of(binary),
			  spec->file.text);
	return NULL;
}

static void fail_without_lines(struct binary *binary, const struct function *function,
			       const struct spec *spec, struct error *error)
{
	SCOPED_MEMORY char *advice = binary_debug_advice_at(binary, function->instances->address);

	if (function->instances->ifunc)
		text_fail(error, spec->text, spec->function.column, spec->function.length,
			  "name one of its implementations",
			  "'%s' is an IFUNC, whose code is chosen as the program starts",
			  function->name);
	else
		text_fail(error, spec->text, spec->function.column, spec->function.length,
			  "its entry, offsets and %return can be probed",
			  "the debug information does not say where '%s' is in its source: %s",
			  function->name, advice);
}

struct source_position *look_up_definitions(size_t *count, struct binary *binary,
					    const struct function *function,
					    const struct spec *spec, struct error *error)
{
	struct source_position *found = NULL;

	*count = 0;
	for (size_t i = 0; i < function->count; i++) {
		const struct source_position *position = &function->instances[i].declaration;
		bool known = !position->file;

		for (size_t j = 0; j < *count && !known; j++)
			known = found[j].line == position->line &&
				same_source_file(found[j].file, position->file);
		if (!known)
			APPEND(found, *count, *position);
	}
	if (found)
		return found;
	if (!binary_dwarf(binary))
		fail_without_dwarf(binary, spec, error);
	else
		fail_without_lines(binary, function, spec, error);
	return NULL;
}

bool fail_without_code(struct source_lines *lines, int first, const struct spec *spec,
		       struct error *error)
{
	size_t count, after = 0;
	int *numbers = lines_with_code(lines, &count), line = first + spec->line;
	struct buffer hint = { 0 };

	while (after < count && numbers[after] < line)
		after++;

	size_t next = after + (after < count && numbers[after] == line);

	if (after && next < count)
		buffer_printf(&hint, "the nearest lines with code are %d and %d",
			      numbers[after - 1] - first, numbers[next] - first);
	else if (after)
		buffer_printf(&hint, "the last line with code is %d", numbers[after - 1] - first);
	else if (next < count)
		buffer_printf(&hint, "the first line with code is %d", numbers[next] - first);
	if (first && next >= count && spec->line >= first)
		buffer_printf(&hint, "; lines count from the function's first, or write %s:%d",
			      basename(lines_file(lines)), spec->line);
	if (first)
		text_fail(error, spec->text, spec->number.column, spec->number.length,
			  buffer_text(&hint), "line %d of '%s' (%s:%d) has no code%s", spec->line,
			  spec->function.text, basename(lines_file(lines)), line,
			  next >= count ? " of that function" : "");
	else
		text_fail(error, spec->text, spec->number.column, spec->number.length,
			  buffer_text(&hint), "line %d of %s has no code", line, spec->file.text);
	buffer_free(&hint);
	free(numbers);
	return false;
}
