#include "probe/place.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "probe/lookup.h"
#include "probe/place_warnings.h"
#include "probe/source_text.h"

#include "symbol/code/instructions.h"
#include "symbol/elf/demangle.h"
#include "symbol/go/table.h"
#include "symbol/go/wrappers.h"
#include "symbol/places/entry_sites.h"
#include "symbol/places/function_name.h"

struct resolver {
	struct places *places;
	struct binary *binary;
	const struct spec *spec;
	const char *source_folder;
	struct error *error;
	bool after_prologue;
	struct caveats caveats;

	/* Of the function in hand. */
	struct sites sites;
	char *warning;
	size_t inlined_count; /* of the sites that were dropped */
};

/* Registers and $argN hold what the caller passed only at the very first instruction. */
static bool wants_stored_parameters(const struct spec *spec)
{
	bool wanted = false;

	for (size_t i = 0; i < spec->argument_count; i++) {
		const char *text = spec->arguments[i].expression.text;

		if (strchr(text, '%') || strstr(text, "$arg") || strstr(text, "$stack"))
			return false;
		wanted |= !strchr("@\\", *text) && strcmp(text, "$comm") != 0;
	}
	return wanted && !spec->is_return && !spec->has_offset;
}

static void drop_sites(struct sites *sites)
{
	while (sites->count)
		site_free(&sites->items[--sites->count]);
	sites->doubt_count = 0;
}

static void add_caveats(struct resolver *resolver, const char *function)
{
	const struct spec *spec = resolver->spec;
	bool is_glob = spec->function.text && name_is_glob(spec->function.text);
	size_t inlined = resolver->inlined_count;

	caveats_add(&resolver->caveats, resolver->places, CAVEAT_OTHER_CODE, function,
		    resolver->warning);
	resolver->warning = NULL;
	if (inlined)
		caveats_add(
			&resolver->caveats, resolver->places, CAVEAT_INLINED, function,
			format_string(
				"'%s' is also inlined in %zu place%s, where it has no %s; those calls are not reported",
				function, inlined, inlined > 1 ? "s" : "",
				spec->is_return ? "return" : "offsets"));
	caveats_add_doubts(&resolver->caveats, resolver->places, resolver->binary,
			   is_glob ? function : spec->place.text, &resolver->sites);
}

/* Hands the sites over to a new place; or, under a given name, to the only one. */
static void add_place(struct resolver *resolver, const char *function)
{
	struct places *places = resolver->places;

	if (!places->count || !resolver->spec->name.text)
		APPEND(places->items, places->count,
		       ((struct place){ place_group(resolver->spec),
					place_name(resolver->spec, function),
					copy_string(function) }));

	struct place *place = &places->items[places->count - 1];

	for (size_t i = 0; i < resolver->sites.count; i++)
		APPEND(place->sites, place->site_count, resolver->sites.items[i]);
	add_caveats(resolver, function);
	resolver->sites.count = 0;
}

static size_t drop_inlined_sites(struct sites *sites)
{
	size_t count = sites->count;

	sites->count = sites->doubt_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (sites->items[i].inlined)
			site_free(&sites->items[i]);
		else
			sites->items[sites->count++] = sites->items[i];
	}
	return count - sites->count;
}

static bool keep_called_sites(struct resolver *resolver, const char *function, const char *lacking)
{
	resolver->inlined_count = drop_inlined_sites(&resolver->sites);
	if (!resolver->sites.count)
		return SPEC_FAIL(resolver->error, resolver->spec, resolver->spec->place,
				 "probe one of its lines instead",
				 "'%s' is inlined wherever it is called, so it has no %s", function,
				 lacking);
	return true;
}

/* A probe in the middle of an instruction would change what the program does. */
static bool check_boundary(struct resolver *resolver, uint64_t start, uint64_t address,
			   uint64_t shown_from)
{
	const struct spec *spec = resolver->spec;
	struct code code = code_of_range(resolver->binary, start, address + 1);
	const struct instruction *last = code.count ? &code.instructions[code.count - 1] : NULL;
	bool starts = last && last->address == address;
	char *hint = NULL;

	if (last && last->address + last->length > address)
		hint = format_string("the nearest start at %#" PRIx64 " and %#" PRIx64,
				     last->address - shown_from,
				     last->address + last->length - shown_from);
	if (!starts)
		text_fail(resolver->error, spec->text, spec->number.column, spec->number.length,
			  hint, "no instruction starts at %s %s",
			  spec->is_address ? "address" : "offset", spec->number.text);
	free(code.instructions);
	free(hint);
	return starts;
}

static bool move_to_offset(struct resolver *resolver, const char *function)
{
	const struct spec *spec = resolver->spec;

	if (!keep_called_sites(resolver, function, "offsets"))
		return false;

	struct site *site = resolver->sites.items;
	uint64_t start = site->address, address = start + spec->offset;

	if (site->version)
		return SPEC_FAIL(resolver->error, spec, spec->place,
				 "name one as in NAME@VERSION+OFFSET; 'spoor probe -F' lists them",
				 "'%s' has several versions, and an offset fits only one",
				 function);
	if (resolver->sites.count > 1 || site->ifunc)
		return SPEC_FAIL(resolver->error, spec, spec->place,
				 "name one by its symbol or with @FILE, or give an address",
				 "'%s' has several copies, and an offset fits only one", function);
	if (address < start || binary_symbol_at(resolver->binary, address) != site->symbol)
		return SPEC_FAIL(resolver->error, spec, spec->number, NULL,
				 "offset %s is beyond the end of '%s', which has %" PRIu64 " bytes",
				 spec->number.text, function,
				 site->symbol ? site->symbol->size : 0);
	if (!check_boundary(resolver, start, address, start))
		return false;
	site_free(site);
	*site = site_at(resolver->binary, address);
	return true;
}

static bool add_matching_lines(struct resolver *resolver, struct source_lines *lines)
{
	const struct spec *spec = resolver->spec;
	struct source_text text;
	size_t count;

	if (!source_text_read(&text, resolver->binary, lines, resolver->source_folder,
			      resolver->error))
		return false;

	int *numbers = lines_with_code(lines, &count);

	for (size_t i = 0; i < count; i++) {
		if ((size_t)numbers[i] - 1 < text.count &&
		    line_matches(text.lines[numbers[i] - 1], spec->pattern.text))
			add_line_sites(&resolver->sites, lines, numbers[i],
				       resolver->after_prologue);
	}
	free(numbers);
	source_text_free(&text);
	return resolver->sites.count ||
	       SPEC_FAIL(resolver->error, spec, spec->pattern,
			 "it must match a whole line; * stands for any text",
			 "no line with code matches '%s'", spec->pattern.text);
}

static bool add_lines(struct resolver *resolver, struct source_lines *lines, int first)
{
	if (resolver->spec->pattern.text)
		return add_matching_lines(resolver, lines);
	add_line_sites(&resolver->sites, lines, first + resolver->spec->line,
		       resolver->after_prologue);
	return resolver->sites.count ||
	       fail_without_code(lines, first, resolver->spec, resolver->error);
}

static void add_function_lines(struct resolver *resolver, const struct function *function)
{
	size_t count;
	struct source_position *definitions = look_up_definitions(
		&count, resolver->binary, function, resolver->spec, resolver->error);

	for (size_t i = 0; i < count; i++) {
		struct source_lines *lines =
			lines_of_function(resolver->binary, function, &definitions[i]);

		if (definitions[i].line || resolver->spec->pattern.text ||
		    source_find_go_start(&definitions[i].line, resolver->binary, lines, function,
					 resolver->source_folder, resolver->error))
			add_lines(resolver, lines, definitions[i].line);
		lines_free(lines);
	}
	free(definitions);
}

static void warn_of_twin(struct resolver *resolver, const char *function, const char *twin)
{
	resolver->warning = format_string(
		"the compiler has merged '%s' with '%s', so calls of both are reported", function,
		twin);
}

static bool add_function(struct resolver *resolver, const struct function *function)
{
	const struct spec *spec = resolver->spec;

	if (function->twin)
		warn_of_twin(resolver, function->name, function->twin);
	else if (function->twin_version)
		resolver->warning = format_string(
			"versions %s and %s of '%s' are the same code, so calls of both are reported",
			spec->file.text, function->twin_version, spec->function.text);
	else if (!name_is_glob(spec->function.text) &&
		 function_is_go_wrapper(resolver->binary, function))
		resolver->warning = format_string(
			"'%s' is only a wrapper that Go's compiler made, so direct calls of the function that it wraps are not reported",
			function->name);
	if (spec->line || spec->pattern.text) {
		add_function_lines(resolver, function);
		return resolver->sites.count;
	}
	add_entry_sites(&resolver->sites, resolver->binary, function, resolver->after_prologue);
	if (!resolver->sites.count)
		return SPEC_FAIL(resolver->error, spec, spec->function,
				 "probe one of its lines instead",
				 "the compiler has left no entry of '%s'", function->name);
	if (spec->is_return)
		return keep_called_sites(resolver, function->name, "return");
	return !spec->offset || move_to_offset(resolver, function->name);
}

static bool are_all_go_wrappers(struct binary *binary, const struct functions *functions)
{
	for (size_t i = 0; i < functions->count; i++) {
		if (!function_is_go_wrapper(binary, &functions->items[i]))
			return false;
	}
	return true;
}

/* A glob leaves out functions that lack such a place, and wrappers, which would count a call twice.
 */
static bool resolve_functions(struct resolver *resolver)
{
	struct functions functions;

	if (!look_up_functions(&functions, resolver->binary, resolver->spec, resolver->error))
		return false;

	bool only_wrappers = are_all_go_wrappers(resolver->binary, &functions);

	for (size_t i = 0; i < functions.count; i++) {
		if (!only_wrappers && function_is_go_wrapper(resolver->binary, &functions.items[i]))
			continue;
		if (add_function(resolver, &functions.items[i]))
			add_place(resolver, functions.items[i].name);
		drop_sites(&resolver->sites);
		free(resolver->warning);
		resolver->warning = NULL;
		resolver->inlined_count = 0;
	}
	functions_free(&functions);
	return resolver->places->count;
}

static void add_place_of_first_site(struct resolver *resolver)
{
	const struct site *site = resolver->sites.items;
	char *name = site_function(site) ? entry_qualified_name(site_function(site)) : NULL;

	if (!name)
		name = site->symbol ? demangle(site->symbol->name, false)
				    : format_string("abs_%" PRIx64, site->address);

	char *plain = plain_name(name, false);
	SCOPED_MEMORY char *twin =
		site->symbol && !site->inlined && site_function(site) &&
				dwarf_diename(site_function(site))
			? find_twin(resolver->binary, site_function(site), site->symbol->address)
			: NULL;

	if (twin)
		warn_of_twin(resolver, plain, twin);
	add_place(resolver, plain);
	free(plain);
	free(name);
}

static bool resolve_file(struct resolver *resolver)
{
	struct source_lines *lines =
		look_up_file(resolver->binary, resolver->spec, resolver->error);
	bool found = lines && add_lines(resolver, lines, 0);

	if (found)
		add_place_of_first_site(resolver);
	lines_free(lines);
	return found;
}

static bool resolve_address(struct resolver *resolver)
{
	const struct spec *spec = resolver->spec;
	uint64_t address = spec->offset;

	if (!binary_has_code_at(resolver->binary, address))
		return SPEC_FAIL(resolver->error, spec, spec->number,
				 "give it as nm and objdump show it, not as it is in a process",
				 "%s has no code at %s", binary_path(resolver->binary),
				 spec->number.text);

	const struct symbol *symbol = binary_symbol_at(resolver->binary, address);

	if (!check_boundary(resolver, symbol ? symbol->address : address, address, 0))
		return false;
	APPEND(resolver->sites.items, resolver->sites.count, site_at(resolver->binary, address));
	if (spec->is_return && symbol && !resolver->sites.items->at_entry)
		return SPEC_FAIL(resolver->error, spec, spec->place, NULL,
				 "a return probe needs the address at which a function starts");
	add_place_of_first_site(resolver);
	return true;
}

bool is_dotted_function(struct binary *binary, const char *name)
{
	const struct symbol *symbol = binary_symbol_named(binary, name);

	if (symbol)
		return symbol_is_function(symbol);
	if (!binary_is_go(binary))
		return false;
	return fnmatch("*.@(go|[chsS]|cc|cpp)", name, FNM_EXTMATCH);
}

bool places_resolve(struct places *places, struct binary *binary, const struct spec *spec,
		    const char *source_folder, struct error *error)
{
	struct spec meant = *spec;
	struct resolver resolver = { places,	    binary, &meant,
				     source_folder, error,  wants_stored_parameters(spec) };

	*places = (struct places){ 0 };
	if (!spec->function.text && spec->file.text &&
	    is_dotted_function(binary, spec->file.text)) {
		meant.function = spec->file;
		meant.file = (struct spec_word){ 0 };
	}

	bool found = spec->is_address	   ? resolve_address(&resolver)
		     : meant.function.text ? resolve_functions(&resolver)
					   : resolve_file(&resolver);

	drop_sites(&resolver.sites);
	free(resolver.sites.items);
	free(resolver.sites.doubts);
	caveats_finish(&resolver.caveats, places, &meant);
	return found;
}

void places_free(struct places *places)
{
	for (size_t i = 0; i < places->count; i++) {
		struct place *place = &places->items[i];

		for (size_t j = 0; j < place->site_count; j++)
			site_free(&place->sites[j]);
		free(place->sites);
		free(place->group);
		free(place->name);
		free(place->function);
		free(place->warning);
		buffer_free(&place->doubts);
	}
	free(places->items);
	*places = (struct places){ 0 };
}
