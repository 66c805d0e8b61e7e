#include "cmd/probe_target.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "probe/spec_words.h"
#include "symbol/function_name.h"
#include "symbol/functions.h"
#include "symbol/kernel_image.h"
#include "symbol/library.h"

bool probe_target_open(struct probe_target *target, struct error *error)
{
	if (target->binary)
		return true;
	if (!target->program)
		return (target->binary = kernel_image_open(target->vmlinux, target->module, error));

	char *path = library_find(target->program, NULL, error);

	target->binary = path ? binary_open(path, NULL, error) : NULL;
	free(path);
	return target->binary;
}

void probe_target_close(struct probe_target *target)
{
	binary_close(target->binary);
	btf__free(target->module_types);
	btf__free(target->kernel_types);
	target->binary = NULL;
	target->module_types = target->kernel_types = NULL;
}

struct spec *probe_target_parse(struct probe_target *target, const char *text, struct error *error)
{
	static const char *const kinds[] = { "uprobe:", "uretprobe:", "kprobe:", "kretprobe:" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (strncmp(text + skip_spaces(text, 0), kinds[i], strlen(kinds[i])) != 0)
			continue;

		struct spec *spec = spec_parse(text, error);

		probe_target_close(target);
		target->program = spec && spec->kind == SPEC_USER ? spec->binary.text : NULL;
		target->module = spec && spec->kind == SPEC_KERNEL ? spec->binary.text : NULL;
		return spec;
	}
	return spec_parse_probe(target->program ? SPEC_USER : SPEC_KERNEL,
				target->program ?: target->module, text, error);
}

/* Anyone may read the names in /proc/kallsyms, if not the addresses. */
static void visit_kernel_names(const char *module, void (*visit)(void *context, const char *name),
			       void *context)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024], name[512], owner[64], type;

	while (file && fgets(line, sizeof(line), file)) {
		int fields = sscanf(line, "%*s %c %511s [%63[^]]", &type, name, owner);

		if (fields < 2 || !strchr("tTwW", type) || !strncmp(name, "__pfx_", 6) ||
		    (module && (fields < 3 || strcmp(owner, module) != 0)))
			continue;
		name[name_stem_length(name)] = '\0';
		visit(context, name);
	}
	if (file)
		fclose(file);
}

static bool is_file(const struct probe_target *target)
{
	return target->program || target->vmlinux ||
	       (target->module && strpbrk(target->module, "/."));
}

bool probe_target_visit_names(struct probe_target *target,
			      void (*visit)(void *context, const char *name), void *context,
			      struct error *error)
{
	if (!is_file(target))
		visit_kernel_names(target->module, visit, context);
	else if (probe_target_open(target, error))
		functions_visit_names(target->binary, true, visit, context);
	else
		return false;
	return true;
}

static const struct btf *kernel_types(struct probe_target *target)
{
	libbpf_set_print(NULL);
	target->kernel_types = target->kernel_types ?: btf__load_vmlinux_btf();
	if (target->kernel_types && target->module && !target->module_types)
		target->module_types = btf__load_module_btf(target->module, target->kernel_types);
	return target->module_types ?: target->kernel_types;
}

struct kernel_search {
	const struct spec *spec;
	struct places places;
	struct suggestions suggestions;
};

static void match_kernel_name(void *context, const char *name)
{
	struct kernel_search *search = context;
	struct places *places = &search->places;

	if (fnmatch(search->spec->function.text, name, 0)) {
		suggestions_consider(&search->suggestions, name);
		return;
	}
	for (size_t i = 0; i < places->count; i++) {
		if (!strcmp(places->items[i].function, name))
			return;
	}
	APPEND(places->items, places->count,
	       ((struct place){ place_group(search->spec), place_name(search->spec, name),
				format_string("%s", name) }));
}

static bool find_kernel_functions(struct places *places, const struct probe_target *target,
				  const struct spec *spec, struct error *error)
{
	struct kernel_search search = { spec, .suggestions.typed = spec->function.text };

	visit_kernel_names(target->module, match_kernel_name, &search);
	*places = search.places;
	return places->count || SPEC_FAIL(error, spec, spec->function,
					  suggestions_hint(&search.suggestions)
						  ?: "for a program's function, give -x BINARY",
					  "no function '%s' in %s", spec->function.text,
					  target->module ?: "the kernel");
}

static struct value_request request_for(struct probe_target *target, const struct spec *spec,
					const struct place *place)
{
	struct value_request request = { spec, .binary = target->binary, .sites = place->sites,
					 .site_count = place->site_count };

	if (!place->site_count && (request.btf = kernel_types(target))) {
		int id = btf__find_by_name_kind(request.btf, place->function, BTF_KIND_FUNC);

		request.function = id > 0 ? id : 0;
	}
	return request;
}

bool probe_target_resolve(struct probe_target *target, const struct spec *spec,
			  event_visitor *visit, void *context, struct error *error)
{
	bool needs_file = is_file(target) || !spec->function.text || spec->file.text ||
			  spec->line || spec->pattern.text;
	struct places places = { 0 };
	bool ok = probe_target_open(target, error)
			  ? places_resolve(&places, target->binary, spec, target->source_folder,
					   error)
			  : !needs_file && find_kernel_functions(&places, target, spec, error);

	for (size_t i = 0; ok && i < places.count; i++) {
		struct found_event event = { &places.items[i],
					     request_for(target, spec, &places.items[i]) };

		if (event.place->warning)
			fprintf(stderr, "spoor: %s\n", event.place->warning);
		ok = visit(context, &event, places.count, error);
	}
	places_free(&places);
	return ok;
}
