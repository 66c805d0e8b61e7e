#include "probe/usdt/usdt.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "probe/usdt/argument.h"
#include "probe/usdt/operand.h"
#include "probe/usdt/semaphore.h"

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

static struct usdt_type type_at(const struct job *job, const struct family *family,
				const struct usdt_path *path)
{
	if (path->offset_count || path->index >= family->type_count)
		return (struct usdt_type){ binary_arch(job->binary)->word_size };
	return family->types[path->index];
}

static bool check_cast(const struct job *job, const struct family *family,
		       const struct usdt_argument *argument, struct error *error)
{
	struct usdt_type type = type_at(job, family, &argument->path);
	struct misfit misfit =
		cast_misfit(&argument->cast, type.is_float ? VALUE_FLOAT : VALUE_INTEGER, type.size,
			    binary_arch(job->binary)->word_size);
	char name[8];

	usdt_type_name(type, name);
	if (misfit.reason && !argument->path.offset_count)
		return SPEC_FAIL(error, job->request->spec, argument->given->type, misfit.hint,
				 "%s: '%s' is %s", misfit.reason, argument->given->expression.text,
				 name);
	return !argument->cast.is_buffer || argument->has_fixed_length ||
	       !type_at(job, family, &argument->length).is_float ||
	       SPEC_FAIL(error, job->request->spec, argument->cast.length, NULL,
			 "a length must be an integer");
}

static const struct value_type *field_type(const struct job *job, const struct family *family,
					   const struct usdt_argument *argument,
					   struct point *point)
{
	struct usdt_type type = type_at(job, family, &argument->path);

	if (argument->has_cast)
		return cast_type(&argument->cast, point, MIN(type.size, sizeof(u64)));
	return point_add_scalar(point, type.is_float ? VALUE_FLOAT : VALUE_INTEGER, type.size,
				type.is_signed ? VALUE_SIGNED : 0);
}

/*
 * The last +OFFSET() loads `size` bytes. As in perf, before a string or an array it loads none, and
 * only says where that begins.
 */
static bool plan_path(struct job *job, const struct usdt_path *path, u32 size,
		      struct point_plan *plan, struct operand *low, struct operand *high)
{
	const struct usdt_operand *operand = &job->operands[path->index];
	struct error cause;

	if (!usdt_operand_plan(operand, job->binary, job->site->address, plan, low, high, &cause)) {
		resolved_probes_warn(job->probes,
				     format_string("arg%zu of %s (%s) cannot be read: %s",
						   path->index + 1, plan->point->full_name,
						   operand->text, cause.message));
		return false;
	}
	for (size_t i = 0; i < path->offset_count; i++) {
		u32 loaded =
			i + 1 < path->offset_count ? binary_arch(job->binary)->word_size : size;

		*low = operand_plus(*low, path->offsets[i]);
		if (loaded)
			*low = point_plan_load(plan, *low, loaded);
	}
	return true;
}

/* A negative length is 0. One in memory is a signed word, unless it has a type. */
static bool put_buffer(struct job *job, const struct usdt_argument *argument,
		       struct point_plan *plan, struct operand address)
{
	const struct usdt_path *path = &argument->length;
	const struct cast *cast = &argument->cast;
	struct operand length = operand_constant(argument->fixed_length), high;
	u32 size = cast->length_size ?: binary_arch(job->binary)->word_size;
	bool is_signed = cast->length_size
				 ? cast->length_is_signed
				 : path->offset_count || job->operands[path->index].type.is_signed;

	if (!argument->has_fixed_length && (path->index >= job->operand_count ||
					    !plan_path(job, path, size, plan, &length, &high)))
		return false;
	if (cast->length_size || path->offset_count)
		length = point_plan_extract(plan, length, 0, 8 * size, is_signed);
	if (is_signed)
		length = point_plan_calculate(plan, ARITH_MULTIPLY, length,
					      point_plan_apply(plan, length, ARITH_NOT_LESS, 0));
	point_plan_put_run(plan, 0, address, length, plan->string_limit);
	return true;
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

static bool plan_field(struct job *job, const struct usdt_argument *argument,
		       struct point_plan *plan)
{
	const struct cast *cast = &argument->cast;
	u32 word = binary_arch(job->binary)->word_size;
	struct operand low, high;

	if (!plan_path(job, &argument->path, cast_takes_address(cast) ? 0 : cast->size ?: word, plan, &low, &high))
		return false;
	if (cast->is_buffer)
		return put_buffer(job, argument, plan, low);
	if (argument->has_cast)
		cast_put(cast, plan, low, word);
	else
		put_number(plan, job->operands[argument->path.index].type, low, high);
	return true;
}

static void put_fields(struct point_plan *plan, void *context)
{
	struct job *job = context;

	for (size_t i = 0; i < job->arguments.count; i++) {
		if (job->arguments.items[i].path.index >= job->operand_count)
			continue;
		point_plan_begin_field(plan, &plan->point->fields[i]);
		if (plan_field(job, &job->arguments.items[i], plan))
			point_plan_end_field(plan);
		else
			point_plan_abandon_field(plan, VALUE_UNREADABLE);
	}
}

static bool plan_site(struct job *job, struct resolved_probe *probe, struct error *error)
{
	struct point_plan *plan = &probe->values.plans[probe->values.plan_count++];

	point_plan_init(plan, probe->point, SPACE_USER);
	if (!point_plan_complete(plan, job->request->string_limit, job->request->filter, put_fields,
				 job, error))
		return false;
	probe->values.needs_vectors |= plan->steps[0].flags & SITE_NEEDS_VECTORS;
	return true;
}

static void add_breakpoint(struct job *job, struct resolved_probe *probe)
{
	const struct usdt_note *site = job->site;
	struct breakpoint breakpoint;

	if (!breakpoint_at(&breakpoint, job->binary, site->address, site->address, true)) {
		resolved_probes_warn(
			job->probes,
			format_string(
				"hits of %s will be missed: its site at %#lx cannot be probed safely",
				probe->point->full_name, site->address));
		return;
	}

	const char *problem =
		site->semaphore ? count_semaphore(&breakpoint, job->binary, site->semaphore) : NULL;

	if (problem)
		resolved_probes_warn(
			job->probes,
			format_string(
				"%s may never fire: the kernel cannot count its semaphore, %s",
				probe->point->full_name, problem));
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
		struct usdt_argument *argument = &job->arguments.items[i];

		argument->cast = cast_for_word(argument->cast, binary_arch(job->binary)->word_size);
		if (argument->has_cast && !check_cast(job, family, argument, error))
			return false;

		const struct value_type *type = field_type(job, family, argument, probe->point);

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
	GElf_Shdr header;

	for (const struct usdt_note *note = notes->items; note < notes->items + notes->count;
	     note++) {
		if (is_note_of(note, "python", "line") && note->semaphore &&
		    gelf_getshdr(start, &header) &&
		    breakpoint_at(&breakpoint, job->binary, header.sh_addr, header.sh_addr,
				  false) &&
		    !count_semaphore(&breakpoint, job->binary, note->semaphore)) {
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
