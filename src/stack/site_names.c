#include "stack/site_names.h"

#include <stdlib.h>

#include "base/memory.h"
#include "symbol/code/slots.h"
#include "symbol/elf/demangle.h"
#include "symbol/places/scopes.h"

static u32 define_file_frame(struct frames *frames, struct frame_definition fixed,
			     const struct object *object, const char *name, const char *mangled,
			     const struct source_frame *source, const char *via)
{
	char *plain = name ? demangle(name, false) : NULL;
	char *signature = mangled ? demangle_signature(mangled) : NULL;
	bool has_line = source && frames->options.lines && source->file && source->line > 0;

	fixed.line = has_line ? source->line : 0;

	u32 id = frames_define(frames, fixed,
			       (struct frame_texts){ object->path, plain,
						     has_line ? source->file : NULL, via,
						     signature });

	free(plain);
	free(signature);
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

u32 define_site_frames(struct frames *frames, const struct code_site *site, struct object *object,
		       struct frame_definition fixed, const char *via, u32 *ids)
{
	u64 address = site->address, inside = site->inside;
	bool after_call = fixed.flags & FRAME_RETURN && inside != address;
	u32 id_count = 0;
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
		frame_show_as_call(&fixed);
		address--;
	}
	if (name) {
		frame_set_symbol(&fixed, address - symbol.address, symbol.size);
		fixed.binding = symbol.binding == STB_GLOBAL ? BINDING_GLOBAL
				: symbol.binding == STB_WEAK ? BINDING_WEAK
							     : BINDING_LOCAL;
	}
	for (size_t i = 0; inlined && i + 1 < count; i++) {
		struct frame_definition inner = fixed;

		inner.flags |= FRAME_INLINED;
		ids[id_count++] =
			define_file_frame(frames, inner, object, sources[i].function,
					  sources[i].function, &sources[i], i ? NULL : via);
	}
	ids[id_count] = define_file_frame(frames, fixed, object, name, symbol.name, outer,
					  id_count ? NULL : via);
	free(name);
	return id_count + 1;
}
