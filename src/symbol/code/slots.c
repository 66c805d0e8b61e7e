#include "symbol/code/slots.h"

#include <string.h>

#include "base/memory.h"
#include "symbol/code/arm64_code.h"

#define ARM64_STUB_SIZE 24

static uint64_t relocated_value(Elf *elf, const GElf_Shdr *section, const GElf_Rela *relocation)
{
	GElf_Sym symbol;

	if (!GELF_R_SYM(relocation->r_info))
		return relocation->r_addend;
	if (!gelf_getsym(elf_getdata(elf_getscn(elf, section->sh_link), NULL),
			 GELF_R_SYM(relocation->r_info), &symbol) ||
	    symbol.st_shndx == SHN_UNDEF)
		return 0;
	return symbol.st_value + relocation->r_addend;
}

/* i386's relocations have no addend: the slot holds it. */
static bool read_relocation(Elf_Data *data, int index, uint64_t stored, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type != ELF_T_REL)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info,
				   GELF_R_SYM(plain.r_info) ? 0 : (int64_t)stored };
	return true;
}

uint64_t slot_value(struct binary *binary, uint64_t slot)
{
	static const char *const tables[] = { ".rela.plt", ".rela.dyn", ".rel.plt", ".rel.dyn" };
	Elf *elf = binary_elf(binary);
	size_t size, width = gelf_fsize(elf, ELF_T_ADDR, 1, EV_CURRENT);
	const uint8_t *bytes = binary_bytes(binary, slot, &size);
	uint64_t stored = 0;
	GElf_Rela relocation;
	GElf_Shdr header;

	if (bytes && size >= width)
		memcpy(&stored, bytes, width);
	for (size_t table = 0; table < ARRAY_SIZE(tables); table++) {
		Elf_Scn *section = section_named(elf, tables[table]);
		Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; data && read_relocation(data, i, stored, &relocation); i++) {
			if (relocation.r_offset == slot && gelf_getshdr(section, &header))
				return relocated_value(elf, &header, &relocation);
		}
	}
	return stored;
}

/* i386's position-independent code has the address of the GOT in a register. */
static uint64_t x86_slot(struct binary *binary, const struct full_instruction *branch, bool in_stub)
{
	const ZydisDecodedOperand *operand = &branch->operands[0];
	Elf *elf = binary_elf(binary);
	GElf_Shdr got;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return 0;
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		return branch->next + operand->mem.disp.value;
	if (in_stub && operand->mem.base == ZYDIS_REGISTER_EBX &&
	    gelf_getshdr(section_named(elf, ".got.plt") ?: section_named(elf, ".got"), &got))
		return got.sh_addr + operand->mem.disp.value;
	return 0;
}

static uint64_t arm64_stub_slot(struct binary *binary, uint64_t stub)
{
	uint64_t page = 0;

	for (uint64_t at = stub; at < stub + ARM64_STUB_SIZE; at += ARM64_INSTRUCTION_SIZE) {
		struct arm64_effect effect = arm64_effect_of(arm64_word_at(binary, at), at);

		if (effect.kind == ARM64_PAGE)
			page = effect.offset;
		else if (page && effect.kind == ARM64_LOAD)
			return page + effect.offset;
	}
	return 0;
}

static uint64_t stub_slot(struct binary *binary, uint64_t stub)
{
	struct full_instruction jump;

	if (binary_is_arm64(binary))
		return arm64_stub_slot(binary, stub);
	/* An endbr64 may come first. */
	if (!instruction_at(binary, stub, &jump) ||
	    (!jump.jumps && !instruction_at(binary, jump.next, &jump)))
		return 0;
	return jump.jumps ? x86_slot(binary, &jump, true) : 0;
}

static bool is_stub(struct binary *binary, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (gelf_getshdr(section_named(binary_elf(binary), names[i]), &header) &&
		    address - header.sh_addr < header.sh_size)
			return true;
	}
	return false;
}

uint64_t branch_destination(struct binary *binary, const struct full_instruction *branch)
{
	if (branch->target && !is_stub(binary, branch->target))
		return branch->target;

	uint64_t slot = branch->target ? stub_slot(binary, branch->target)
				       : x86_slot(binary, branch, false);

	return slot ? slot_value(binary, slot) : 0;
}
