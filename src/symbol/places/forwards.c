#include "symbol/places/forwards.h"

#include "base/memory.h"
#include "symbol/code/exits.h"
#include "symbol/code/slots.h"
#include "symbol/places/functions.h"

struct search {
	struct binary *binary;
	const struct site *sites;
	size_t site_count;
	const struct site *from;
	struct forwards found;
};

/* A site may be after the prologue, or in one of an IFUNC's implementations. */
static bool is_entered_at(const struct site *site, uint64_t address)
{
	return site->address == address || (site->symbol && site->symbol->address == address) ||
	       (site->version->type == STT_GNU_IFUNC && site->version->address == address);
}

static bool is_own_instruction(const struct site *site, uint64_t address)
{
	for (size_t i = 0; site->inlined && i < site->scopes.count; i++) {
		if (entry_is_function(&site->scopes.entries[i]))
			return dwarf_haspc(&site->scopes.entries[i], address) > 0;
	}
	return true;
}

static void consider(void *context, const struct instruction *instruction)
{
	struct search *search = context;
	bool calls = instruction->control == CONTROL_CALL;

	if ((!calls && !instruction_jumps(instruction)) ||
	    !is_own_instruction(search->from, instruction->address))
		return;

	uint64_t destination = branch_destination(search->binary, instruction);

	for (size_t i = 0; destination && i < search->site_count; i++) {
		const struct site *site = &search->sites[i];

		if (!site->inlined && versions_differ(site->version, search->from->version) &&
		    is_entered_at(site, destination))
			APPEND(search->found.items, search->found.count,
			       ((struct forward){ instruction->address,
						  calls ? JUMP_ALWAYS : instruction->condition,
						  calls, i }));
	}
}

struct forwards forwards_among(struct binary *binary, const struct site *sites, size_t count)
{
	struct search search = { binary, sites, count };

	for (const struct site *from = sites; from < sites + count; from++) {
		search.from = from;
		if (from->version)
			visit_function_code(binary,
					    from->symbol ? from->symbol->address : from->address,
					    consider, &search);
	}
	return search.found;
}

bool forwards_lead_to(const struct forwards *forwards, size_t site)
{
	for (size_t i = 0; i < forwards->count; i++) {
		if (forwards->items[i].site == site)
			return true;
	}
	return false;
}

bool forwards_leave_at(const struct forwards *forwards, uint64_t address)
{
	for (size_t i = 0; i < forwards->count; i++) {
		if (forwards->items[i].address == address)
			return true;
	}
	return false;
}
