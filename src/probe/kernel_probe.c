#include "probe/kernel_probe.h"

#include <bpf/btf.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "probe/kernel_functions.h"
#include "probe/place.h"
#include "symbol/code/machine_code.h"
#include "symbol/kernel/kernel_image.h"

#define NAMED_FUNCTIONS 20

#define WARN(probes, ...)                                 \
	(buffer_printf(&(probes)->warnings, __VA_ARGS__), \
	 buffer_add_char(&(probes)->warnings, '\0'))

/* A vmlinux or a module, with the addresses that it was linked for. */
struct image {
	struct binary *binary;
	u64 text_start;
	u64 init_start;
	u64 init_end;
};

static void free_probe(struct kernel_probe *probe)
{
	for (size_t i = 0; probe->sites && i < probe->values.plan_count; i++)
		free(probe->sites[i].symbol);
	values_free(&probe->values);
	point_free(probe->point);
	free(probe->sites);
}

void kernel_probes_free(struct kernel_probes *probes)
{
	for (size_t i = 0; i < probes->count; i++)
		free_probe(&probes->items[i]);
	free(probes->items);
	buffer_free(&probes->warnings);
	*probes = (struct kernel_probes){ 0 };
}

static uint64_t address_of(void *kernel, const char *name)
{
	const struct kernel_symbol *symbol =
		kernel_symbols_named(running_kernel_symbols(kernel), name);

	return symbol ? symbol->address : 0;
}

/* Leaves the sites to the caller. */
static struct kernel_probe *add_probe(struct kernel_probes *probes,
				      const struct kernel_request *request, const char *name,
				      struct value_request values, struct error *error)
{
	const struct spec *spec = request->spec;
	char *group = place_group(spec);
	struct kernel_probe probe = { point_new(POINT_KERNEL_PROBE, group, name) };

	free(group);
	probe.point->flags = spec->is_return ? POINT_AT_RETURN : 0;
	probe.point->place = point_keep_text(probe.point, spec->place.text);
	values.spec = spec;
	values.filter = request->filter;
	values.string_limit = request->string_limit;
	values.kernel_symbol = address_of;
	values.context = request->kernel;
	if (!values_compile(&probe.values, probe.point, &values, error)) {
		point_free(probe.point);
		return NULL;
	}
	if (probe.values.warning)
		WARN(probes, "%s", probe.values.warning);
	probe.sites = allocate(probe.values.plan_count, sizeof(*probe.sites));
	APPEND(probes->items, probes->count, probe);
	return &probes->items[probes->count - 1];
}

/* Returns 0 unless BTF has one function of the name, or several that are declared alike. */
static u32 described_function(const struct btf *types, const struct kernel_function *function)
{
	u32 first = *function->module && types ? btf__type_cnt(btf__base_btf(types)) : 1, found = 0;

	for (u32 id = first; types && !function->only_clones && id < btf__type_cnt(types); id++) {
		const struct btf_type *type = btf__type_by_id(types, id);

		if (!btf_is_func(type) ||
		    strcmp(btf__name_by_offset(types, type->name_off), function->name) != 0)
			continue;
		if (function->symbol_count == 1)
			return id;
		if (found && btf__type_by_id(types, found)->type != type->type)
			return 0;
		found = id;
	}
	return found;
}

static bool add_copy(struct kernel_probes *probes, const struct kernel_request *request,
		     const struct kernel_function *function, const struct kernel_symbol *symbol,
		     struct value_request values, struct error *error)
{
	const struct spec *spec = request->spec;

	if (symbol->address && spec->offset >= symbol->end - symbol->address)
		return SPEC_FAIL(error, spec, spec->number, NULL,
				 "offset %s is beyond the end of '%s'", spec->number.text,
				 symbol->name);

	char *name = place_name(spec, function->name);
	struct kernel_probe *probe = add_probe(probes, request, name, values, error);

	free(name);
	if (!probe)
		return false;
	*probe->sites =
		(struct kernel_site){ copy_string(symbol->name), spec->offset,
				      symbol->address ? symbol->address + spec->offset : 0,
				      .function = values.arguments_only ? values.function : 0 };
	memcpy(probe->sites->module, function->module, MODULE_NAME_SIZE);
	return true;
}

static bool add_function(struct kernel_probes *probes, const struct kernel_request *request,
			 const struct kernel_function *function, size_t place_count,
			 struct error *error)
{
	const struct spec *spec = request->spec;
	struct value_request values = { .btf = running_kernel_types(
						request->kernel,
						*function->module ? function->module : NULL) };

	values.function = spec->offset ? 0 : described_function(values.btf, function);
	values.arguments_only =
		values.function && function->symbol_count == 1 && request->takes_program &&
		request->takes_program(request, function->module, values.function, place_count);
	if (values.arguments_only &&
	    add_copy(probes, request, function, function->symbols, values, error))
		return true;
	if (request->lacks_kprobes)
		return !values.arguments_only &&
		       FAIL(error,
			    "this kernel has no kprobes, and refuses fentry for '%s'; try a function that it calls",
			    spec->place.text);
	values.arguments_only = false;
	for (size_t i = 0; i < function->symbol_count; i++) {
		if (!add_copy(probes, request, function, &function->symbols[i], values, error))
			return false;
	}
	return true;
}

/* Of the functions that match a glob, those that cannot be probed as asked are left out. */
static bool resolve_by_name(struct kernel_probes *probes, const struct kernel_request *request,
			    struct error *error)
{
	struct kernel_functions functions;
	SCOPED_BUFFER struct buffer names = { 0 };
	size_t failures = 0, copied = 0;

	kernel_functions_find(&functions, request->kernel, request->spec, error);
	for (size_t i = 0; i < functions.count; i++) {
		const struct kernel_function *function = &functions.items[i];

		if (!add_function(probes, request, function, functions.count, error))
			failures++;
		else if (function->has_other_clones && copied++ < NAMED_FUNCTIONS)
			buffer_printf(&names, "%s'%s'", names.size ? ", " : "", function->name);
	}
	if (copied > NAMED_FUNCTIONS)
		buffer_printf(&names, " and %zu more", copied - NAMED_FUNCTIONS);
	if (copied)
		WARN(probes, "the compiler has copied parts of %s, so some calls may be missing%s",
		     buffer_text(&names),
		     request->spec->is_return ? ""
					      : "; the kernel's debug information would show them");

	bool ok = failures < functions.count;

	if (ok && failures)
		WARN(probes, "%zu of the %zu functions that match '%s' are left out; for one: %.*s",
		     failures, functions.count, request->spec->function.text,
		     (int)strcspn(error->message, "\n"), error->message);
	kernel_functions_free(&functions);
	return ok;
}

/* Each section of a module moves by itself. */
static u64 address_in_module(struct running_kernel *kernel, const struct kernel_site *site)
{
	size_t count;
	const struct kernel_symbol *symbols =
		kernel_symbols_all(running_kernel_symbols(kernel), &count);
	char owner[MODULE_NAME_SIZE];

	for (size_t i = 0; i < count; i++) {
		if (strcmp(symbols[i].name, site->symbol) != 0)
			continue;
		module_name(owner, symbols[i].module);
		if (!strcmp(owner, site->module))
			return symbols[i].address + site->offset;
	}
	return 0;
}

static u64 linked_address(struct binary *binary, const char *name)
{
	const struct symbol *symbol = binary_symbol_named(binary, name);

	return symbol ? symbol->address : 0;
}

static struct image image_of(struct binary *binary)
{
	return (struct image){ binary, linked_address(binary, "_stext"),
			       linked_address(binary, "__init_begin"),
			       linked_address(binary, "__init_end") };
}

/* The code that runs only while the kernel starts has been freed. */
static bool is_gone(const struct image *image, const struct site *site)
{
	return !site->symbol ||
	       (site->address >= image->init_start && site->address < image->init_end);
}

/*
 * The kernel patches a static branch's nop, and allows no probe on it. The next has the same state.
 */
static void step_over_static_branch(struct binary *binary, struct site *site)
{
	struct instruction nop;

	while (!site->at_entry && instruction_at(binary, site->address, &nop) && nop.is_nop &&
	       binary_arch(binary)->static_branch_sizes >> nop.length & 1) {
		site->address += nop.length;
		site->view = 0;
	}
}

static struct kernel_site locate(const struct kernel_request *request, const struct image *image,
				 const struct site *site)
{
	struct kernel_site located = { copy_string(site->symbol->name),
				       site->address - site->symbol->address,
				       .order = site_order(site) };

	module_name(located.module, request->spec->binary.text);
	if (request->only_checks)
		return located;

	u64 text = *located.module ? 0 : running_kernel_text_start(request->kernel);

	if (*located.module)
		located.address = address_in_module(request->kernel, &located);
	else if (text && image->text_start)
		located.address = site->address - image->text_start + text;
	return located;
}

static bool add_place(struct kernel_probes *probes, const struct kernel_request *request,
		      const struct image *image, struct place *place, struct error *error)
{
	size_t count = place->site_count;

	place->site_count = 0;
	for (size_t i = 0; i < count; i++) {
		step_over_static_branch(image->binary, &place->sites[i]);
		if (is_gone(image, &place->sites[i]))
			site_free(&place->sites[i]);
		else
			place->sites[place->site_count++] = place->sites[i];
	}
	if (!place->site_count)
		return true;

	struct value_request values = { .binary = image->binary, place->sites, place->site_count };
	struct kernel_probe *probe = add_probe(probes, request, place->name, values, error);
	bool loops = false;

	for (size_t i = 0; probe && i < place->site_count; i++) {
		probe->sites[i] = locate(request, image, &place->sites[i]);
		loops |= place->sites[i].back_jump_count && !place->sites[i].at_entry;
	}
	if (loops)
		WARN(probes,
		     "%s may have too many hits: a loop or another line jumps to its address",
		     place->name);
	if (place->warning)
		WARN(probes, "%s", place->warning);
	return probe;
}

static bool resolve_in_binary(struct kernel_probes *probes, const struct kernel_request *request,
			      struct binary *binary, struct error *error)
{
	const struct spec *spec = request->spec;
	size_t earlier = probes->count;
	struct places places;
	char module[MODULE_NAME_SIZE];

	module_name(module, spec->binary.text);

	if (!request->only_checks && !kernel_image_is_running(binary, *module ? module : NULL))
		return FAIL(
			error,
			"%s is not what is running: the build ids differ; install the debug package for the version that 'uname -r' gives",
			binary_path(binary));

	struct image image = image_of(binary);
	bool ok = places_resolve(&places, binary, spec, request->source_folder, error);

	for (size_t i = 0; ok && i < places.count; i++)
		ok = add_place(probes, request, &image, &places.items[i], error);
	places_free(&places);
	return ok && (probes->count > earlier ||
		      SPEC_FAIL(error, spec, spec->place, NULL,
				"'%s' ran only while the kernel started", spec->place.text));
}

/* A return is probed by name, but only the debug information knows which calls that leaves out. */
static void warn_of_inlined_calls(struct kernel_probes *probes,
				  const struct kernel_request *request)
{
	struct error ignored;
	struct binary *binary =
		running_kernel_binary(request->kernel, request->spec->binary.text, &ignored);
	struct places places = { 0 };

	if (binary)
		places_resolve(&places, binary, request->spec, request->source_folder, &ignored);
	for (size_t i = 0; i < places.count; i++) {
		if (places.items[i].warning)
			WARN(probes, "%s", places.items[i].warning);
	}
	places_free(&places);
}

bool kernel_probes_resolve(struct kernel_probes *probes, const struct kernel_request *request,
			   struct error *error)
{
	const struct spec *spec = request->spec;
	const char *module = spec->binary.text;
	bool is_plain =
		spec->function.text && !spec->file.text && !spec->line && !spec->pattern.text;
	bool is_chosen = running_kernel_has_chosen_binary(request->kernel, module);
	bool by_name = is_plain && (!is_chosen || request->lacks_kprobes ||
				    (spec->is_return && !request->only_checks));
	struct error lack;

	if (by_name && resolve_by_name(probes, request, error)) {
		if (is_chosen && spec->is_return)
			warn_of_inlined_calls(probes, request);
		return true;
	}
	if (request->lacks_kprobes)
		return !is_plain &&
		       SPEC_FAIL(
			       error, spec, spec->place, "probe a function's entry or return",
			       "this kernel has no kprobes, which a probe within a function needs");

	struct binary *binary = running_kernel_binary(request->kernel, module,
						      by_name && !is_chosen ? &lack : error);

	return binary && resolve_in_binary(probes, request, binary, error);
}
