#include "symbol/places/go_source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "symbol/code/machine_code.h"

static struct source_position position_at(Dwarf_Die *entry, uint64_t address)
{
	struct source_position position = { 0 };
	Dwarf_Die unit;
	Dwarf_Line *row =
		dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_getsrc_die(&unit, address) : NULL;

	if (row && !dwarf_lineno(row, &position.line))
		position.file = dwarf_linesrc(row, NULL, NULL);
	return position;
}

/* The file, and some line of the function's own. */
static struct source_position own_position(const struct instance *instance)
{
	Dwarf_Die child;

	FOR_EACH_CHILD (&child, instance_entry(instance)) {
		if (entry_is_function(&child) && dwarf_haspc(&child, instance->address) > 0)
			return entry_call(&child);
	}
	return position_at(instance->path, instance->address);
}

/* A function that calls makes a frame first, with the line of its `func`. */
static bool makes_call(struct binary *binary, const struct instance *instance)
{
	struct instruction next;
	Dwarf_Addr end = 0;

	dwarf_highpc(instance->path, &end);
	for (uint64_t at = instance->address; at < end && instruction_at(binary, at, &next);
	     at += next.length) {
		if (next.control == CONTROL_CALL)
			return true;
	}
	return false;
}

void go_complete_declaration(struct instance *instance, struct binary *binary)
{
	struct source_position *declaration = &instance->declaration;

	if (!declaration->file)
		declaration->file = own_position(instance).file;
	if (!declaration->line && instance->length == 1 && makes_call(binary, instance))
		declaration->line = position_at(instance->path, instance->address).line;
}

/* Whatever the type arguments: "main.(*List[int]).Push". */
static bool is_same_function(const struct instance *left, const struct instance *right)
{
	const char *a = dwarf_diename(instance_entry(left)) ?: "";
	const char *b = dwarf_diename(instance_entry(right)) ?: "";

	return !strncmp(a, b, strcspn(a, "[") + 1) &&
	       !strcmp(strrchr(a, ']') ?: "", strrchr(b, ']') ?: "");
}

void go_share_lines(struct function *copies)
{
	struct instance *end = copies->instances + copies->count;

	for (const struct instance *known = copies->instances; known < end; known++) {
		if (known->length != 1 || !known->declaration.line ||
		    entry_language(known->path) != LANGUAGE_GO)
			continue;
		for (struct instance *other = copies->instances; other < end; other++) {
			if (other->length && !other->declaration.line &&
			    is_same_function(known, other))
				other->declaration.line = known->declaration.line;
		}
	}
}

int go_closure_depth(Dwarf_Die *function)
{
	const char *name = dwarf_diename(function) ?: "";
	int depth = 0;

	name = strrchr(name, ']') ?: strrchr(name, '/') ?: name;
	for (const char *at = name; (at = strpbrk(at, ".-")); at++)
		depth += starts_with(at, "-range") || (depth && isdigit((unsigned char)at[1])) ||
			 (starts_with(at, ".func") && isdigit((unsigned char)at[strlen(".func")]));
	return depth;
}

static int start_line(const struct instance *instance)
{
	return instance->declaration.line ?: own_position(instance).line;
}

void go_keep_function(struct function *copies, const struct function *function)
{
	struct instance *all = copies->instances;
	int first = start_line(function->instances), end = INT32_MAX;
	int depth = go_closure_depth(instance_entry(function->instances));
	size_t count = copies->count;

	for (size_t i = 0; i < count; i++) {
		if (!is_same_function(function->instances, &all[i]) &&
		    start_line(&all[i]) > first &&
		    go_closure_depth(instance_entry(&all[i])) <= depth)
			end = MIN(end, start_line(&all[i]));
	}
	copies->count = 0;
	for (size_t i = 0; i < count; i++) {
		if (is_same_function(function->instances, &all[i]) ||
		    (start_line(&all[i]) >= first && start_line(&all[i]) < end &&
		     go_closure_depth(instance_entry(&all[i])) > depth))
			all[copies->count++] = all[i];
		else
			free(all[i].path);
	}
}

static int closure_depth_of(const struct site *site)
{
	Dwarf_Die *function = site_function(site);

	return function && entry_language(function) == LANGUAGE_GO ? go_closure_depth(function) : 0;
}

void go_drop_closures(struct sites *sites, size_t first)
{
	size_t count = sites->count;
	int least = INT32_MAX;

	for (size_t i = first; i < count; i++)
		least = MIN(least, closure_depth_of(&sites->items[i]));
	sites->count = first;
	for (size_t i = first; i < count; i++) {
		if (closure_depth_of(&sites->items[i]) == least)
			sites->items[sites->count++] = sites->items[i];
		else
			site_free(&sites->items[i]);
	}
}
