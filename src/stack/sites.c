#include "stack/sites.h"

#include "base/memory.h"
#include "base/scoped.h"
#include "base/size_units.h"
#include "stack/site_names.h"
#include "symbol/code/slots.h"
#include "symbol/elf/demangle.h"
#include "symbol/go/table.h"
#include "symbol/unwind/flow.h"
#include "symbol/unwind/frame_tables.h"

#define TRUSTED_SCORE 16
#define SMALL_FILE_LIMIT (4 * MB) /* up to here, all can be read in little time */

/*
 * The kernel and makecontext() plant return addresses that follow no call: the start of a signal's
 * trampoline, or of the function that ends a coroutine. The trampoline's last instruction is its
 * system call.
 */
static void choose_rule(struct code_site *site, struct binary *binary, enum site_kind kind)
{
	bool is_return = kind == SITE_RETURN;
	struct go_function go;

	site->inside = site->address - is_return;
	site->rule = unwind_rule_at(binary, site->inside);
	if (site->follows_call || kind == SITE_INTERRUPTED)
		return;
	if (site->rule && site->rule->signal_frame) {
		site->inside = site->address;
		site->is_planted = true;
		return;
	}

	/* Go's sigpanic has a signal frame's rule too, and another function may follow at once. */
	if (!is_return && go_function_at(binary, site->address, &go) && go.start == site->address)
		return;

	struct unwind_rule *other = unwind_rule_at(binary, site->address - !is_return);

	if (other && (other->signal_frame || (is_return && !site->rule))) {
		other->outermost |= !other->signal_frame;
		free(site->rule);
		site->rule = other;
		site->inside = site->address - !is_return;
		site->is_planted = true;
	} else {
		free(other);
	}
}

static void read_site(struct code_site *site, struct binary *binary, enum site_kind kind)
{
	const struct arch *arch = binary_arch(binary);
	struct instruction call;

	if (kind == SITE_RETURN && instruction_at(binary, site->address - arch->call_size, &call) &&
	    call.control == CONTROL_CALL && call.length == arch->call_size &&
	    binary_has_code_at(binary, call.target))
		site->called = call.target;
	site->follows_call =
		site->called || (kind == SITE_RETURN && follows_call(binary, site->address));
	choose_rule(site, binary, kind);
	if (site->rule)
		site->rule->has_frame_record |= rule_shows_frame_record(arch, site->rule);
	site->symbol = binary_symbol_at(binary, site->inside);
}

static struct frame_definition frame_at(const struct code_mapping *mapping,
					const struct object *object, u64 ip, enum site_kind kind)
{
	return (struct frame_definition){ ip, ip - mapping->start + mapping->offset - object->start,
					  .flags = kind == SITE_RETURN ? FRAME_RETURN : 0 };
}

static struct code_site *examine(struct frames *frames, const struct code_mapping *mapping, u64 ip,
				 enum site_kind kind)
{
	bool is_return = kind == SITE_RETURN;
	u64 offset = ip - is_return - mapping->start + mapping->offset;
	struct object *object = object_at(mapping->object, offset);
	struct binary *binary = object_binary(object);
	struct code_site *site = allocate(1, sizeof(*site) + INLINE_DEPTH_LIMIT * sizeof(u32));
	struct frame_definition fixed = frame_at(mapping, object, ip, kind);
	struct error warning;
	uint64_t address;

	if (binary && frames->options.from_perf)
		binary_prefer_perf_aliases(binary);
	if (binary && binary_address_of(binary, offset, &address)) {
		site->object = object;
		site->address = address + is_return;
		read_site(site, binary, kind);
		site->frame_count =
			define_site_frames(frames, site, object, fixed, NULL, site->frames);
	}
	if (frames->options.warn && object_warning(object, &warning))
		frames->options.warn(&warning);
	/* The file may have been overwritten while it was read. */
	if (!site->frame_count || !object_binary(object)) {
		free(site->rule);
		memset(site, 0, sizeof(*site));
		site->unreadable = true;
		site->frames[site->frame_count++] =
			frames_define(frames, fixed, (struct frame_texts){ object->path });
	}
	return reallocate(site, 1, sizeof(*site) + site->frame_count * sizeof(u32));
}

static u64 key_of(const struct code_mapping *mapping, u64 ip, enum site_kind kind, bool at_calls)
{
	return (ip - mapping->start) << 3 | at_calls << 2 | kind;
}

struct code_site *sites_find(struct frames *frames, struct code_mapping *mapping, u64 ip,
			     enum site_kind kind)
{
	if (!mapping || !mapping->object)
		return NULL;

	u64 key = key_of(mapping, ip, kind, frames->options.at_calls);
	struct code_site *site = hash_map_find(&mapping->sites, key);

	if (!site)
		hash_map_put(&mapping->sites, key, site = examine(frames, mapping, ip, kind));
	return site;
}

struct code_site *sites_ensure(struct code_mapping *mapping, u64 ip, enum site_kind kind)
{
	return hash_map_ensure(&mapping->sites, key_of(mapping, ip, kind, false),
			       sizeof(struct code_site));
}

static bool needs_flow(struct binary *binary, const struct code_site *site, enum site_kind kind)
{
	if (!site->rule)
		return kind != SITE_RETURN || site->follows_call;
	return kind != SITE_RETURN && binary_arch(binary)->has_link_register &&
	       !site->rule->signal_frame && !site->rule->outermost &&
	       !section_named(binary_elf(binary), ".gopclntab") &&
	       unwind_row_is_stale(binary, site->address);
}

void sites_complete_rule(struct code_mapping *mapping, struct code_site *site, enum site_kind kind,
			 bool for_chain)
{
	struct binary *binary =
		site->rule && kind == SITE_RETURN ? NULL : object_binary(site->object);

	site->sought_flow = true;
	if (!binary || !needs_flow(binary, site, kind))
		return;

	struct unwind_rule *rule =
		unwind_rule_from_flow(binary, site->address, kind == SITE_RETURN);

	if (!rule)
		return;
	free(site->rule);
	site->rule = rule;

	bool saves_record = rule_saves_frame_record(binary_arch(binary), rule);

	if (for_chain && saves_record && !rule->has_frame_record)
		rule->has_frame_record =
			flow_sets_frame_pointer(binary, site->address, kind == SITE_RETURN);
	if (kind == SITE_RETURN && !rule->outermost &&
	    section_header(binary_elf(binary), ".text").sh_size > SMALL_FILE_LIMIT)
		mapping->frame_pointer_score += saves_record ? 1 : -TRUSTED_SCORE;
}

bool sites_keep_frame_pointers(const struct code_mapping *mapping)
{
	return mapping->frame_pointer_score >= TRUSTED_SCORE;
}

static bool may_hold(const struct symbol *symbol, u64 address)
{
	return !symbol->size || address - symbol->address < symbol->size;
}

/* The dynamic linker's resolver is on the way to any import, and an IFUNC leads anywhere. */
static bool may_be_import(struct binary *binary, const struct code_site *callee, const char *name)
{
	const struct symbol *own = callee->symbol;

	if (own && (!strcmp(own->name, name) || strstr(own->name, "_dl_runtime")))
		return true;
	FOR_EACH_SYMBOL_NAMED (alias, binary, name) {
		if (own && alias->address == own->address)
			return true;
	}

	const struct symbol *named = binary_symbol_named(binary, name);

	return named ? named->type == STT_GNU_IFUNC || may_hold(named, callee->inside) : !own;
}

/*
 * As compilers name them: main.cold, parse.part.0. Without a name, a cold part shows by the frame
 * that it begins with.
 */
static bool may_be_part_of(struct binary *binary, const struct code_site *site, const char *name)
{
	const struct symbol *part = site->symbol;
	struct code_range range;

	if (part)
		return strstr(part->name, ".cold") || (!strncmp(part->name, name, strlen(name)) &&
						       part->name[strlen(name)] == '.');
	return !code_range_at(binary, site->inside, &range) ||
	       frame_rule_at(binary, range.start).offset !=
		       return_address_size(binary_arch(binary));
}

/* The name of the function that was called, if the callee's frame is in another; else NULL. */
static const char *skipped_function(struct code_site *site, const struct code_site *callee)
{
	struct binary *binary = object_binary(site->object);
	bool is_same_file = site->object == callee->object;
	struct code_range stub;

	if (!binary)
		return NULL;

	const char *import = stub_target(binary, site->called, &stub);
	const struct symbol *symbol = import ? NULL : binary_symbol_at(binary, site->called);
	const char *name = symbol && symbol->address == site->called ? symbol->name : import;

	site->calls_unnamed = !name;
	if (!name || (is_same_file && (import ? range_holds(stub, callee->inside)
					      : may_hold(symbol, callee->inside))))
		return NULL;
	binary = object_binary(callee->object);
	if (!binary || (import && may_be_import(binary, callee, import)))
		return NULL;
	return may_be_part_of(binary, callee, name) ? NULL : name;
}

u32 sites_first_frame(struct frames *frames, const struct code_mapping *mapping,
		      struct code_site *site, u64 ip, const struct code_site *callee)
{
	const void *function = callee->symbol ? (const void *)callee->symbol : callee;

	if (site->calls_unnamed || (callee->symbol && callee->object == site->object &&
				    callee->symbol->address == site->called))
		return site->frames[0];
	if (site->checked_callee != function) {
		const char *name = skipped_function(site, callee);

		site->checked_callee = function;
		site->has_via = name;
		if (name && !site->via_frame) {
			SCOPED_MEMORY char *via = demangle(name, false);
			u32 ids[INLINE_DEPTH_LIMIT];

			define_site_frames(frames, site, site->object,
					   frame_at(mapping, site->object, ip, SITE_RETURN), via,
					   ids);
			site->via_frame = *ids;
		}
	}
	return site->has_via ? site->via_frame : site->frames[0];
}
