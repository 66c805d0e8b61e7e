#include "probe/sites.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/code/exits.h"
#include "symbol/code/ifunc.h"
#include "symbol/code/machine_code.h"
#include "symbol/elf/split/split_units.h"
#include "symbol/go/functions.h"
#include "symbol/places/forwards.h"

_Static_assert(JUMP_ALWAYS == UPROBE_ALWAYS && JUMP_BY_REGISTER == UPROBE_BY_REGISTER,
	       "a jump's condition goes into its cookie as it is");

/* One place on its way to a resolved probe. */
struct job {
	struct resolved_probes *probes;
	struct resolved_probe *probe;
	struct binary *binary;
	const struct place *place;
	size_t plan;
	u64 origin;
	u64 refused; /* the address of an instruction that cannot be probed, or 0 */
	struct forwards forwards;
};

void resolved_probes_warn(struct resolved_probes *probes, char *warning)
{
	for (size_t i = 0; warning && i < probes->warning_count; i++) {
		if (!strcmp(probes->warnings[i], warning)) {
			free(warning);
			return;
		}
	}
	if (warning)
		APPEND(probes->warnings, probes->warning_count, warning);
}

#define WARN(job, ...) resolved_probes_warn((job)->probes, format_string(__VA_ARGS__))

void resolved_probes_free(struct resolved_probes *probes)
{
	for (size_t i = 0; i < probes->count; i++) {
		values_free(&probes->items[i].values);
		point_free(probes->items[i].point);
		free(probes->items[i].breakpoints);
	}
	for (size_t i = 0; i < probes->warning_count; i++)
		free(probes->warnings[i]);
	free(probes->items);
	free(probes->warnings);
}

bool breakpoint_at(struct breakpoint *breakpoint, struct binary *binary, u64 address, u64 origin,
		   bool keeps_vectors)
{
	uint64_t offset;

	address = probeable_address(binary, go_unrepeated_address(binary, address), keeps_vectors);
	if (!address || !binary_offset_of(binary, address, &offset))
		return false;
	*breakpoint = (struct breakpoint){ offset, .cookie.distance = (s32)(address - origin) };
	return true;
}

static void add_breakpoint(struct job *job, u64 address, union uprobe_cookie cookie)
{
	struct resolved_probe *probe = job->probe;
	struct breakpoint breakpoint;

	if (!breakpoint_at(&breakpoint, job->binary, address, job->origin,
			   probe->values.needs_vectors)) {
		job->refused = address;
		return;
	}
	cookie.site = job->plan;
	cookie.distance = breakpoint.cookie.distance;
	if (cookie.condition == UPROBE_BY_REGISTER) {
		s32 word = 0;

		binary_read(job->binary, address, &word, sizeof(word));
		cookie.distance = word;
	}
	breakpoint.cookie = cookie;
	breakpoint.order = site_order(&job->place->sites[job->plan % job->place->site_count]);
	APPEND(probe->breakpoints, probe->breakpoint_count, breakpoint);
}

static void add_jump(struct job *job, enum uprobe_kind kind, u64 address, int condition)
{
	if (condition < 0)
		job->refused = address;
	else
		add_breakpoint(job, address,
			       (union uprobe_cookie){ .kind = kind, .condition = condition });
}

/* The version that was called reports the entry, and also the return unless it has jumped away. */
static void add_forwards(struct job *job, bool at_return)
{
	for (size_t i = 0; i < job->forwards.count; i++) {
		const struct forward *forward = &job->forwards.items[i];

		job->plan = forward->site;
		job->origin = job->place->sites[job->plan].address;
		if (!at_return || forward->is_call)
			add_jump(job, at_return ? UPROBE_OTHER_VERSION_CALL : UPROBE_FORWARD,
				 forward->address, forward->condition);
	}
}

/* Padding that cannot be probed leads to a loop's head, where only arrivals by no jump count. */
static void add_entry(struct job *job, const struct site *site)
{
	u64 address = site->address;
	bool forwarded = forwards_lead_to(&job->forwards, job->plan);
	bool loops = site->back_jump_count;
	struct go_function go;

	if (go_function_at(job->binary, address, &go) && address == go.start &&
	    go_after_stack_check(&go) != address)
		return add_breakpoint(job, go_after_stack_check(&go),
				      (union uprobe_cookie){ .kind = UPROBE_HIT });
	if (!probeable_address(job->binary, address, job->probe->values.needs_vectors))
		address = after_padding(job->binary, address);
	for (struct instruction jump = { 0 };
	     address != site->address && next_jump_to(job->binary, address, &jump);) {
		add_jump(job, UPROBE_BACK_JUMP, jump.address, jump.condition);
		loops = true;
	}
	for (size_t i = 0; i < site->back_jump_count; i++)
		add_jump(job, UPROBE_BACK_JUMP, site->back_jumps[i].address,
			 site->back_jumps[i].condition);
	add_breakpoint(
		job, address,
		(union uprobe_cookie){ .kind = loops || forwarded ? UPROBE_LOOP_HEAD : UPROBE_HIT,
				       .has_jumps = forwarded });
}

static void add_exits(struct job *job, const struct site *site)
{
	static const u8 kinds[] = { [EXIT_BY_RETURN] = UPROBE_RETURN,
				    [EXIT_BY_JUMP] = UPROBE_TAIL_CALL,
				    [EXIT_BORROWED] = UPROBE_BACK_JUMP };
	struct function_exits exits = function_exits_of(job->binary, site->address);
	bool jumps = job->forwards.count, leaves_by_jump = false;

	for (size_t i = 0; i < exits.count; i++)
		jumps |= exits.items[i].kind != EXIT_BY_RETURN;
	for (const struct function_exit *exit = exits.items; exit < exits.items + exits.count;
	     exit++) {
		if (forwards_leave_at(&job->forwards, exit->address))
			continue;
		leaves_by_jump |= exit->is_direct;
		add_breakpoint(job, exit->address,
			       (union uprobe_cookie){ .kind = kinds[exit->kind],
						      .condition = exit->condition,
						      .has_jumps = jumps });
	}
	if (leaves_by_jump &&
	    go_function_at(job->binary, site->address, &(struct go_function){ 0 }))
		exits.doubt = "it ends in a tail call, during which Go may move the stack";
	if (exits.doubt)
		WARN(job, "returns of %s may be missed: %s", job->place->function, exits.doubt);
	else if (!exits.count)
		WARN(job, "%s never returns", job->place->function);
	free(exits.items);
}

static bool has_breakpoint(const struct resolved_probe *probe, u64 offset, enum uprobe_kind kind)
{
	for (size_t i = 0; i < probe->breakpoint_count; i++) {
		if (probe->breakpoints[i].offset == offset &&
		    probe->breakpoints[i].cookie.kind == kind)
			return true;
	}
	return false;
}

/*
 * Where one site jumps into the middle of another, as memcpy's implementations do, the other's
 * return serves both.
 */
static void drop_jumps_between_sites(struct resolved_probe *probe)
{
	struct breakpoint *kept = allocate(probe->breakpoint_count + 1, sizeof(*kept));
	size_t count = 0;

	for (size_t i = 0; i < probe->breakpoint_count; i++) {
		const struct breakpoint *at = &probe->breakpoints[i];
		bool is_jump =
			at->cookie.kind == UPROBE_TAIL_CALL || at->cookie.kind == UPROBE_BACK_JUMP;

		if (!is_jump || !has_breakpoint(probe, at->offset, UPROBE_BACK_JUMP) ||
		    !has_breakpoint(probe, at->offset, UPROBE_TAIL_CALL))
			kept[count++] = *at;
	}
	free(probe->breakpoints);
	probe->breakpoints = kept;
	probe->breakpoint_count = count;
}

static bool has_site_at(const struct place *place, u64 address)
{
	for (size_t i = 0; i < place->site_count; i++) {
		if (place->sites[i].address == address)
			return true;
	}
	return false;
}

static void replace_resolvers(struct job *job, struct place *place)
{
	struct site *sites = place->sites;
	size_t count = place->site_count;

	place->sites = NULL;
	place->site_count = 0;
	/* These come first, as an old version may be one of the new one's implementations. */
	for (struct site *site = sites; site < sites + count; site++) {
		if (!site->ifunc)
			APPEND(place->sites, place->site_count, *site);
	}
	for (struct site *site = sites; site < sites + count; site++) {
		if (!site->ifunc)
			continue;

		struct implementations found = ifunc_implementations(job->binary, site->address);

		for (size_t i = 0; i < found.count; i++) {
			if (has_site_at(place, found.addresses[i]))
				continue;

			struct site chosen = site_at(job->binary, found.addresses[i]);

			/* In a stripped library, no symbol says so. */
			chosen.at_entry |= !chosen.inlined;
			chosen.version = site->version;
			APPEND(place->sites, place->site_count, chosen);
		}
		if (!found.count && !found.incomplete)
			WARN(job,
			     "cannot tell which code the IFUNC %s chooses, so its calls are not seen",
			     place->function);
		if (found.incomplete)
			WARN(job,
			     "%s is an IFUNC that may choose code outside %s, such as the vDSO's, whose calls are not seen",
			     place->function, binary_path(job->binary));
		free(found.addresses);
		site_free(site);
	}
	free(sites);
}

static struct point *point_for(const struct place *place, const struct binary *binary,
			       const struct spec *spec)
{
	struct point *point = point_new(POINT_USER_PROBE, place->group, place->name);
	char *text = format_string("%s:%s", binary_path(binary), spec->place.text);

	point->place = point_keep_text(point, text);
	point->flags = spec->is_return ? POINT_AT_RETURN : 0;
	free(text);
	return point;
}

/* They are armed as the entries of a probe would be, with the plans that follow the returns'. */
static void add_keeping_entries(struct job *job)
{
	const struct probe_values *values = &job->probe->values;

	for (size_t i = 0; i < values->entry_plan_count; i++) {
		job->plan = values->plan_count + i;
		job->origin = job->place->sites[i].address;
		if (values->plans[job->plan].step_count)
			add_entry(job, &job->place->sites[i]);
	}
}

static bool resolve_place(struct job *job, const struct probe_request *request, struct error *error)
{
	const struct place *place = job->place;
	struct value_request wanted = { request->spec, request->filter, request->string_limit,
					job->binary,   place->sites,	place->site_count };
	struct resolved_probes *probes = job->probes;

	APPEND(probes->items, probes->count,
	       ((struct resolved_probe){ point_for(place, job->binary, request->spec) }));
	job->probe = &probes->items[probes->count - 1];
	if (!values_compile(&job->probe->values, job->probe->point, &wanted, error))
		return false;
	if (place->warning)
		WARN(job, "%s", place->warning);
	if (job->probe->values.warning)
		WARN(job, "%s", job->probe->values.warning);
	add_keeping_entries(job);
	if (job->refused)
		WARN(job,
		     "the kernel cannot probe the entry of %s, so its parameters are unreadable",
		     place->function);
	job->refused = 0;
	job->forwards = forwards_among(job->binary, place->sites, place->site_count);
	for (job->plan = 0; job->plan < place->site_count; job->plan++) {
		const struct site *site = &place->sites[job->plan];

		job->origin = site->address;
		if (request->spec->is_return)
			add_exits(job, site);
		else
			add_entry(job, site);
	}
	if (request->spec->is_return && place->site_count > 1)
		drop_jumps_between_sites(job->probe);
	add_forwards(job, request->spec->is_return);
	free(job->forwards.items);
	return true;
}

/* Among many places, or many sites, one that cannot be probed does not fail the rest. */
static bool check_refusal(struct job *job, const struct spec *spec, bool alone, struct error *error)
{
	if (!job->refused)
		return true;

	const char *name =
		binary_arch(job->binary)->judge_probe(job->binary, job->refused, false).name;

	if (alone && !job->probe->breakpoint_count)
		return SPEC_FAIL(error, spec, spec->place, "choose a line or an offset nearby",
				 "the kernel cannot probe the '%s' instruction at %#llx", name,
				 job->refused);
	WARN(job,
	     "hits of %s will be missed: the kernel cannot probe the '%s' instruction at %#llx",
	     job->place->name, name, job->refused);
	return true;
}

bool probe_sites_plan(struct resolved_probes *probes, struct binary *binary,
		      const struct probe_request *request, struct places *places,
		      struct error *error)
{
	const struct spec *spec = request->spec;
	bool ok = true;

	if (!binary_has_known_arch(binary))
		return SPEC_FAIL(error, spec, spec->place, NULL,
				 "probes work only in x86 and arm64 code");
	if (spec->is_return && !binary_arch(binary)->has_return_probes)
		return SPEC_FAIL(error, spec, spec->place, "probe its last line instead",
				 "%%return works only in x86-64 code or arm64 code");
	if (binary_split_problem(binary))
		resolved_probes_warn(probes, format_string("hits in inlined code may be missed: %s",
							   binary_split_problem(binary)));
	for (struct place *place = places->items; ok && place < places->items + places->count;
	     place++) {
		struct job job = { probes, .binary = binary, .place = place };

		replace_resolvers(&job, place);
		if (place->site_count)
			ok = resolve_place(&job, request, error) &&
			     check_refusal(&job, spec, places->count == 1, error);
		else if (places->count == 1)
			ok = SPEC_FAIL(error, spec, spec->place, "name the implementation itself",
				       "cannot tell which code the IFUNC %s chooses",
				       place->function);
	}
	return ok;
}

bool probe_sites_resolve(struct resolved_probes *probes, struct binary *binary,
			 const struct probe_request *request, struct error *error)
{
	struct places places = { 0 };

	if (!places_resolve(&places, binary, request->spec, request->source_folder, error))
		return false;

	bool ok = probe_sites_plan(probes, binary, request, &places, error);

	places_free(&places);
	return ok;
}
