/* As in: cmp $N, %eax; ja default; movslq (%rdx,%rax,4), %rax; add %rdx, %rax; jmp *%rax */
#include "arch/x86_64/x86.h"
#include "arch/x86_64/zydis.h"
#include "symbol/code/jump_tables.h"

static const ZydisDecodedOperand *indexed_operand(const struct x86_instruction *code)
{
	for (size_t i = 0; i < code->decoded.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &code->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && operand->mem.scale >= 4)
			return operand;
	}
	return NULL;
}

/* Position-independent code of 32 bits counts from the GOT. */
static bool describe_table(const struct binary *binary, uint64_t address,
			   const ZydisDecodedOperand *entry, struct jump_table *table)
{
	Elf *elf = binary_elf(binary);

	table->loaded_at = address;
	table->entry_size = entry->mem.scale;
	table->address = entry->mem.disp.value;
	table->is_signed = entry->mem.base;
	if (entry->mem.base && binary_arch(binary)->word_size == sizeof(uint32_t)) {
		table->origin = section_header(elf, ".got.plt").sh_addr
					?: section_header(elf, ".got").sh_addr;
		table->address += table->origin;
	} else if (entry->mem.base) {
		table->base = x86_effect_at(binary, address).base;
		table->counts_from_itself = table->entry_size == sizeof(int32_t);
	}
	return entry->size == 8 * table->entry_size;
}

bool x86_find_jump_table(const struct binary *binary, const uint64_t *trail, size_t count,
			 struct jump_table *table)
{
	struct x86_instruction code;
	bool is_bounded = false;

	for (size_t i = 0; i < count && x86_decode_fully(binary, trail[i], &code); i++) {
		ZydisMnemonic mnemonic = code.decoded.mnemonic;

		if (!table->loaded_at && indexed_operand(&code)) {
			if (!describe_table(binary, trail[i], indexed_operand(&code), table))
				return false;
		} else if (code.decoded.meta.category == ZYDIS_CATEGORY_COND_BR) {
			bool is_taken = i && trail[i - 1] != trail[i] + code.decoded.length;

			is_bounded =
				mnemonic == (is_taken ? ZYDIS_MNEMONIC_JBE : ZYDIS_MNEMONIC_JNBE);
			if (!is_bounded || !table->loaded_at)
				break;
		} else if (is_bounded && mnemonic == ZYDIS_MNEMONIC_CMP) {
			if (code.operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
				break;
			table->count =
				(code.operands[1].imm.value.u &
				 (code.decoded.operand_width == 8 ? UINT8_MAX : UINT32_MAX)) +
				1;
			break;
		}
	}
	return table->loaded_at;
}
