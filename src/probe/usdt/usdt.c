#include "probe/usdt/usdt.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "probe/usdt/argument.h"
#include "probe/usdt/operand.h"

/* Sites of one probe whose arguments fit the same fields. Nearly always that is all of them. */
struct family {
	struct usdt_type types[USDT_ARGUMENT_LIMIT];
	size_t type_count;
	struct usdt_note *sites;
	size_t site_count;
};

struct job {
	struct resolved_probes *probes;
	struct binary *binary;
	const struct probe_request *request;
	struct usdt_arguments arguments;
	struct usdt_operand operands[USDT_ARGUMENT_LIMIT]; /* of the site in hand */
	size_t operand_count;
	const struct usdt_note *site;
};

/* In DTrace's spelling, "gc-start" is "gc__start". */
static bool name_matches(const char *pattern, const char *name)
{
	struct buffer spelled = { 0 };

	for (const char *c = pattern; *c; c++)
		buffer_add(&spelled, *c == '-' ? "__" : c, *c == '-' ? 2 : 1);

	bool matches = !fnmatch(pattern, name, 0) || !fnmatch(buffer_text(&spelled), name, 0);

	buffer_free(&spelled);
	return matches;
}

bool usdt_matches(const struct spec *spec, const struct usdt_note *note)
{
	return (!spec->group.text || !fnmatch(spec->group.text, note->provider, 0)) &&
	       name_matches(spec->name.text, note->name);
}

bool usdt_check_arguments(const struct spec *spec, struct error *error)
{
	struct usdt_arguments arguments;
	bool ok = usdt_arguments_of(&arguments, spec, USDT_ARGUMENT_LIMIT, error);

	free(arguments.items);
	return ok;
}

/* Makes `into` hold the values of both. */
static bool widen(struct usdt_type *into, struct usdt_type other)
{
	if (into->is_float || other.is_float)
		return into->is_float == other.is_float && into->size == other.size;
	if (into->is_signed != other.is_signed) {
		struct usdt_type *unsigned_one = into->is_signed ? &other : into;

		unsigned_one->size *= 2;
		into->is_signed = true;
	}
	into->size = MAX(into->size, other.size);
	return into->size <= 16;
}

static bool join(struct family *family, const struct job *job)
{
	struct family joined = *family;

	for (size_t i = 0; i < job->operand_count; i++) {
		if (i >= joined.type_count)
			joined.types[joined.type_count++] = job->operands[i].type;
		else if (!widen(&joined.types[i], job->operands[i].type))
			return false;
	}
	APPEND(joined.sites, joined.site_count, *job->site);
	*family = joined;
	return true;
}

static void take_site(struct job *job, const struct usdt_note *site)
{
	job->site = site;
	job->operand_count = usdt_operands_parse(job->operands, site->arguments, site->arch);
}

static const struct value_type *field_type(const struct usdt_argument *argument,
					   const struct family *family, struct point *point)
{
	struct usdt_type type = { sizeof(u64) };

	if (!argument->offset_count && argument->index < family->type_count)
		type = family->types[argument->index];
	if (argument->has_cast)
		return cast_type(&argument->cast, point, MIN(type.size, sizeof(u64)));
	return point_add_scalar(point, type.is_float ? VALUE_FLOAT : VALUE_INTEGER, type.size,
				type.is_signed ? VALUE_SIGNED : 0);
}

/* As in perf, the last +OFFSET() before a string or an array only says where that begins. */
static struct operand follow(const struct job *job, const struct usdt_argument *argument,
			     struct point_plan *plan, struct operand value)
{
	unsigned int word = binary_arch(job->binary)->word_size;

	for (size_t i = 0; i < argument->offset_count; i++) {
		bool last = i + 1 == argument->offset_count && argument->has_cast;

		value = operand_plus(value, argument->offsets[i]);
		if (!last)
			value = point_plan_load(plan, value, word);
		else if (!cast_takes_address(&argument->cast))
			value = point_plan_load(plan, value,
						MIN(argument->cast.size ?: word, sizeof(u64)));
	}
	return value;
}

static void put_number(struct point_plan *plan, struct usdt_type own, struct operand low,
		       struct operand high)
{
	u32 size = plan->field->type->size;

	point_plan_put_value(plan, 0, MIN(size, sizeof(u64)), low);
	if (size <= sizeof(u64))
		return;
	if (own.size <= sizeof(u64))
		high = own.is_signed ? point_plan_calculate(plan, ARITH_SHIFT_SIGNED, low,
							    operand_constant(63))
				     : operand_constant(0);
	point_plan_put_value(plan, sizeof(u64), sizeof(u64), high);
}

static void plan_field(struct job *job, const struct usdt_argument *argument,
		       struct point_plan *plan)
{
	const struct usdt_operand *operand = &job->operands[argument->index];
	struct operand low, high;
	struct error cause;

	if (!usdt_operand_plan(operand, job->binary, job->site->address, plan, &low, &high,
			       &cause)) {
		point_plan_abandon_field(plan, VALUE_UNREADABLE);
		resolved_probes_warn(job->probes,
				     format_string("arg%zu of %s (%s) cannot be read: %s",
						   argument->index + 1, plan->point->full_name,
						   operand->text, cause.message));
		return;
	}
	low = follow(job, argument, plan, low);
	if (argument->has_cast)
		cast_put(&argument->cast, plan, low);
	else
		put_number(plan, operand->type, low, high);
	point_plan_end_field(plan);
}

static bool plan_site(struct job *job, struct resolved_probe *probe, struct error *error)
{
	struct point_plan *plan = &probe->values.plans[probe->values.plan_count++];

	point_plan_init(plan, probe->point, SPACE_USER);
	plan->string_limit = job->request->string_limit ?: plan->string_limit;
	for (size_t i = 0; i < job->arguments.count; i++) {
		if (job->arguments.items[i].index >= job->operand_count)
			continue;
		point_plan_begin_field(plan, &probe->point->fields[i]);
		plan_field(job, &job->arguments.items[i], plan);
	}
	if (!point_plan_finish(plan, job->request->filter, error))
		return false;
	probe->values.needs_vectors |= plan->steps[0].flags & SITE_NEEDS_VECTORS;
	return true;
}

static void add_breakpoint(struct job *job, struct resolved_probe *probe)
{
	const struct usdt_note *site = job->site;
	struct breakpoint breakpoint;
	uint64_t semaphore = 0;

	if (!breakpoint_at(&breakpoint, job->binary, site->address, site->address, true)) {
		resolved_probes_warn(
			job->probes,
			format_string(
				"hits of %s will be missed: its site at %#lx cannot be probed safely",
				probe->point->full_name, site->address));
		return;
	}
	if (site->semaphore && (site->semaphore % sizeof(u16) ||
				!binary_offset_of(job->binary, site->semaphore, &semaphore)))
		resolved_probes_warn(
			job->probes,
			format_string(
				"%s may never fire: the kernel cannot count its semaphore, which is not in the .probes section",
				probe->point->full_name));
	breakpoint.semaphore = semaphore;
	breakpoint.cookie.site = probe->values.plan_count - 1;
	APPEND(probe->breakpoints, probe->breakpoint_count, breakpoint);
}

static struct point *point_for(const struct usdt_note *note, const struct binary *binary)
{
	char *system = format_string("sdt_%s", note->provider);
	char *place = format_string("%s:%s:%s", binary_path(binary), note->provider, note->name);
	struct point *point = point_new(POINT_USDT, system, note->name);

	point->place = point_keep_text(point, place);
	free(system);
	free(place);
	return point;
}

static bool resolve_family(struct job *job, const struct family *family, struct error *error)
{
	struct resolved_probes *probes = job->probes;
	const struct spec *spec = job->request->spec;

	APPEND(probes->items, probes->count,
	       ((struct resolved_probe){ point_for(family->sites, job->binary) }));

	struct resolved_probe *probe = &probes->items[probes->count - 1];

	for (size_t i = 0; i < job->arguments.count; i++) {
		const struct usdt_argument *argument = &job->arguments.items[i];
		const struct value_type *type = field_type(argument, family, probe->point);

		if (!type || !point_add_field(probe->point, argument->name, type))
			return SPEC_FAIL(error, spec, spec->place,
					 "ask for fewer or shorter arrays",
					 "the values do not fit in one event");
	}
	probe->values.plans = allocate(family->site_count, sizeof(*probe->values.plans));
	for (size_t i = 0; i < family->site_count; i++) {
		take_site(job, &family->sites[i]);
		if (!plan_site(job, probe, error))
			return false;
		add_breakpoint(job, probe);
	}
	return true;
}

static bool resolve_probe(struct job *job, const struct usdt_note *sites, size_t site_count,
			  struct error *error)
{
	struct family *families = allocate(site_count, sizeof(*families));
	size_t available = 0;

	for (size_t i = 0; i < site_count; i++) {
		/* Identical code may have been folded. */
		if (i && sites[i].address == sites[i - 1].address)
			continue;
		take_site(job, &sites[i]);
		available = MAX(available, job->operand_count);
		for (struct family *family = families; !join(family, job); family++)
			continue;
	}

	bool ok = usdt_arguments_of(&job->arguments, job->request->spec, available, error);

	for (size_t i = 0; i < site_count && families[i].site_count; i++) {
		ok = ok && resolve_family(job, &families[i], error);
		free(families[i].sites);
	}
	free(job->arguments.items);
	free(families);
	return ok;
}

static bool is_note_of(const struct usdt_note *note, const char *provider, const char *prefix)
{
	return !strcmp(note->provider, provider) && !strncmp(note->name, prefix, strlen(prefix));
}

/*
 * Python 3.11 passes its probes on functions only while the one on lines is on. That semaphore is
 * counted by a breakpoint in code that runs once.
 */
static void enable_python_calls(struct job *job, const struct usdt_notes *notes)
{
	struct resolved_probe *probe = &job->probes->items[job->probes->count - 1];
	Elf_Scn *start = section_named(binary_elf(job->binary), ".init");
	struct breakpoint breakpoint;
	uint64_t semaphore;
	GElf_Shdr header;

	for (const struct usdt_note *note = notes->items; note < notes->items + notes->count;
	     note++) {
		if (is_note_of(note, "python", "line") && note->semaphore &&
		    binary_offset_of(job->binary, note->semaphore, &semaphore) &&
		    gelf_getshdr(start, &header) &&
		    breakpoint_at(&breakpoint, job->binary, header.sh_addr, header.sh_addr,
				  false)) {
			breakpoint.semaphore = semaphore;
			breakpoint.cookie.kind = UPROBE_SILENT;
			APPEND(probe->breakpoints, probe->breakpoint_count, breakpoint);
			return;
		}
	}
}

bool usdt_resolve(struct resolved_probes *probes, struct binary *binary,
		  const struct usdt_notes *notes, const struct probe_request *request,
		  struct error *error)
{
	struct job job = { probes, binary, request };

	for (size_t i = 0, count; i < notes->count; i += count) {
		count = usdt_site_count(notes, i);
		if (!usdt_matches(request->spec, &notes->items[i]))
			continue;
		if (!resolve_probe(&job, &notes->items[i], count, error))
			return false;
		if (is_note_of(&notes->items[i], "python", "function__"))
			enable_python_calls(&job, notes);
	}
	return true;
}
