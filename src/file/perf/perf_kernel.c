#include "file/perf/perf_kernel.h"

#include <sys/param.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "file/perf/perf_files.h"
#include "symbol/kernel/running_kernel.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define MODULE_LIMIT 4096
#define PAGE 4096
#define NO_KERNEL_NAMES ", so the kernel's frames have no names; "

void perf_kernel_free(struct perf_kernel *kernel)
{
	for (size_t i = 0; i < kernel->module_count; i++)
		free(kernel->modules[i].name);
	for (size_t i = 0; i < kernel->generated_count; i++)
		free((char *)kernel->generated[i].name);
	for (size_t i = 0; i < SYMBOL_SOURCE_COUNT; i++)
		kernel_symbols_free(kernel->sources[i]);
	processes_free(&kernel->generated_ranges);
	free(kernel->generated);
	free(kernel->modules);
	free(kernel->anchor);
}

/* A module's path is its file's, or its name in brackets if perf found none. */
void perf_kernel_map(struct perf_kernel *kernel, const struct perf_mapping *mapping)
{
	const char *path = mapping->path, *anchor = after_prefix(path, KERNEL_NAME);
	struct kernel_part part = { mapping->start, mapping->size, .id = mapping->id };
	char name[MODULE_NAME_SIZE];

	if (anchor) {
		free(kernel->anchor);
		kernel->anchor = copy_string(anchor);
		kernel->anchor_address = mapping->offset;
		kernel->core = part;
	} else if ((*path == '/' || *path == '[') && kernel->module_count < MODULE_LIMIT) {
		module_name(name, path);
		part.name = format_string("[%s]", name);
		part.id = part.id.size ? part.id : perf_header_build_id(kernel->header, path);
		part.is_in_tree = strstr(path, "/lib/modules/") && strstr(path, "/kernel/");
		APPEND(kernel->modules, kernel->module_count, part);
	}
}

bool perf_kernel_add_symbol(struct perf_kernel *kernel, struct cursor body)
{
	u64 start = cursor_u64(&body), end = start + cursor_u32(&body);
	u16 type = cursor_number(&body, sizeof(u16)), flags = cursor_number(&body, sizeof(u16));
	const char *name = cursor_text(&body);
	struct process *ranges = processes_get(&kernel->generated_ranges, 0);

	if (body.overrun)
		return false;
	/* Nothing runs there until another takes its place. */
	if (flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return true;
	process_map(ranges, start, end, kernel->generated_count, NULL);
	APPEND(kernel->generated, kernel->generated_count,
	       (struct kernel_symbol){ start, end, copy_string(name),
				       type == PERF_RECORD_KSYMBOL_TYPE_BPF ? "[bpf]" : NULL,
				       't' });
	return true;
}

static struct build_id kernel_id(const struct perf_kernel *kernel)
{
	return kernel->core.id.size ? kernel->core.id
				    : perf_header_build_id(kernel->header, KERNEL_NAME);
}

/* Older files pad an id with zeros, which the next note need not start with. */
static bool has_id(const char *notes, size_t size, struct build_id id)
{
	while (id.size > 1 && !id.bytes[id.size - 1])
		id.size--;
	return notes && memmem(notes, size, id.bytes, id.size);
}

bool perf_kernel_is_running(const struct perf_kernel *kernel)
{
	struct build_id id = kernel_id(kernel);
	size_t size = 0;
	SCOPED_MEMORY char *notes = id.size ? read_file(&size, "/sys/kernel/notes") : NULL;
	const char *release = kernel->header->kernel;
	struct utsname names;

	if (size)
		return has_id(notes, size, id);
	return release && !uname(&names) && !strcmp(names.release, release) &&
	       kernel->header->arch == arch_of_uname(names.machine);
}

static bool may_be_this_boot(const struct perf_kernel *kernel)
{
	s64 boot = read_nanoseconds(CLOCK_REALTIME) - read_nanoseconds(CLOCK_BOOTTIME);
	struct stat status;

	return perf_is_from_this_host(kernel->header) && !kernel->core.shift &&
	       (fstat(kernel->file->fd, &status) || nanoseconds_of(status.st_mtim) >= boot);
}

/* NULL if it has none of that kernel. */
static const struct kernel_symbols *symbols_from(struct perf_kernel *kernel,
						 enum symbol_source source)
{
	size_t count;

	if (!kernel->sources[source]) {
		SCOPED_BUFFER struct buffer path = { 0 };
		struct build_id id = kernel_id(kernel);

		if (source == SYMBOLS_IN_FOLDER && kernel->file->is_in_folder)
			buffer_printf(&path, "%s/kcore_dir/kallsyms", kernel->file->name);
		else if (source == SYMBOLS_IN_CACHE)
			add_cached_path(&path, &id, "kallsyms");
		else if (source == SYMBOLS_RUNNING && perf_kernel_is_running(kernel))
			buffer_add_text(&path, "/proc/kallsyms");
		kernel->sources[source] = kernel_symbols_read(buffer_text(&path));
	}
	kernel_symbols_all(kernel->sources[source], &count);
	return count ? kernel->sources[source] : NULL;
}

static bool try_for_core(struct perf_kernel *kernel, enum symbol_source source)
{
	const struct kernel_symbols *symbols = symbols_from(kernel, source);
	const struct kernel_symbol *anchor = symbols && kernel->anchor_address
						     ? kernel_symbols_named(symbols, kernel->anchor)
						     : NULL;

	if (anchor)
		kernel->core.shift = anchor->address - kernel->anchor_address;
	if (anchor || source == SYMBOLS_IN_FOLDER ||
	    (source == SYMBOLS_RUNNING && may_be_this_boot(kernel)))
		kernel->core.symbols = symbols;
	return kernel->core.symbols;
}

static void say_why_unnamed(struct perf_kernel *kernel)
{
	const struct input_file *file = kernel->file;

	if (symbols_from(kernel, SYMBOLS_IN_CACHE) || symbols_from(kernel, SYMBOLS_RUNNING))
		input_warn(
			file,
			"%s is from another boot and does not say where the kernel lay" NO_KERNEL_NAMES
			"record as root",
			file->name);
	else if (perf_kernel_is_running(kernel))
		input_warn(file,
			   "/proc/kallsyms hides its addresses" NO_KERNEL_NAMES "read %s as root",
			   file->name);
	else if (kernel_id(kernel).size)
		input_warn(file,
			   "%s is of another kernel" NO_KERNEL_NAMES
			   "'perf archive' packs what it needs",
			   file->name);
	else
		input_warn(file, "%s %s" NO_KERNEL_NAMES "record with --kcore", file->name,
			   kernel->header->kernel ? "is of another kernel"
						  : "does not say which kernel it is of");
}

static void search_core(struct perf_kernel *kernel)
{
	if (kernel->core.is_searched)
		return;
	kernel->core.is_searched = true;
	if (try_for_core(kernel, SYMBOLS_IN_FOLDER) || try_for_core(kernel, SYMBOLS_IN_CACHE))
		return;
	if (!try_for_core(kernel, SYMBOLS_RUNNING))
		say_why_unnamed(kernel);
	else if (!kernel_id(kernel).size && !may_be_this_boot(kernel))
		input_warn(
			kernel->file,
			"%s is from another boot or machine, and only the release says that its kernel is this one, so the kernel's frames may be wrong; record with --buildid-mmap to be sure",
			kernel->file->name);
}

static bool is_code_of(const struct kernel_symbol *symbol, const struct kernel_part *module)
{
	return symbol->module && strchr("tTwW", symbol->type) &&
	       !strcmp(symbol->module, module->name);
}

/* A module's code starts at a page, and its first function lies in that. */
static bool try_for_module(struct perf_kernel *kernel, struct kernel_part *module,
			   enum symbol_source source)
{
	const struct kernel_symbols *symbols = symbols_from(kernel, source);
	size_t count = 0;
	const struct kernel_symbol *all = symbols ? kernel_symbols_all(symbols, &count) : NULL;

	for (size_t i = 0; i < count && !module->symbols; i++) {
		if (is_code_of(&all[i], module)) {
			module->symbols = symbols;
			module->shift = all[i].address - all[i].address % PAGE - module->start;
		}
	}
	return module->symbols;
}

static void search_module(struct perf_kernel *kernel, struct kernel_part *module)
{
	size_t size = 0;
	SCOPED_MEMORY char *note = read_file(&size, "/sys/module/%.*s/notes/.note.gnu.build-id",
					     (int)strlen(module->name) - 2, module->name + 1);
	bool is_compared = note && module->id.size && perf_kernel_is_running(kernel);
	bool has_changed = is_compared && !has_id(note, size, module->id);

	module->is_searched = true;
	search_core(kernel);
	if (!kernel->core.symbols || try_for_module(kernel, module, SYMBOLS_IN_FOLDER))
		return;
	if (!has_changed && try_for_module(kernel, module, SYMBOLS_RUNNING) && is_compared)
		return;
	if (!module->symbols)
		try_for_module(kernel, module, SYMBOLS_IN_CACHE);

	bool has_moved = kernel->core.shift || module->shift;

	if (has_changed && has_moved)
		module->symbols = NULL;
	if (!module->symbols)
		input_warn(kernel->file,
			   "the module %s %s, so its frames have no names; record with --kcore",
			   module->name,
			   has_changed ? "has changed since it was recorded"
				       : "is not loaded here");
	else if (has_changed || (has_moved && !module->is_in_tree))
		input_warn(
			kernel->file,
			"the module %s is named from another time that it was loaded, so its frames may be wrong; record with --kcore to be sure",
			module->name);
}

/* A module's size includes its data, which may lie elsewhere, so the parts can seem to overlap. */
static struct kernel_part *part_at(struct perf_kernel *kernel, u64 address)
{
	struct kernel_part *found =
		address - kernel->core.start < kernel->core.size ? &kernel->core : NULL;

	for (size_t i = 0; i < kernel->module_count; i++) {
		struct kernel_part *module = &kernel->modules[i];

		if (address >= module->start && address - module->start < module->size &&
		    (!found || module->start >= found->start))
			found = module;
	}
	return found;
}

static struct kernel_symbol symbol_in(const struct kernel_part *part, u64 address)
{
	const struct kernel_symbol *found =
		part->symbols ? kernel_symbols_at(part->symbols, address + part->shift) : NULL;

	if (!found || (part->name ? !is_code_of(found, part) : found->module != NULL))
		return (struct kernel_symbol){ .module = part->name };
	return (struct kernel_symbol){ found->address - part->shift, found->end - part->shift,
				       found->name, part->name, found->type };
}

/*
 * perf does not record a module that is loaded while it runs. The list's generated code is of no
 * use, as that comes and goes at the same addresses.
 */
static struct kernel_symbol unrecorded_symbol_at(struct perf_kernel *kernel, u64 address)
{
	const struct kernel_symbols *symbols =
		may_be_this_boot(kernel) ? symbols_from(kernel, SYMBOLS_RUNNING) : NULL;
	const struct kernel_symbol *found = symbols ? kernel_symbols_at(symbols, address) : NULL;

	if (found && found->module && strcmp(found->module, "[bpf]") != 0 &&
	    !starts_with(found->module, "[__builtin__"))
		return *found;
	return (struct kernel_symbol){ .module = kernel->core.size ? "[unknown]" : NULL };
}

struct kernel_symbol perf_kernel_symbol_at(struct perf_kernel *kernel, u64 address)
{
	const struct code_mapping *generated =
		process_mapping_at(processes_get(&kernel->generated_ranges, 0), address);
	struct kernel_part *part = part_at(kernel, address);

	if (generated)
		return kernel->generated[generated->offset];
	if (part && part->name && !part->is_searched)
		search_module(kernel, part);
	search_core(kernel);

	struct kernel_symbol symbol = symbol_in(part ?: &kernel->core, address);

	return part || symbol.name ? symbol : unrecorded_symbol_at(kernel, address);
}
