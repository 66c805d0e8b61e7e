#include "symbol/kernel/running_kernel.h"

#include <bpf/btf.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <unistd.h>

#include "base/memory.h"
#include "symbol/kernel/kernel_image.h"

#define LINE_SIZE 1024

/* The kernel, or a module. */
struct part {
	char name[MODULE_NAME_SIZE];
	struct btf *types;
	struct binary *binary;
};

struct running_kernel {
	const char *vmlinux;

	struct kernel_symbols *symbols;
	uint64_t text_start;
	struct part *parts;
	size_t part_count;
};

struct running_kernel *running_kernel_new(const char *vmlinux)
{
	struct running_kernel *kernel = allocate(1, sizeof(*kernel));

	kernel->vmlinux = vmlinux;

	return kernel;
}

void running_kernel_free(struct running_kernel *kernel)
{
	for (size_t i = 0; i < kernel->part_count; i++) {
		btf__free(kernel->parts[i].types);
		binary_close(kernel->parts[i].binary);
	}
	kernel_symbols_free(kernel->symbols);
	free(kernel->parts);
	free(kernel);
}

const struct kernel_symbols *running_kernel_symbols(struct running_kernel *kernel)
{
	if (!kernel->symbols)
		kernel->symbols = kernel_symbols_read("/proc/kallsyms");
	return kernel->symbols;
}

uint64_t running_kernel_text_start(struct running_kernel *kernel)
{
	FILE *file = kernel->text_start ? NULL : fopen("/proc/kallsyms", "re");
	char line[LINE_SIZE];

	while (file && fgets(line, sizeof(line), file)) {
		if (strstr(line, " _stext\n")) {
			kernel->text_start = strtoull(line, NULL, 16);
			break;
		}
	}
	if (file)
		fclose(file);
	return kernel->text_start;
}

void module_name(char name[MODULE_NAME_SIZE], const char *module)
{
	const char *start = module ? basename(module) : "";

	start += *start == '[';
	snprintf(name, MODULE_NAME_SIZE, "%.*s", (int)strcspn(start, ".]"), start);
	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
}

/* Valid until the next call. */
static struct part *part_of(struct running_kernel *kernel, const char *module)
{
	struct part wanted = { 0 };

	module_name(wanted.name, module);
	for (size_t i = 0; i < kernel->part_count; i++) {
		if (!strcmp(kernel->parts[i].name, wanted.name))
			return &kernel->parts[i];
	}
	APPEND(kernel->parts, kernel->part_count, wanted);
	return &kernel->parts[kernel->part_count - 1];
}

const struct btf *running_kernel_types(struct running_kernel *kernel, const char *module)
{
	struct btf *base = module ? (struct btf *)running_kernel_types(kernel, NULL) : NULL;
	struct part *part = part_of(kernel, module);
	char *path = format_string("/sys/kernel/btf/%s", module ? part->name : "vmlinux");

	if (!part->types && (base || !module) && !access(path, R_OK))
		part->types = btf__parse_raw_split(path, base);
	free(path);
	return part->types;
}

bool running_kernel_has_chosen_binary(const struct running_kernel *kernel, const char *module)
{
	return module ? strchr(module, '/') || strstr(module, ".ko") : kernel->vmlinux != NULL;
}

struct binary *running_kernel_binary(struct running_kernel *kernel, const char *module,
				     struct error *error)
{
	struct part *part = part_of(kernel, module);

	if (!part->binary)
		part->binary = kernel_image_open(kernel->vmlinux, module, error);
	return part->binary;
}
