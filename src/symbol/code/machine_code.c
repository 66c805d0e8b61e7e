#include "symbol/code/machine_code.h"

#include <dwarf.h>

#define LONGEST_CALL 9
#define SKIP_LIMIT 8

/* .eh_frame_hdr, in the encodings that every linker uses. */
struct frame_index {
	uint8_t version;
	uint8_t pointer_encoding;
	uint8_t count_encoding;
	uint8_t table_encoding;
	int32_t frames;
	uint32_t count;
};

struct frame_index_entry {
	int32_t start;
	int32_t description;
};

struct frame_description {
	uint32_t length;
	uint32_t common;
	int32_t start; /* counted from this member */
	uint32_t size;
};

bool instruction_at(const struct binary *binary, uint64_t address, struct instruction *instruction)
{
	return binary_has_known_arch(binary) &&
	       binary_arch(binary)->decode(binary, address, instruction);
}

static bool unwinding_range_at(const struct binary *binary, uint64_t address,
			       struct code_range *range)
{
	struct frame_index_entry entry, found = { 0 };
	struct frame_description description;
	struct frame_index index;
	GElf_Phdr segment;

	if (!segment_of_type(binary, PT_GNU_EH_FRAME, &segment) ||
	    !binary_read(binary, segment.p_vaddr, &index, sizeof(index)) ||
	    index.count_encoding != DW_EH_PE_udata4 ||
	    index.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;

	uint64_t base = segment.p_vaddr;

	for (uint64_t low = 0, high = index.count; low < high;) {
		uint64_t middle = (low + high) / 2;

		if (!binary_read(binary, base + sizeof(index) + middle * sizeof(entry), &entry,
				 sizeof(entry)))
			return false;
		if (base + entry.start > address) {
			high = middle;
		} else {
			found = entry;
			low = middle + 1;
		}
	}
	if (!binary_read(binary, base + found.description, &description, sizeof(description)))
		return false;
	range->start = base + found.description + offsetof(struct frame_description, start) +
		       description.start;
	range->end = range->start + description.size;
	return range->start == base + found.start && range_holds(*range, address);
}

bool code_range_at(struct binary *binary, uint64_t address, struct code_range *range)
{
	const struct symbol *symbol = binary_symbol_at(binary, address);

	if (symbol) {
		*range = (struct code_range){ symbol->address, symbol->address + symbol->size };
		if (range_holds(*range, address))
			return true;
	}
	return unwinding_range_at(binary, address, range);
}

uint64_t function_size_at(struct binary *binary, uint64_t address)
{
	struct code_range range;

	return code_range_at(binary, address, &range) && range.start == address
		       ? range.end - address
		       : 0;
}

bool next_jump_to(struct binary *binary, uint64_t address, struct instruction *jump)
{
	struct code_range range;

	if (!code_range_at(binary, address, &range))
		return false;
	for (uint64_t at = jump->length ? jump->address + jump->length : range.start;
	     at < range.end && instruction_at(binary, at, jump); at += jump->length) {
		if (instruction_jumps(jump) && jump->target == address)
			return true;
	}
	return false;
}

uint64_t after_padding(const struct binary *binary, uint64_t address)
{
	struct instruction instruction;

	while (instruction_at(binary, address, &instruction) && instruction.is_nop)
		address += instruction.length;
	return address;
}

bool follows_call(const struct binary *binary, uint64_t address)
{
	struct instruction call;

	for (uint64_t length = 2; length <= LONGEST_CALL; length++) {
		if (instruction_at(binary, address - length, &call) && call.length == length &&
		    call.control == CONTROL_CALL)
			return true;
	}
	return false;
}

static bool may_be_jumped_to(struct binary *binary, uint64_t address)
{
	struct code_range range;

	return !code_range_at(binary, address, &range) || range.start == address ||
	       next_jump_to(binary, address, &(struct instruction){ 0 });
}

uint64_t probeable_address(struct binary *binary, uint64_t address, bool keeps_vectors)
{
	struct instruction instruction;

	for (int i = 0; i < SKIP_LIMIT && instruction_at(binary, address, &instruction); i++) {
		struct probe_verdict verdict =
			binary_arch(binary)->judge_probe(binary, address, keeps_vectors);

		if (!verdict.is_refused)
			return address;
		address += instruction.length;
		if (!verdict.can_be_skipped || may_be_jumped_to(binary, address))
			break;
	}
	return 0;
}
