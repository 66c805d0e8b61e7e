#include "probe/kernel_functions.h"

#include <bpf/btf.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

#define SYMBOL_SIZE 512

struct search {
	const struct spec *spec;
	char module[MODULE_NAME_SIZE];
	bool is_glob;
	struct kernel_functions *functions;
	struct suggestions *suggestions; /* when it looks for near names */
};

static struct kernel_function *function_named(struct kernel_functions *functions, const char *name,
					      const char *module)
{
	struct kernel_function function = { 0 };

	for (size_t i = 0; i < functions->count; i++) {
		if (!strcmp(functions->items[i].name, name) &&
		    !strcmp(functions->items[i].module, module))
			return &functions->items[i];
	}
	function.name = copy_string(name);
	snprintf(function.module, sizeof(function.module), "%s", module);
	APPEND(functions->items, functions->count, function);
	return &functions->items[functions->count - 1];
}

static void consider(struct search *search, const struct kernel_symbol *symbol)
{
	const char *wanted = search->spec->function.text;
	char name[SYMBOL_SIZE], module[MODULE_NAME_SIZE];

	if (!search->is_glob && !search->suggestions && *symbol->name != *wanted)
		return;
	module_name(module, symbol->module);
	if (!strchr("tTwW", symbol->type) ||
	    (*search->module && strcmp(module, search->module) != 0) ||
	    !strncmp(symbol->name, "__pfx_", strlen("__pfx_")) || strstr(symbol->name, ".cold"))
		return;
	snprintf(name, sizeof(name), "%.*s",
		 (int)strcspn(symbol->name, strchr(wanted, '.') ? "" : "."), symbol->name);
	if (search->suggestions)
		return suggestions_consider(search->suggestions, name);
	if ((search->is_glob ? fnmatch(wanted, name, 0) : strcmp(wanted, name)) != 0)
		return;

	struct kernel_function *function = function_named(search->functions, name, module);

	APPEND(function->symbols, function->symbol_count, *symbol);
}

/* BTF names the functions too, where kallsyms hides its addresses. */
static void consider_all(struct search *search, struct running_kernel *kernel)
{
	size_t count;
	const struct kernel_symbol *symbols =
		kernel_symbols_all(running_kernel_symbols(kernel), &count);
	const char *module = search->spec->binary.text;
	const struct btf *types = count ? NULL : running_kernel_types(kernel, module);

	for (size_t i = 0; i < count; i++)
		consider(search, &symbols[i]);
	for (uint32_t id = module && types ? btf__type_cnt(btf__base_btf(types)) : 1;
	     types && id < btf__type_cnt(types); id++) {
		const struct btf_type *type = btf__type_by_id(types, id);

		if (btf_is_func(type))
			consider(search, &(struct kernel_symbol){
						 .name = btf__name_by_offset(types, type->name_off),
						 module,
						 't' });
	}
}

/* A .part is entered from the function itself, if that exists. */
static void prefer_originals(struct kernel_function *function)
{
	size_t kept = 0;

	for (size_t i = 0; i < function->symbol_count; i++) {
		const char *name = function->symbols[i].name;

		if (!strchr(name, '.') || strstr(name, ".llvm."))
			function->symbols[kept++] = function->symbols[i];
		else
			function->has_other_clones = true;
	}
	function->only_clones = !kept;
	function->has_other_clones &= kept > 0;
	function->symbol_count = kept ?: function->symbol_count;
}

static bool module_is_loaded(const char *module)
{
	char *path = format_string("/sys/module/%s/initstate", module);
	bool loaded = !access(path, F_OK);

	free(path);
	return loaded;
}

bool kernel_functions_find(struct kernel_functions *functions, struct running_kernel *kernel,
			   const struct spec *spec, struct error *error)
{
	struct search search = { spec, .is_glob = strpbrk(spec->function.text, "*?["), functions };
	struct suggestions suggestions = { spec->function.text };

	*functions = (struct kernel_functions){ 0 };
	module_name(search.module, spec->binary.text);
	consider_all(&search, kernel);
	for (size_t i = 0; i < functions->count; i++)
		prefer_originals(&functions->items[i]);
	if (functions->count)
		return true;
	if (*search.module && !module_is_loaded(search.module))
		return SPEC_FAIL(error, spec, spec->binary,
				 "load it with modprobe; if it is built in, leave its name out",
				 "no module '%s' is loaded", search.module);
	search.suggestions = &suggestions;
	consider_all(&search, kernel);
	return SPEC_FAIL(error, spec, spec->function,
			 suggestions_hint(&suggestions)
				 ?: "an inlined function needs the kernel's debug information",
			 "no function '%s' in %s", spec->function.text,
			 *search.module ? search.module : "the running kernel");
}

void kernel_functions_free(struct kernel_functions *functions)
{
	for (size_t i = 0; i < functions->count; i++) {
		free(functions->items[i].name);
		free(functions->items[i].symbols);
	}
	free(functions->items);
}
