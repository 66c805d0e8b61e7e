/*
 * libdw makes room for every register up to the highest that an instruction names, so a few damaged
 * bytes could take gigabytes. The instructions are skimmed for that first.
 */
#include "symbol/unwind/frame_tables.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/cursor.h"
#include "symbol/elf/binary_state.h"
#include "symbol/go/frames.h"

#define REGISTER_LIMIT 1024
#define ENCODED_SIZE_MASK 7

/* libdw may read such a number in another way. One that its entry cuts off does no harm. */
static bool was_too_long(const struct cursor *scan)
{
	return scan->overrun && scan->next < scan->end;
}

static bool skip_address(struct cursor *scan, uint8_t encoding, size_t word)
{
	uint8_t form = encoding & ENCODED_SIZE_MASK;

	if (form == DW_EH_PE_uleb128)
		cursor_leb128(scan);
	else
		cursor_part(scan, form == DW_EH_PE_absptr ? word : 1U << (form - 1));
	return !was_too_long(scan);
}

/* r is a register, n another number, b a counted block, a an address, and a digit so many bytes. */
static const char *operands_of(uint8_t code)
{
	static const char *const operands[] = {
		[DW_CFA_set_loc] = "a",
		[DW_CFA_advance_loc1] = "1",
		[DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4",
		[DW_CFA_offset_extended] = "rn",
		[DW_CFA_restore_extended] = "r",
		[DW_CFA_undefined] = "r",
		[DW_CFA_same_value] = "r",
		[DW_CFA_register] = "rn",
		[DW_CFA_def_cfa] = "nn",
		[DW_CFA_def_cfa_register] = "n",
		[DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "b",
		[DW_CFA_expression] = "rb",
		[DW_CFA_offset_extended_sf] = "rn",
		[DW_CFA_def_cfa_sf] = "nn",
		[DW_CFA_def_cfa_offset_sf] = "n",
		[DW_CFA_val_offset] = "rn",
		[DW_CFA_val_offset_sf] = "rn",
		[DW_CFA_val_expression] = "rb",
		[DW_CFA_MIPS_advance_loc8] = "8",
		[DW_CFA_GNU_args_size] = "n",
		[DW_CFA_GNU_negative_offset_extended] = "rn",
	};

	if (code >= DW_CFA_offset && code < DW_CFA_restore)
		return "n";
	return code < ARRAY_SIZE(operands) && operands[code] ? operands[code] : "";
}

static bool names_few_registers(struct cursor scan, uint8_t encoding, size_t word)
{
	while (scan.next < scan.end) {
		for (const char *operand = operands_of(cursor_number(&scan, 1)); *operand;
		     operand++) {
			uint64_t number = *operand > 'a' ? cursor_leb128(&scan) : 0;

			if (was_too_long(&scan) || (*operand == 'r' && number >= REGISTER_LIMIT) ||
			    (*operand == 'a' && !skip_address(&scan, encoding, word)))
				return false;
			if (*operand != 'a' && *operand <= 'b')
				cursor_part(&scan,
					    *operand == 'b' ? number : (uint64_t)(*operand - '0'));
		}
	}
	return true;
}

/* Of the addresses in the entries that share this one. */
static uint8_t encoding_of(const Dwarf_CIE *common, size_t word)
{
	struct cursor data = { common->augmentation_data,
			       common->augmentation_data + common->augmentation_data_size };

	for (const char *letter = common->augmentation; *letter && data.next < data.end; letter++) {
		if (*letter == 'R')
			return *data.next;
		if (*letter == 'P')
			skip_address(&data, *data.next++, word);
		else if (*letter == 'L')
			data.next++;
	}
	return DW_EH_PE_absptr;
}

static bool is_sound(Elf *elf, const char *section)
{
	Elf_Data *data = section_bytes(elf, section);
	const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
	bool is_for_exceptions = !strcmp(section, ".eh_frame"), has_more = false;
	size_t word = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8;
	Dwarf_Off offset = 0, known = -1, unused;
	Dwarf_CFI_Entry entry, common;
	uint8_t encoding = 0;

	while (data && offset != (Dwarf_Off)-1) {
		Dwarf_Off start = offset;
		int status =
			dwarf_next_cfi(identity, data, is_for_exceptions, start, &offset, &entry);

		if (status > 0 || offset == start)
			break;
		if (status || dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != known) {
			if (dwarf_next_cfi(identity, data, is_for_exceptions, entry.fde.CIE_pointer,
					   &unused, &common) ||
			    !dwarf_cfi_cie_p(&common))
				return false;
			known = entry.fde.CIE_pointer;
			encoding = encoding_of(&common.cie, word);
			has_more = *common.cie.augmentation == 'z';
			if (!names_few_registers(
				    (struct cursor){ common.cie.initial_instructions,
						     common.cie.initial_instructions_end },
				    encoding, word))
				return false;
		}

		struct cursor scan = { entry.fde.start, entry.fde.end };
		bool has_range = skip_address(&scan, encoding, word);

		has_range = has_range && skip_address(&scan, encoding, word);

		uint64_t more = has_range && has_more ? cursor_leb128(&scan) : 0;

		if (was_too_long(&scan))
			return false;
		cursor_part(&scan, more);
		if (!names_few_registers(scan, encoding, word))
			return false;
	}
	return true;
}

/* Loading debug information is slow, and seldom of use here. */
static bool may_have_debug_frames(struct binary *binary)
{
	return binary->sought_dwarf || section_named(binary_elf(binary), ".debug_frame") ||
	       section_named(binary_elf(binary), ".zdebug_frame") ||
	       section_named(binary_debug_elf(binary), ".debug_frame");
}

Dwarf_Frame *frame_row_at(struct binary *binary, uint64_t address)
{
	Dwarf_Frame *row;

	if (!binary->sought_exception_frames && is_sound(binary_elf(binary), ".eh_frame"))
		binary->exception_frames = dwarf_getcfi_elf(binary_elf(binary));
	binary->sought_exception_frames = true;
	if (!dwarf_cfi_addrframe(binary->exception_frames, address, &row))
		return row;

	if (!binary->sought_debug_frames && may_have_debug_frames(binary)) {
		Dwarf *dwarf = binary_dwarf(binary);

		binary->sought_debug_frames = true;
		if (dwarf && is_sound(dwarf_getelf(dwarf), ".debug_frame"))
			binary->debug_frames = dwarf_getcfi(dwarf);
	}
	return dwarf_cfi_addrframe(binary->debug_frames, address, &row) ? NULL : row;
}

struct frame_rule frame_rule_at(struct binary *binary, uint64_t address)
{
	struct frame_rule rule = { NO_REGISTER };
	Dwarf_Frame *row =
		go_frame_rule_at(binary, address, &rule) ? NULL : frame_row_at(binary, address);
	Dwarf_Op *ops;
	size_t count;

	if (!row)
		return rule;
	dwarf_frame_info(row, NULL, &rule.end, NULL);
	if (dwarf_frame_cfa(row, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx) {
		rule.base = binary->arch->register_of_dwarf(ops->number);
		rule.offset = (int64_t)ops->number2;
	}
	free(row);
	return rule;
}
