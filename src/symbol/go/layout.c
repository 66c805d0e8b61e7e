/*
 * An external linker may merge the table into another section, and a program may hold other Go
 * programs as data. So a header counts only if the runtime's moduledata points to it.
 */
#include "symbol/go/layout.h"

#include <stdlib.h>
#include <sys/param.h>

#include "symbol/elf/binary_state.h"
#include "symbol/elf/relocations.h"

#define HEADER_SIZE 8
#define BUILD_INFO_MAGIC "\xff Go buildinf:"
/* The word of moduledata that has the length of its slice of functions. */
#define MODULE_FUNCTION_COUNT(layout) ((layout)->format == GO_1_13 ? 4 : 17)
#define CANDIDATE_LIMIT 64

static const u32 magics[] = {
	[GO_1_13] = 0xfffffffb,
	[GO_1_16] = 0xfffffffa,
	[GO_1_18] = 0xfffffff0,
	[GO_1_20] = 0xfffffff1,
};

struct go_relocation {
	uint64_t address;
	uint64_t value;
};

struct loaded {
	uint64_t address;
	const u8 *bytes;
	size_t size;
};

/* Backwards, as data comes last, and is smaller than code. `*left` starts at SIZE_MAX. */
static bool previous_segment(const struct binary *binary, size_t *left, uint32_t flags,
			     struct loaded *loaded)
{
	GElf_Phdr segment;

	if (*left == SIZE_MAX && elf_getphdrnum(binary_elf(binary), left))
		return false;
	while (*left) {
		if (!gelf_getphdr(binary_elf(binary), (int)--*left, &segment) ||
		    segment.p_type != PT_LOAD || (segment.p_flags & flags) != flags)
			continue;
		loaded->address = segment.p_vaddr;
		loaded->bytes = binary_bytes(binary, segment.p_vaddr, &loaded->size);
		if (loaded->bytes)
			return true;
	}
	return false;
}

/* Moves past the next match, and returns its address; or 0. */
static uint64_t skip_past(struct loaded *loaded, const void *bytes, size_t size)
{
	const u8 *found = memmem(loaded->bytes, loaded->size, bytes, size);
	size_t passed = found ? found + 1 - loaded->bytes : 0;

	*loaded = (struct loaded){ loaded->address + passed, loaded->bytes + passed,
				   loaded->size - passed };
	return found ? loaded->address - 1 : 0;
}

static uint64_t section_address(const struct binary *binary)
{
	return section_header(binary_elf(binary), ".gopclntab").sh_addr
		       ?: section_header(binary_elf(binary), ".data.rel.ro.gopclntab").sh_addr;
}

static bool has_build_info(const struct binary *binary)
{
	Elf *elf = binary_elf(binary);
	struct loaded data;

	if (section_named(elf, ".go.buildinfo"))
		return true;
	for (size_t left = SIZE_MAX; previous_segment(binary, &left, PF_W, &data);) {
		/* llvm-strip garbles the sections' names. Go's own linker puts this one first. */
		if (elf_nextscn(elf, NULL) && !binary->file.lacks_sections)
			data.size = MIN(data.size, strlen(BUILD_INFO_MAGIC));
		if (skip_past(&data, BUILD_INFO_MAGIC, strlen(BUILD_INFO_MAGIC)))
			return true;
	}
	return false;
}

bool go_left_its_mark(const struct binary *binary)
{
	return has_build_info(binary) || section_address(binary);
}

struct collection {
	struct go_layout *layout;
	struct arena *arena;
};

static bool collect(const struct relocation *relocation, const void *context)
{
	const struct collection *into = context;

	ARENA_APPEND(into->arena, into->layout->relocations, into->layout->relocation_count,
		     ((struct go_relocation){ relocation->address,
					      relocation->symbol.st_value + relocation->addend }));
	return false;
}

static int by_address(const void *left, const void *right)
{
	const struct go_relocation *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

/* Most linkers also write a relocation's value in its place. lld leaves a zero. */
uint64_t go_pointer_at(struct go_layout *layout, struct binary *binary, uint64_t address)
{
	uint64_t pointer = 0;

	if (!binary_read(binary, address, &pointer, layout->word_size) || pointer)
		return pointer;
	if (!layout->read_relocations) {
		layout->read_relocations = true;
		find_relocation(binary, collect, &(struct collection){ layout, &binary->arena },
				&(struct relocation){ 0 });
		if (layout->relocations)
			qsort(layout->relocations, layout->relocation_count,
			      sizeof(struct go_relocation), by_address);
	}

	const struct go_relocation key = { address }, *all = layout->relocations;
	const struct go_relocation *found =
		all ? bsearch(&key, all, layout->relocation_count, sizeof(key), by_address) : NULL;

	return found ? found->value : 0;
}

/* By a slice's length and capacity, which need no relocation. */
static bool find_module(struct go_layout *layout, struct binary *binary, uint64_t header)
{
	size_t word = layout->word_size;
	uint64_t length = layout->count + 1, found;
	u8 pair[2 * sizeof(length)];
	struct loaded data;

	memcpy(pair, &length, word);
	memcpy(pair + word, &length, word);
	for (size_t left = SIZE_MAX; previous_segment(binary, &left, PF_W, &data);) {
		while ((found = skip_past(&data, pair, 2 * word))) {
			layout->module = found - MODULE_FUNCTION_COUNT(layout) * word;
			if (go_pointer_at(layout, binary, layout->module) == header)
				return true;
		}
	}
	return false;
}

static void end_at_last_string(struct cursor *strings)
{
	const u8 *last = memrchr(strings->next, 0, cursor_left(strings));

	strings->end = last ? last + 1 : strings->next;
}

/* The header gives the offset of each part, and they follow each other. */
static bool read_parts(struct go_layout *layout, struct cursor header, struct cursor whole)
{
	struct cursor *parts[] = { &layout->names,  &layout->units,	&layout->files,
				   &layout->values, &layout->functions, NULL };

	layout->count = cursor_number(&header, layout->word_size);
	cursor_take(&header, layout->format == GO_1_16 ? 1 : 2, layout->word_size);
	for (struct cursor **part = parts; *part; part++) {
		**part = whole;
		if (!cursor_take(*part, cursor_number(&header, layout->word_size), 1) ||
		    (part > parts && (*part)->next < part[-1]->next))
			return false;
		if (part > parts)
			part[-1]->end = (*part)->next;
	}
	end_at_last_string(&layout->names);
	end_at_last_string(&layout->files);
	return !header.overrun && layout->count && layout->count < cursor_left(&layout->functions);
}

/* Here all offsets count from the header, and one list has the files of all units. */
static bool read_old_parts(struct go_layout *layout, struct cursor header, struct cursor whole)
{
	layout->count = cursor_number(&header, layout->word_size);
	layout->index_offset = header.next - whole.next;
	layout->functions = layout->values = layout->units = layout->names = whole;
	end_at_last_string(&layout->names);
	layout->files = layout->names;
	cursor_take(&header, layout->count, 2UL * layout->word_size);
	cursor_take(&header, 1, layout->word_size);
	return cursor_take(&layout->units, cursor_u32(&header), 1) && !header.overrun &&
	       layout->count;
}

static const char *read_header(struct go_layout *layout, struct binary *binary, uint64_t address)
{
	size_t size = 0;
	const u8 *bytes = binary_bytes(binary, address, &size);

	if (size < HEADER_SIZE)
		return GO_TABLE_DAMAGED;

	struct cursor header = cursor_over(bytes, size);
	u32 magic = cursor_u32(&header);

	for (layout->format = GO_1_13; magic != magics[layout->format]; layout->format++) {
		if (layout->format == GO_1_20)
			return GO_TABLE
				" is in an unknown format: from a newer Go, obfuscated, or damaged";
	}
	/* Older records differ, under the same magic number. */
	if (layout->format == GO_1_13 && !has_build_info(binary))
		return GO_TABLE " is from Go 1.12 or older, which spoor cannot read";
	layout->index_offset = 0;
	cursor_take(&header, 2, 1);
	if (cursor_number(&header, 1) != layout->step ||
	    cursor_number(&header, 1) != layout->word_size ||
	    !(layout->format == GO_1_13 ? read_old_parts : read_parts)(layout, header,
								       cursor_over(bytes, size)) ||
	    !find_module(layout, binary, address))
		return GO_TABLE_DAMAGED;
	layout->functions_address = address + (layout->functions.next - bytes);
	return NULL;
}

const char *go_layout_find(struct go_layout *layout, struct binary *binary)
{
	uint64_t found = section_address(binary);
	size_t tries = CANDIDATE_LIMIT;
	struct loaded data;

	if (!binary_has_known_arch(binary))
		return GO_TABLE " is for a processor that spoor does not know";
	layout->word_size = binary_arch(binary)->word_size;
	layout->step = binary_arch(binary)->elf_machine == EM_AARCH64 ? 4 : 1;
	if (found)
		return read_header(layout, binary, found);

	/* The header, but for the first byte of its magic number. */
	const u8 tail[] = { 0xff, 0xff, 0xff, 0, 0, layout->step, layout->word_size };

	for (size_t left = SIZE_MAX; previous_segment(binary, &left, 0, &data);) {
		while (tries && (found = skip_past(&data, tail, sizeof(tail)))) {
			if ((found - 1) % layout->word_size)
				continue;
			tries--;
			if (!read_header(layout, binary, found - 1))
				return NULL;
		}
	}
	return GO_TABLE " is missing, damaged, or in an unknown format";
}
