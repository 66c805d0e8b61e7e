#include "stack/frames.h"

#include <stdlib.h>

#include "base/memory.h"
#include "event/stack.h"
#include "symbol/code/slots.h"
#include "symbol/elf/demangle.h"
#include "symbol/places/scopes.h"

#define INLINE_DEPTH_LIMIT 64
#define ENTRY_CODE_SIZE 128

static u32 define_frame(struct frames *frames, struct frame_definition fixed, const char *object,
			const char *symbol, const char *file)
{
	struct buffer *bytes = &frames->scratch;

	if (object)
		fixed.object = intern(&frames->interning, DEFINE_OBJECT, object, strlen(object),
				      frames->batch);
	bytes->size = 0;
	buffer_add(bytes, &fixed, sizeof(fixed));
	buffer_add_text(bytes, symbol ?: "");
	buffer_add_char(bytes, '\0');
	buffer_add_text(bytes, file ?: "");
	buffer_add_char(bytes, '\0');
	return intern(&frames->interning, DEFINE_FRAME, bytes->bytes, bytes->size, frames->batch);
}

static void set_symbol(struct frame_definition *frame, u64 offset, u64 size)
{
	frame->symbol_start = frame->object_offset - offset;
	frame->symbol_offset = offset;
	frame->symbol_size = size;
}

static u32 define_file_frame(struct frames *frames, struct frame_definition fixed,
			     const struct object *object, const char *mangled,
			     const struct source_frame *source)
{
	char *name = mangled ? demangle(mangled, false) : NULL;
	bool has_line = source && frames->options.lines && source->file && source->line > 0;

	fixed.line = has_line ? source->line : 0;

	u32 id = define_frame(frames, fixed, object->path, name, has_line ? source->file : NULL);

	free(name);
	return id;
}

/* In a stripped program, `_start` passes `main` to `__libc_start_main`. */
static struct symbol start_symbol_at(struct binary *binary, u64 address)
{
	u64 main_address =
		binary_arch(binary)->find_main ? binary_arch(binary)->find_main(binary) : 0;
	struct symbol known[] = { { "_start", binary_header(binary)->e_entry },
				  { "main", main_address } };

	for (struct symbol *each = known; main_address && each < known + ARRAY_SIZE(known);
	     each++) {
		each->size = function_size_at(binary, each->address);
		each->binding = STB_GLOBAL;
		if (address - each->address < each->size)
			return *each;
	}
	return (struct symbol){ 0 };
}

/* Returns its demangled name, which the caller frees; or NULL. */
static char *find_symbol(const struct frames *frames, struct binary *binary, u64 address,
			 struct symbol *found)
{
	struct code_range stub;
	const char *target = stub_target(binary, address, &stub);

	if (target) {
		char *plain = demangle(target, false), *name = format_string("%s@plt", plain);

		*found = (struct symbol){ name, stub.start, stub.end - stub.start, STT_FUNC,
					  STB_GLOBAL };
		free(plain);
		return name;
	}

	const struct symbol *symbol = binary_symbol_at(binary, address);

	*found = symbol ? *symbol : start_symbol_at(binary, address);
	if (symbol)
		found->size = binary_symbol_size(binary, symbol);
	if (frames->options.from_perf && found->version && !found->exported)
		return format_string("%s%s%s", found->name, found->old_version ? "@" : "@@",
				     found->version);
	return found->name ? demangle(found->name, false) : NULL;
}

static void show_as_call(struct frame_definition *frame)
{
	frame->ip--;
	frame->object_offset--;
	frame->flags &= ~FRAME_RETURN;
}

static void name_site(struct frames *frames, struct code_site *site, struct object *object,
		      struct frame_definition fixed, u64 address)
{
	/* A call may be a function's last instruction. A signal's handler returns to a first one.
	 */
	bool after_call = fixed.flags & FRAME_RETURN && !site->is_planted &&
			  (site->follows_call || !(site->rule && site->rule->signal_frame));
	u64 inside = address - after_call;
	struct symbol symbol;
	const struct symbol *label = frames->options.from_perf && !frames->options.at_calls
					     ? binary_symbol_at(object->binary, address)
					     : NULL;
	/* Assembly runs on past a label, so perf's name for a return to one is as true. */
	char *name = find_symbol(frames, object->binary, label && !label->size ? address : inside,
				 &symbol);
	struct source_frame sources[INLINE_DEPTH_LIMIT];
	bool inlined = frames->options.inlined;
	size_t count =
		inlined || frames->options.lines
			? source_frames_at(object->binary, inside, sources, INLINE_DEPTH_LIMIT)
			: 0;
	const struct source_frame *outer = count ? &sources[inlined ? count - 1 : 0] : NULL;

	if (after_call && frames->options.at_calls) {
		show_as_call(&fixed);
		address--;
	}
	if (name) {
		set_symbol(&fixed, address - symbol.address, symbol.size);
		fixed.binding = symbol.binding == STB_GLOBAL ? BINDING_GLOBAL
				: symbol.binding == STB_WEAK ? BINDING_WEAK
							     : BINDING_LOCAL;
		site->starts_function = address == symbol.address;
	}
	for (size_t i = 0; inlined && i + 1 < count; i++) {
		struct frame_definition inner = fixed;

		inner.flags |= FRAME_INLINED;
		site->frames[site->frame_count++] =
			define_file_frame(frames, inner, object, sources[i].function, &sources[i]);
	}
	site->frames[site->frame_count++] = define_file_frame(frames, fixed, object, name, outer);
	free(name);
}

/*
 * The kernel and makecontext() plant return addresses that follow no call: the start of a signal's
 * trampoline, or of the function that ends a coroutine.
 */
static void choose_rule(struct code_site *site, struct object *object, u64 address, bool is_return)
{
	site->rule = unwind_rule_at(object->binary, address - is_return);
	if (site->follows_call || (site->rule && (!is_return || site->rule->signal_frame)))
		return;

	/* The trampoline's system call is its last instruction. */
	struct unwind_rule *other = unwind_rule_at(object->binary, address - !is_return);

	if (other && (other->signal_frame || (is_return && !site->rule))) {
		other->outermost |= !other->signal_frame;
		free(site->rule);
		site->rule = other;
		site->is_planted = is_return;
	} else {
		free(other);
	}
}

static struct code_site *examine(struct frames *frames, const struct code_mapping *mapping, u64 ip,
				 bool is_return)
{
	struct object *object = mapping->object;
	struct binary *binary = object_binary(object);
	struct code_site *site = allocate(1, sizeof(*site) + INLINE_DEPTH_LIMIT * sizeof(u32));
	struct frame_definition fixed = { ip, ip - mapping->start + mapping->offset,
					  .flags = is_return ? FRAME_RETURN : 0 };
	uint64_t address;

	if (binary && frames->options.from_perf)
		binary_prefer_perf_aliases(binary);
	if (binary && binary_address_of(binary, fixed.object_offset - is_return, &address)) {
		address += is_return;
		site->starts_program = address - binary_header(binary)->e_entry < ENTRY_CODE_SIZE &&
				       binary_header(binary)->e_entry;
		site->follows_call = is_return && follows_call(binary, address);
		choose_rule(site, object, address, is_return);
		name_site(frames, site, object, fixed, address);
	}
	/* The file may have been overwritten while it was read. */
	if (!site->frame_count || !object_binary(object)) {
		free(site->rule);
		memset(site, 0, sizeof(*site));
		site->unreadable = true;
		site->frames[site->frame_count++] =
			define_file_frame(frames, fixed, object, NULL, NULL);
	}
	return reallocate(site, 1, sizeof(*site) + site->frame_count * sizeof(u32));
}

const struct code_site *frames_site(struct frames *frames, struct code_mapping *mapping, u64 ip,
				    bool is_return)
{
	if (!mapping || !mapping->object)
		return NULL;

	u64 key = (ip - mapping->start) << 2 | frames->options.at_calls << 1 | is_return;
	struct code_site *site = hash_map_find(&mapping->sites, key);

	if (!site)
		hash_map_put(&mapping->sites, key, site = examine(frames, mapping, ip, is_return));
	return site;
}

u32 frames_generated(struct frames *frames, struct process *process,
		     const struct code_mapping *mapping, u64 ip, bool is_return)
{
	struct frame_definition fixed = { ip, ip, .flags = is_return ? FRAME_RETURN : 0 };

	if (is_return && frames->options.at_calls)
		show_as_call(&fixed);

	if (!process->jit_names || process->jit_round != frames->round) {
		if (!process->jit_names)
			process->jit_names =
				jit_names_new(process->pid, !frames->options.from_perf);
		jit_names_update(process->jit_names, &process->jit_writer, frames->options.warn);
		process->jit_round = frames->round;
	}

	const struct jit_name *name = jit_name_at(process->jit_names, ip - is_return);

	if (name) {
		set_symbol(&fixed, fixed.ip - name->start, name->size);
		fixed.binding = BINDING_GLOBAL;
		return define_frame(frames, fixed, jit_names_path(process->jit_names), name->text,
				    NULL);
	}
	if (mapping && mapping->object) {
		fixed.object_offset = fixed.ip - mapping->start + mapping->offset;
		return define_frame(frames, fixed, mapping->object->path, NULL, NULL);
	}
	return define_frame(frames, fixed, mapping ? "[anon]" : NULL, NULL, NULL);
}

static bool is_tracing_function(const char *name)
{
	static const char *const prefixes[] = { "bpf_prog_",	"bpf_trace_run", "__bpf_trace_",
						"__traceiter_", "bpf_get_stack", "bpf_trampoline_",
						"perf_trace_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return false;
}

static struct kernel_symbol find_kernel_symbol(struct frames *frames, u64 address)
{
	if (frames->options.kernel_symbol_at)
		return frames->options.kernel_symbol_at(frames->options.context, address);
	if (!frames->kernel_symbols)
		frames->kernel_symbols = kernel_symbols_read("/proc/kallsyms");

	const struct kernel_symbol *symbol = kernel_symbols_at(frames->kernel_symbols, address);

	return symbol ? *symbol : (struct kernel_symbol){ 0 };
}

static void name_kernel_frame(struct frames *frames, struct kernel_frame *frame, u64 ip,
			      bool is_return)
{
	struct frame_definition fixed = { ip, ip,
					  .flags = FRAME_KERNEL | (is_return ? FRAME_RETURN : 0) };
	struct kernel_symbol symbol = find_kernel_symbol(frames, ip - is_return);

	if (symbol.name) {
		set_symbol(&fixed, ip - symbol.address, symbol.end - symbol.address);
		fixed.binding = symbol.type == 'W'   ? BINDING_WEAK
				: symbol.type == 'T' ? BINDING_GLOBAL
						     : BINDING_LOCAL;
	}
	frame->is_tracing = symbol.name && is_tracing_function(symbol.name);
	frame->id = define_frame(frames, fixed, symbol.module ?: "[kernel.kallsyms]", symbol.name,
				 NULL);
}

/* The top two bits of a kernel address are the same, so the key can do without one. */
const struct kernel_frame *frames_kernel(struct frames *frames, u64 ip, bool is_return)
{
	struct kernel_frame *frame =
		hash_map_ensure(&frames->kernel_frames, ip << 1 | is_return, sizeof(*frame));

	if (!frame->id)
		name_kernel_frame(frames, frame, ip, is_return);
	return frame;
}

void frames_free(struct frames *frames)
{
	hash_map_free_with(&frames->kernel_frames, free);
	kernel_symbols_free(frames->kernel_symbols);
	interning_free(&frames->interning);
	buffer_free(&frames->scratch);
}
