/* spoor probe -L, -V and -F. */
#include <bpf/btf.h>
#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "cmd/probe/target.h"
#include "probe/kernel_functions.h"
#include "probe/lookup.h"
#include "probe/source_text.h"
#include "probe/values/values.h"
#include "symbol/elf/demangle.h"
#include "symbol/go/debug_info.h"
#include "symbol/go/table.h"
#include "symbol/places/function_name.h"

#define EVERY_LINE (INT32_MAX / 2)
#define CLOSING_LINES 20 /* how far past its last code a function's end is looked for */

/* As typed: from a function's first line, or in a file. */
struct line_range {
	int first;
	int last;
};

static int brace_balance(const char *line)
{
	int balance = 0;

	for (; *line; line++)
		balance += (*line == '{') - (*line == '}');
	return balance;
}

static int function_end(const struct source_text *text, int first, int last_code)
{
	int depth = 0;

	for (int line = first; line <= MIN((int)text->count, last_code + CLOSING_LINES); line++) {
		depth += brace_balance(text->lines[line - 1]);
		if (line >= last_code && depth <= 0)
			return line;
	}
	return last_code;
}

static void print_source_line(const char *text)
{
	for (; *text; text++)
		putchar(iscntrl((unsigned char)*text) && *text != '\t' ? ' ' : *text);
	putchar('\n');
}

/* `base` is the function's first line, or 0 for a file. */
static bool print_lines(struct probe_target *target, struct source_lines *lines, const char *name,
			int base, struct line_range range, struct error *error)
{
	struct source_text text = { 0 };
	bool has_text =
		source_text_read(&text, target->binary, lines, target->source_folder, error);
	size_t count, next = 0;
	SCOPED_MEMORY int *numbers = lines_with_code(lines, &count);
	int last_code = count ? numbers[count - 1] : 0;
	int end = base ? function_end(&text, base, last_code) : MAX((int)text.count, last_code);
	int first = MAX(base + range.first, 1);

	if (first > end)
		has_text = FAIL(error, "%s ends at line %d", base ? name : lines_file(lines),
				end - base);
	else
		printf("<%s%s%s:%d>\n", name, base ? "@" : "", text.path ?: lines_file(lines),
		       first - base);
	for (int line = first; line <= MIN(end, base + range.last); line++) {
		while (next < count && numbers[next] < line)
			next++;

		bool has_code = next < count && numbers[next] == line;

		if (has_code)
			printf("%7d  ", line - base);
		if ((size_t)line <= text.count && !has_code && *text.lines[line - 1])
			printf("%9s", "");
		if ((size_t)line <= text.count || has_code)
			print_source_line((size_t)line <= text.count ? text.lines[line - 1] : "");
		else
			line = next < count ? numbers[next] - 1 : end;
	}
	source_text_free(&text);
	return has_text;
}

static bool print_function(struct probe_target *target, const struct function *function,
			   const struct spec *spec, struct line_range range, struct error *error)
{
	size_t count;
	SCOPED_MEMORY struct source_position *definitions =
		look_up_definitions(&count, target->binary, function, spec, error);
	bool ok = definitions;

	for (size_t i = 0; i < count; i++) {
		struct source_lines *lines =
			lines_of_function(target->binary, function, &definitions[i]);

		ok &= (definitions[i].line ||
		       source_find_go_start(&definitions[i].line, target->binary, lines, function,
					    target->source_folder, error)) &&
		      print_lines(target, lines, function->name, definitions[i].line, range, error);
		lines_free(lines);
	}
	return ok;
}

static bool print_place(struct probe_target *target, struct spec *spec, struct line_range range,
			struct error *error)
{
	struct functions functions;

	if (!spec->function.text) {
		struct source_lines *lines = look_up_file(target->binary, spec, error);
		bool ok = lines && print_lines(target, lines, "", 0, range, error);

		lines_free(lines);
		return ok;
	}
	if (!look_up_functions(&functions, target->binary, spec, error))
		return false;

	bool ok = false;

	for (size_t i = 0; i < functions.count; i++)
		ok |= print_function(target, &functions.items[i], spec, range, error);
	functions_free(&functions);
	return ok;
}

/* Cuts the "-LAST" or "+COUNT" off ":FIRST", and returns the last line. */
static int cut_range(char *where)
{
	char *colon = strrchr(where, ':'), *sign = NULL, *end;
	long first = colon && isdigit((unsigned char)colon[1]) ? strtol(colon + 1, &sign, 10) : 0;

	if (!sign || (*sign != '+' && *sign != '-'))
		return EVERY_LINE;

	long number = sign[1] ? strtol(sign + 1, &end, 10) : EVERY_LINE;

	if (sign[1] && (*end || !isdigit((unsigned char)sign[1])))
		return EVERY_LINE;

	long last = MIN(number, EVERY_LINE) + (*sign == '+' ? MIN(first, EVERY_LINE) - 1 : 0);

	*sign = '\0';
	return (int)MIN(last, EVERY_LINE);
}

bool show_lines(struct probe_target *target, const char *where, struct error *error)
{
	SCOPED_MEMORY char *text = copy_string(where);
	int last = cut_range(text);
	struct spec *spec = probe_target_parse(target, text, error);
	bool ok = spec && probe_target_open(target, error);

	if (ok && !spec->function.text && !spec->file.text)
		ok = SPEC_FAIL(error, spec, spec->place, NULL,
			       "-L takes a function or a source file");
	if (ok && last < spec->line)
		ok = FAIL(error, "the range in '%s' has no lines; write FIRST-LAST or FIRST+COUNT",
			  where);
	if (ok && !(spec->file.text && spec->function.text)) {
		struct spec_word name = spec->file.text ? spec->file : spec->function;
		bool is_file = strpbrk(name.text, "./")
				       ? !is_dotted_function(target->binary, name.text)
				       : !spec->function.text;

		spec->file = is_file ? name : (struct spec_word){ 0 };
		spec->function = is_file ? (struct spec_word){ 0 } : name;
	}
	ok = ok && print_place(target, spec, (struct line_range){ spec->line, last }, error);
	spec_free(spec);
	return ok;
}

void print_site_name(const struct site *site)
{
	SCOPED_MEMORY char *name = demangle(site->symbol ? site->symbol->name : "", false);

	if (site->symbol)
		printf("%s+%" PRIu64, name, site->address - site->symbol->address);
	else
		printf("%#" PRIx64, site->address);
}

void print_site_version(const struct site *site)
{
	if (site->version)
		printf("  %s%s", version_sign(site->version), site->version->version);
}

static void print_variable_list(const struct value_request *request, size_t site, bool with_globals)
{
	struct variable_list list = values_list(request, site, with_globals);

	for (const struct listed_variable *at = list.items; at < list.items + list.count; at++)
		printf("\t\t%s\t%s%s\n", at->type, at->name,
		       at->available ? "" : "\t(optimised out)");
	if (!list.count)
		puts("\t\t(none)");
	variable_list_free(&list);
}

static bool describes_variables(const struct value_request *request)
{
	struct variable_list list = values_list(request, 0, false);
	bool described = list.is_described || list.count;

	variable_list_free(&list);
	return described;
}

static bool print_place_variables(struct binary *binary, const struct spec *spec,
				  const struct place *place, const char *title, bool with_globals,
				  struct error *error)
{
	struct value_request request = { spec, .binary = binary, place->sites, place->site_count };

	for (size_t i = 0; i < place->site_count; i++) {
		if (place->sites[i].ifunc)
			return FAIL(error,
				    "'%s' is an IFUNC; 'spoor probe -n' shows its implementations",
				    place->function);
	}
	if (!describes_variables(&request) || go_is_stripped_at(binary, place->sites->address)) {
		SCOPED_MEMORY char *advice = binary_debug_advice_at(binary, place->sites->address);

		return FAIL(
			error,
			"'%s' has no debug information on its variables: %s; without it, $arg1, $arg2..., $retval and registers work",
			place->function, advice);
	}
	printf("Available variables at %s\n", title);
	for (size_t i = 0; i < place->site_count; i++) {
		printf("\t@<");
		print_site_name(&place->sites[i]);
		putchar('>');
		print_site_version(&place->sites[i]);
		putchar('\n');
		print_variable_list(&request, i, with_globals);
	}
	return true;
}

static bool show_described_variables(struct probe_target *target, const struct spec *spec,
				     bool with_globals, struct error *error)
{
	struct places places;
	bool ok = false;

	places_resolve(&places, target->binary, spec, target->source_folder, error);
	for (size_t i = 0; i < places.count; i++)
		ok |= print_place_variables(target->binary, spec, &places.items[i],
					    places.count > 1 ? places.items[i].name
							     : spec->place.text,
					    with_globals, error);
	places_free(&places);
	return ok;
}

/* From BTF, for a kernel without debug information. */
static bool show_kernel_parameters(struct probe_target *target, const struct spec *spec,
				   struct error *error)
{
	struct kernel_functions functions;
	bool ok = kernel_functions_find(&functions, target->kernel, spec, error);

	for (struct kernel_function *at = functions.items; at < functions.items + functions.count;
	     at++) {
		const struct btf *types =
			running_kernel_types(target->kernel, *at->module ? at->module : NULL);
		int id = types && !at->only_clones
				 ? btf__find_by_name_kind(types, at->name, BTF_KIND_FUNC)
				 : 0;

		printf("Available variables at %s\n\t@<%s+0>\n", at->name, at->symbols->name);
		print_variable_list(
			&(struct value_request){ spec, .btf = types, .function = MAX(id, 0) }, 0,
			false);
	}
	kernel_functions_free(&functions);
	return ok;
}

bool show_variables(struct probe_target *target, const char *where, bool with_globals,
		    struct error *error)
{
	struct spec *spec = probe_target_parse(target, where, error);

	if (!spec)
		return false;

	/* The sites are those of a probe that reads variables. */
	APPEND(spec->arguments, spec->argument_count,
	       ((struct spec_argument){ .expression.text = format_string("$vars") }));

	bool needs_file = target->program || !spec->function.text || spec->file.text ||
			  spec->line || spec->offset || spec->pattern.text ||
			  running_kernel_has_chosen_binary(target->kernel, target->module);
	bool ok = probe_target_open(target, error)
			  ? show_described_variables(target, spec, with_globals, error)
			  : !needs_file && show_kernel_parameters(target, spec, error);

	spec_free(spec);
	return ok;
}

struct name_list {
	const char *glob;
	struct name_pattern pattern;
	struct suggestions suggestions;
	char **names;
	size_t count;
	struct arena arena;
};

static bool name_matches(struct name_list *list, const char *name)
{
	struct name_pattern own = name_pattern_of(name);
	SCOPED_MEMORY char *plain = plain_name(own.plain, list->pattern.has_templates);
	bool matches =
		name_pattern_match(&list->pattern, plain) || !fnmatch(list->pattern.typed, name, 0);

	if (!matches && !list->count)
		suggestions_consider(&list->suggestions, plain);
	name_pattern_free(&own);
	return matches;
}

static void collect_name(void *context, const char *name)
{
	struct name_list *list = context;

	if (name_matches(list, name) != (*list->glob == '!'))
		ARENA_APPEND(&list->arena, list->names, list->count,
			     arena_format(&list->arena, "%s", name));
}

/* The versions are by name. */
static bool has_other_code(const struct symbol *versions, size_t count, size_t index)
{
	const struct symbol *own = &versions[index], *other = own;

	while (other > versions && !strcmp(other[-1].name, own->name))
		other--;
	for (; other < versions + count && !strcmp(other->name, own->name); other++) {
		if (versions_differ(own, other))
			return true;
	}
	return false;
}

/* A glob with '@' lists any version; one without, only those that a probe can tell apart. */
static void collect_versions(struct name_list *list, struct binary *binary)
{
	const char *glob = list->pattern.typed;
	bool by_version = strchr(glob, '@');
	size_t count;
	SCOPED_MEMORY struct symbol *versions = functions_find_versions(&count, binary, "*");

	for (size_t i = 0; i < count; i++) {
		if (!by_version && !has_other_code(versions, count, i))
			continue;

		SCOPED_MEMORY char *name = demangle(versions[i].name, true);
		SCOPED_MEMORY char *full = format_string("%s%s%s", name, version_sign(&versions[i]),
							 versions[i].version);
		SCOPED_MEMORY char *short_form = format_string("%s@%s", name, versions[i].version);
		bool matches = by_version ? !fnmatch(glob, full, 0) || !fnmatch(glob, short_form, 0)
					  : name_matches(list, name);

		if (matches != (*list->glob == '!'))
			ARENA_APPEND(&list->arena, list->names, list->count,
				     arena_format(&list->arena, "%s", full));
	}
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

bool show_functions(struct probe_target *target, const char *glob, struct error *error)
{
	struct name_list list = { glob, name_pattern_of(glob + (*glob == '!')), { glob } };
	bool ok = probe_target_visit_names(target, collect_name, &list, error);
	const char *problem = ok && target->program ? go_table_problem(target->binary) : NULL;

	if (ok && target->program)
		collect_versions(&list, target->binary);
	if (list.count)
		qsort(list.names, list.count, sizeof(char *), by_text);
	else if (ok)
		ok = text_fail(error, glob, 0, strlen(glob), suggestions_hint(&list.suggestions),
			       "no function in %s matches '%s'%s%s",
			       target->program ?: target->module ?: "the kernel", glob,
			       problem ? "; " : "", problem ?: "");
	for (size_t i = 0; i < list.count; i++) {
		if (!i || strcmp(list.names[i], list.names[i - 1]) != 0)
			print_source_line(list.names[i]);
	}
	arena_free(&list.arena);
	name_pattern_free(&list.pattern);
	return ok;
}
