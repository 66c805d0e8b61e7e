/*
 * The symbol table comes first, because only it knows aliases: libc's malloc is __libc_malloc in
 * the debug information. That is then searched, under both names, for the inlined copies.
 */
#include "symbol/places/functions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#include "symbol/elf/demangle.h"
#include "symbol/places/body.h"
#include "symbol/places/function_name.h"
#include "symbol/places/go_source.h"
#include "symbol/places/scopes.h"
#include "symbol/places/unit_search.h"

struct finding {
	char *name;
	enum name_match match;
	const struct symbol *symbol; /* or NULL */
	struct instance instance;
	char *twin;
	const char *twin_version;
};

/* What the debug information calls a function that was found by its symbol. */
struct identity {
	const char *entry_name;
	char *qualified_name;
	struct source_position declaration;
	const char *name;
	enum name_match match;
	const struct symbol *version;
};

struct search {
	struct binary *binary;
	struct function_query query;
	struct name_pattern pattern;
	bool by_entry_name; /* functions that no symbol has led to may match too */
	struct finding *findings;
	size_t count;
	struct identity *identities; /* by entry_name */
	size_t identity_count;
};

static bool has_wanted_version(const struct symbol *symbol, const struct function_query *query)
{
	return !query->version || (symbol->version && !strcmp(symbol->version, query->version) &&
				   !(query->only_default && symbol->old_version));
}

static void match_symbol(struct search *search, const struct symbol *symbol)
{
	if (!has_wanted_version(symbol, &search->query))
		return;

	const struct name_pattern *pattern = &search->pattern;
	bool exact = !strcmp(symbol->name, pattern->typed);

	if (!exact &&
	    (name_is_stub(symbol->name) || name_is_continuation(symbol->name) ||
	     (pattern->last && !strstr(symbol->name, pattern->last + (*pattern->last == '~')))))
		return;
	if (!symbol_is_function(symbol) && !(exact && symbol->type == STT_NOTYPE))
		return;

	char *stem = name_stem(symbol->name),
	     *demangled = demangle(exact ? symbol->name : stem, false);
	struct finding finding = { plain_name(demangled, pattern->has_templates), MATCH_WHOLE,
				   symbol };

	if (!exact && strcmp(stem, pattern->typed) != 0)
		finding.match = name_pattern_takes_overload(pattern, stem)
					? name_pattern_match(pattern, finding.name)
					: MATCH_NONE;
	finding.instance =
		(struct instance){ symbol->address, .ifunc = symbol->type == STT_GNU_IFUNC,
				   .named_exactly = exact && strcmp(stem, symbol->name) != 0 };
	if (finding.match && binary_has_code_at(search->binary, symbol->address))
		APPEND(search->findings, search->count, finding);
	else
		free(finding.name);
	free(demangled);
	free(stem);
}

static void finding_free(struct finding *finding)
{
	free(finding->name);
	free(finding->twin);
	free(finding->instance.path);
}

/* `unwanted` sees each finding with the last one that was kept, or NULL. */
static void drop_findings(struct search *search, int (*order)(const void *, const void *),
			  bool (*unwanted)(const struct finding *, const struct finding *))
{
	size_t kept = 0;

	if (search->count)
		qsort(search->findings, search->count, sizeof(struct finding), order);
	for (size_t i = 0; i < search->count; i++) {
		if (kept && unwanted(&search->findings[i], &search->findings[kept - 1]))
			finding_free(&search->findings[i]);
		else
			search->findings[kept++] = search->findings[i];
	}
	search->count = kept;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_name_and_version(const void *left, const void *right)
{
	const struct symbol *a = ((const struct finding *)left)->symbol;
	const struct symbol *b = ((const struct finding *)right)->symbol;

	return strcmp(a->name, b->name)
		       ?: COMPARE(a->old_version, b->old_version)
		       ?: strverscmp(a->version ?: "", b->version ?: "");
}

static bool is_same_version(const struct finding *finding, const struct finding *kept)
{
	return !by_name_and_version(finding, kept);
}

bool versions_differ(const struct symbol *a, const struct symbol *b)
{
	return a && b && a->address != b->address && !strcmp(a->name, b->name);
}

static const struct symbol *version_at(const struct finding *first, const struct finding *end,
				       uint64_t address)
{
	for (; first < end; first++) {
		if (first->symbol->version && first->symbol->address == address)
			return first->symbol;
	}
	return NULL;
}

/* The findings have one stem. "f.isra.0" is a copy of the version that the source calls "f". */
static void mark_versions_of_name(struct finding *first, struct finding *end)
{
	const struct symbol *some = NULL, *plain = first->symbol;
	bool differ = false;

	for (struct finding *at = first; at < end; at++) {
		if (at->symbol->version) {
			differ |= versions_differ(some, at->symbol);
			some = at->symbol;
		}
	}
	for (struct finding *at = first; differ && at < end; at++) {
		bool is_clone = strcmp(at->symbol->name, plain->name) != 0;

		at->instance.version =
			version_at(first, end, (is_clone ? plain : at->symbol)->address);
	}
}

static void mark_versions(struct search *search)
{
	struct finding *first = search->findings, *end = first + search->count;

	if (search->count)
		qsort(first, search->count, sizeof(*first), by_name_and_version);
	for (struct finding *next = first; first < end; first = next) {
		const char *name = first->symbol->name;
		size_t length = strlen(name);

		do
			next++;
		while (next < end && !strncmp(next->symbol->name, name, length) &&
		       name_stem_length(next->symbol->name) == length);
		mark_versions_of_name(first, next);
	}
}

static int by_address_and_alias(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return COMPARE(a->instance.length > 1, b->instance.length > 1)
		       ?: COMPARE(a->instance.address, b->instance.address)
		       ?: COMPARE(b->match, a->match)
		       ?: COMPARE(!a->symbol, !b->symbol)
		       ?: COMPARE(!a->instance.version, !b->instance.version)
		       ?: (a->symbol ? symbol_compare_aliases(a->symbol, b->symbol) : 0);
}

static bool is_same_code(const struct finding *finding, const struct finding *kept)
{
	return finding->instance.length <= 1 && finding->instance.address == kept->instance.address;
}

static int by_match_and_name(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	const struct instance *x = &a->instance, *y = &b->instance;

	return COMPARE(b->match, a->match)
		       ?: strcmp(a->name, b->name)
		       ?: COMPARE(x->length ? x->path->addr : NULL, y->length ? y->path->addr : NULL)
		       ?: COMPARE(x->address, y->address);
}

static bool matches_worse(const struct finding *finding, const struct finding *kept)
{
	return finding->match < kept->match;
}

/*
 * Whether the symbol has a definition of its own beside the entry, and so is no mere alias. That of
 * a symbol with several versions is just one of them.
 */
static bool is_merged(struct binary *binary, Dwarf_Die *entry, const struct symbol *symbol)
{
	const char *own = dwarf_diename(entry);
	Dwarf_Die other;

	if (name_is_mangled(symbol->name) ||
	    !strncmp(own, symbol->name, name_stem_length(symbol->name)) ||
	    !dwarf_diecu(entry, &other, NULL, NULL) ||
	    dwarf_srclang(&other) == DW_LANG_Mips_Assembler)
		return false;
	for (int end = dwarf_child(&other, &other); !end; end = dwarf_siblingof(&other, &other)) {
		if (dwarf_tag(&other) == DW_TAG_subprogram &&
		    !dwarf_hasattr_integrate(&other, DW_AT_declaration) &&
		    !strcmp(dwarf_diename(&other) ?: "", symbol->name))
			return !binary_has_old_version(binary, symbol->name);
	}
	return false;
}

char *find_twin(struct binary *binary, Dwarf_Die *entry, uint64_t address)
{
	size_t count;
	const struct symbol *symbols = binary_symbols(binary, &count);

	for (size_t i = 0; i < count; i++) {
		if (symbols[i].address == address && is_merged(binary, entry, &symbols[i]))
			return name_stem(symbols[i].name);
	}
	return NULL;
}

static const char *find_twin_version(struct binary *binary, const struct symbol *symbol)
{
	FOR_EACH_SYMBOL_NAMED (other, binary, symbol->name) {
		if (other->address == symbol->address && other->version &&
		    strcmp(other->version, symbol->version) != 0)
			return other->version;
	}
	return NULL;
}

static void identify(struct search *search, struct finding *finding)
{
	bool named_exactly = finding->instance.named_exactly;
	struct instance instance;
	Dwarf_Die entry;

	if (search->query.version)
		finding->twin_version = find_twin_version(search->binary, finding->symbol);
	if (finding->instance.ifunc ||
	    !subprogram_at(search->binary, finding->instance.address, &entry) ||
	    !dwarf_diename(&entry) || !instance_make(&instance, search->binary, &entry, 0))
		return;
	if (instance.address != finding->instance.address) {
		free(instance.path);
		return;
	}
	instance.version = finding->instance.version;
	finding->instance = instance;
	finding->instance.named_exactly = named_exactly;
	if (is_merged(search->binary, &entry, finding->symbol)) {
		finding->twin = entry_qualified_name(&entry);
		return;
	}
	finding->twin = find_twin(search->binary, &entry, instance.address);
	if (!named_exactly)
		APPEND(search->identities, search->identity_count,
		       ((struct identity){ dwarf_diename(&entry), entry_qualified_name(&entry),
					   instance.declaration, finding->name, finding->match,
					   instance.version }));
}

static int by_entry_name(const void *a, const void *b)
{
	return strcmp(((const struct identity *)a)->entry_name,
		      ((const struct identity *)b)->entry_name);
}

static const struct identity *find_identity(const struct search *search, Dwarf_Die *entry)
{
	const struct identity key = { dwarf_diename(entry) }, *all = search->identities;
	const struct identity *found =
		all ? bsearch(&key, all, search->identity_count, sizeof(key), by_entry_name) : NULL;

	if (!found)
		return NULL;

	struct source_position declaration = entry_declaration(entry);
	char *qualified_name = entry_qualified_name(entry);
	const struct identity *same = NULL;

	while (found > all && !by_entry_name(found - 1, &key))
		found--;
	for (; found < all + search->identity_count && !by_entry_name(found, &key); found++) {
		if (found->declaration.line == declaration.line &&
		    same_source_file(found->declaration.file, declaration.file) &&
		    !strcmp(found->qualified_name, qualified_name))
			same = found;
	}
	free(qualified_name);
	return same;
}

static struct finding match_entry_name(const struct name_pattern *pattern, Dwarf_Die *entry)
{
	if (!name_pattern_may_match(pattern, dwarf_diename(entry)) ||
	    !name_pattern_takes_overload(pattern, entry_linkage_name(entry)))
		return (struct finding){ 0 };

	char *qualified = entry_qualified_name(entry);
	char *plain = plain_name(qualified, pattern->has_templates);

	free(qualified);
	return (struct finding){ plain, name_pattern_match(pattern, plain) };
}

static void match_entry(void *context, Dwarf_Die *path, size_t depth)
{
	struct search *search = context;

	if (!dwarf_diename(&path[depth]))
		return;

	const struct identity *identity = find_identity(search, &path[depth]);

	if (!identity && !search->by_entry_name)
		return;

	struct finding finding =
		identity ? (struct finding){ copy_string(identity->name), identity->match }
			 : match_entry_name(&search->pattern, &path[depth]);

	if (!finding.match || !instance_make(&finding.instance, search->binary, path, depth)) {
		free(finding.name);
		return;
	}
	finding.instance.version = identity ? identity->version : NULL;
	APPEND(search->findings, search->count, finding);
}

/* Hundreds of libc's units declare malloc, and none of them can hold a copy under that name. */
static bool names_only_aliases(const struct search *search)
{
	for (size_t i = 0; i < search->identity_count; i++) {
		if (name_pattern_may_match(&search->pattern, search->identities[i].entry_name))
			return false;
	}
	return search->count && search->identity_count == search->count;
}

/* The functions that debug information calls by an IFUNC's name are wrappers from headers. */
static bool names_ifunc(const struct search *search)
{
	bool found = false;

	for (size_t i = 0; i < search->count; i++) {
		const struct instance *instance = &search->findings[i].instance;

		if (!instance->ifunc && !instance->version)
			return false;
		found |= instance->ifunc;
	}
	return found && !search->pattern.is_glob;
}

static void search_entries(struct search *search)
{
	const char **names = allocate(search->identity_count + 1, sizeof(const char *));
	size_t count = 0;

	if (search->identities)
		qsort(search->identities, search->identity_count, sizeof(struct identity),
		      by_entry_name);
	if (search->pattern.last && search->by_entry_name && !names_only_aliases(search))
		names[count++] = search->pattern.last;
	for (size_t i = 0; search->pattern.last && i < search->identity_count; i++) {
		if (!count || strcmp(names[count - 1], search->identities[i].entry_name) != 0)
			names[count++] = search->identities[i].entry_name;
	}

	struct units units = units_naming(search->binary, names, count);

	for (size_t i = 0; i < units.count; i++)
		walk_functions(&units.items[i], match_entry, search);
	for (size_t i = 0; i < search->identity_count; i++)
		free(search->identities[i].qualified_name);
	free(search->identities);
	free(units.items);
	free(names);
}

static bool is_in_file(const struct instance *instance, const char *wanted)
{
	const char *file = instance->declaration.file;

	return !wanted || same_source_file(file, wanted) ||
	       (file && (!fnmatch(wanted, file, 0) || !fnmatch(wanted, basename(file), 0)));
}

static void keep_in_file(struct search *search, const char *file)
{
	size_t kept = 0;

	for (size_t i = 0; i < search->count; i++) {
		if (is_in_file(&search->findings[i].instance, file))
			search->findings[kept++] = search->findings[i];
		else
			finding_free(&search->findings[i]);
	}
	search->count = kept;
}

static struct functions group_findings(struct search *search)
{
	struct functions functions = { allocate(search->count + 1, sizeof(struct function)) };
	struct function *function = NULL;

	for (struct finding *finding = search->findings; search->count--; finding++) {
		if (!function || strcmp(function->name, finding->name) != 0) {
			function = &functions.items[functions.count++];
			*function = (struct function){ finding->name, .twin = finding->twin };
		} else {
			free(finding->name);
			free(finding->twin);
		}
		function->twin_version = function->twin_version ?: finding->twin_version;
		APPEND(function->instances, function->count, finding->instance);
	}
	for (size_t i = 0; i < functions.count; i++)
		go_share_lines(&functions.items[i]);
	free(search->findings);
	return functions;
}

struct symbol *functions_find_versions(size_t *count, struct binary *binary, const char *name)
{
	struct search search = { binary, { name }, name_pattern_of(name) };
	const struct symbol *symbols = binary_symbols(binary, count);
	struct symbol *versions = NULL;

	for (size_t i = 0; i < *count; i++) {
		if (symbols[i].version)
			match_symbol(&search, &symbols[i]);
	}
	*count = 0;
	drop_findings(&search, by_name_and_version, is_same_version);
	for (size_t i = 0; i < search.count; i++) {
		APPEND(versions, *count, *search.findings[i].symbol);
		finding_free(&search.findings[i]);
	}
	free(search.findings);
	name_pattern_free(&search.pattern);
	return versions;
}

struct functions functions_find(struct binary *binary, struct function_query query)
{
	struct search search = { binary, query, name_pattern_of(query.name) };
	size_t count;
	const struct symbol *symbols = binary_symbols(binary, &count);

	for (size_t i = 0; i < count; i++)
		match_symbol(&search, &symbols[i]);
	mark_versions(&search);
	drop_findings(&search, by_address_and_alias, is_same_code);
	search.by_entry_name = !query.version && !names_ifunc(&search);
	for (size_t i = 0; i < search.count; i++)
		identify(&search, &search.findings[i]);
	if (search.by_entry_name || search.identity_count)
		search_entries(&search);
	keep_in_file(&search, query.file);
	drop_findings(&search, by_address_and_alias, is_same_code);
	drop_findings(&search, by_match_and_name, matches_worse);
	name_pattern_free(&search.pattern);
	return group_findings(&search);
}

bool function_has(const struct function *function, const struct instance *instance)
{
	for (size_t i = 0; i < function->count; i++) {
		if (instance_entry(&function->instances[i])->addr == instance_entry(instance)->addr)
			return true;
	}
	return false;
}

void functions_free(struct functions *functions)
{
	for (struct function *function = functions->items; functions->count--; function++) {
		for (size_t i = 0; i < function->count; i++)
			free(function->instances[i].path);
		free(function->instances);
		free(function->name);
		free(function->twin);
	}
	free(functions->items);
	*functions = (struct functions){ 0 };
}
