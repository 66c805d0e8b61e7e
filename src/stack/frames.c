#include "stack/frames.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/scoped.h"

u32 frames_define(struct frames *frames, struct frame_definition fixed, struct frame_texts texts)
{
	struct buffer *bytes = &frames->scratch;

	if (texts.object)
		fixed.object = intern(&frames->interning, DEFINE_OBJECT, texts.object,
				      strlen(texts.object), frames->batch);
	bytes->size = 0;
	buffer_add(bytes, &fixed, sizeof(fixed));
	buffer_add_text(bytes, texts.symbol ?: "");
	buffer_add_char(bytes, '\0');
	buffer_add_text(bytes, texts.file ?: "");
	buffer_add_char(bytes, '\0');
	if (texts.via || texts.signature)
		buffer_add(bytes, texts.via ?: "", strlen(texts.via ?: "") + 1);
	if (texts.signature)
		buffer_add(bytes, texts.signature, strlen(texts.signature) + 1);
	return intern(&frames->interning, DEFINE_FRAME, bytes->bytes, bytes->size, frames->batch);
}

void frame_set_symbol(struct frame_definition *frame, u64 offset, u64 size)
{
	frame->symbol_start = frame->object_offset - offset;
	frame->symbol_offset = offset;
	frame->symbol_size = size;
}

void frame_show_as_call(struct frame_definition *frame)
{
	frame->ip--;
	frame->object_offset--;
	frame->flags &= ~FRAME_RETURN;
}

u32 frames_gap(struct frames *frames)
{
	if (!frames->gap)
		frames->gap =
			frames_define(frames, (struct frame_definition){ .flags = FRAME_GAP },
				      (struct frame_texts){ .symbol = "[callers may be missing]" });
	return frames->gap;
}

u32 frames_generated(struct frames *frames, struct process *process,
		     const struct code_mapping *mapping, u64 ip, bool is_return)
{
	struct frame_definition fixed = { ip, ip, .flags = is_return ? FRAME_RETURN : 0 };

	if (is_return && frames->options.at_calls)
		frame_show_as_call(&fixed);

	if (!process->jit_names || process->jit_round != frames->round) {
		if (!process->jit_names)
			process->jit_names =
				jit_names_new(process->pid, !frames->options.from_perf);
		jit_names_update(process->jit_names, &process->jit_writer, frames->options.warn);
		process->jit_round = frames->round;
	}

	const struct jit_name *name = jit_name_at(process->jit_names, ip - is_return);

	if (name) {
		SCOPED_MEMORY char *doubted =
			jit_name_may_be_too_new(process->jit_names, name, ip - is_return,
						frames->unix_time)
				? format_string("%s [or earlier code at this address]", name->text)
				: NULL;

		frame_set_symbol(&fixed, fixed.ip - name->start, name->size);
		fixed.binding = BINDING_GLOBAL;
		return frames_define(frames, fixed,
				     (struct frame_texts){ jit_names_path(process->jit_names),
							   doubted ?: name->text });
	}
	if (mapping && mapping->object) {
		fixed.object_offset = fixed.ip - mapping->start + mapping->offset;
		return frames_define(frames, fixed, (struct frame_texts){ mapping->object->path });
	}
	return frames_define(frames, fixed, (struct frame_texts){ mapping ? "[anon]" : NULL });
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
		frame_set_symbol(&fixed, ip - symbol.address, symbol.end - symbol.address);
		fixed.binding = symbol.type == 'W'   ? BINDING_WEAK
				: symbol.type == 'T' ? BINDING_GLOBAL
						     : BINDING_LOCAL;
	}
	frame->is_tracing = symbol.name && is_tracing_function(symbol.name);
	frame->id = frames_define(
		frames, fixed,
		(struct frame_texts){ symbol.module ?: "[kernel.kallsyms]", symbol.name });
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
