#include "cmd/probe/target.h"

#include <stdio.h>

#include "base/scoped.h"
#include "base/text.h"
#include "cmd/options/selection.h"
#include "probe/syntax/spec_words.h"
#include "symbol/elf/library.h"
#include "symbol/places/function_name.h"
#include "symbol/places/functions.h"

bool probe_target_open(struct probe_target *target, struct error *error)
{
	if (target->binary)
		return true;
	if (!target->program)
		return (target->binary =
				running_kernel_binary(target->kernel, target->module, error));

	SCOPED_MEMORY char *path = library_find(target->program, NULL, error);

	target->binary = path ? binary_open(path, NULL, error) : NULL;
	if (target->binary)
		binary_set_alias(target->binary, target->program);
	return target->binary;
}

void probe_target_close(struct probe_target *target)
{
	if (target->program)
		binary_close(target->binary);
	target->binary = NULL;
}

struct spec *probe_target_parse(struct probe_target *target, const char *text, struct error *error)
{
	enum request_kind kind = request_kind_of(text + skip_spaces(text, 0));

	if (kind != REQUEST_UPROBE && kind != REQUEST_KPROBE)
		return spec_parse_probe(target->program ? SPEC_USER : SPEC_KERNEL,
					target->program ?: target->module, text, error);

	struct spec *spec = spec_parse(text, error);

	target->program = spec && spec->kind == SPEC_USER ? spec->binary.text : NULL;
	target->module = spec && spec->kind == SPEC_KERNEL ? spec->binary.text : NULL;
	return spec;
}

/* Anyone may read the names in /proc/kallsyms, if not the addresses. */
static void visit_kernel_names(const char *module, void (*visit)(void *context, const char *name),
			       void *context)
{
	SCOPED_FILE FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024], name[512], owner[64], type;

	while (file && fgets(line, sizeof(line), file)) {
		int fields = sscanf(line, "%*s %c %511s [%63[^]]", &type, name, owner);

		if (fields < 2 || !strchr("tTwW", type) || starts_with(name, "__pfx_") ||
		    (module && (fields < 3 || strcmp(owner, module) != 0)))
			continue;
		name[name_stem_length(name)] = '\0';
		visit(context, name);
	}
}

bool probe_target_visit_names(struct probe_target *target,
			      void (*visit)(void *context, const char *name), void *context,
			      struct error *error)
{
	if (!target->program && !running_kernel_has_chosen_binary(target->kernel, target->module))
		visit_kernel_names(target->module, visit, context);
	else if (probe_target_open(target, error))
		functions_visit_names(target->binary, true, visit, context);
	else
		return false;
	return true;
}
