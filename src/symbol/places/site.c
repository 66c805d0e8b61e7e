#include "symbol/places/site.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "symbol/places/body.h"
#include "symbol/places/function_name.h"

Dwarf_Die *site_function(const struct site *site)
{
	for (size_t i = 0; i < site->scopes.count; i++) {
		if (entry_is_function(&site->scopes.entries[i]))
			return &site->scopes.entries[i];
	}
	return NULL;
}

uint64_t site_order(const struct site *site)
{
	uint64_t view = site->is_marked ? MIN(site->view, UINT16_MAX) : 0, depth = 0;

	for (size_t i = 0; i < site->scopes.count; i++)
		depth += dwarf_tag(&site->scopes.entries[i]) == DW_TAG_inlined_subroutine;
	return view << 48 | depth << 32 | (uint32_t)site->line;
}

static struct site site_with(struct binary *binary, uint64_t address, struct scopes scopes)
{
	struct site site = { address, .symbol = binary_symbol_at(binary, address),
			     .scopes = scopes };
	const char *name = site.symbol ? site.symbol->name : "";
	Dwarf_Die *function = site_function(&site);
	uint64_t start;

	site.inlined = function && dwarf_tag(function) == DW_TAG_inlined_subroutine;
	site.at_entry =
		!site.inlined &&
		((function && entry_start(function, &start) && start == address) ||
		 (site.symbol && site.symbol->address == address && !strstr(name, ".cold")));
	site.cloned = strstr(name, ".isra") || strstr(name, ".constprop") ||
		      strstr(name, ".specialized") || name_is_continuation(name);

	Dwarf_Line *row =
		scopes.count ? dwarf_getsrc_die(&scopes.entries[scopes.count - 1], address) : NULL;

	if (row && !dwarf_lineno(row, &site.line))
		site.file = dwarf_linesrc(row, NULL, NULL);
	return site;
}

struct site site_at(struct binary *binary, uint64_t address)
{
	Dwarf_Die subprogram;
	uint64_t start;

	if (subprogram_at(binary, address, &subprogram) && entry_start(&subprogram, &start) &&
	    start == address)
		return site_with(binary, address, scopes_within(&subprogram, 1, address));
	return site_with(binary, address, scopes_at(binary, address));
}

struct site site_in(struct binary *binary, const struct instance *instance, uint64_t address)
{
	if (instance->length)
		return site_with(binary, address,
				 scopes_within(instance->path, instance->length, address));
	return site_with(binary, address,
			 instance->ifunc ? (struct scopes){ 0 } : scopes_at(binary, address));
}

void site_free(struct site *site)
{
	free(site->scopes.entries);
	free(site->back_jumps);
}

void add_doubt(struct sites *sites, const struct instance *copy, enum doubt_kind kind,
	       int other_line)
{
	struct source_position call = entry_call(instance_entry(copy));

	for (size_t i = sites->doubt_count; i-- && sites->doubts[i].address == copy->address;) {
		if (sites->doubts[i].kind == kind)
			return;
	}
	APPEND(sites->doubts, sites->doubt_count,
	       ((struct doubt){ kind, copy->address, call.file, call.line, other_line }));
}
