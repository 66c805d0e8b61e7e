#include "arch/x86_64/x86.h"
#include "base/memory.h"

#define DWARF_XMM0 21
#define LONGEST_GOT_SETUP 16

/* x87's registers are left out: they hold floats in a wider format than their type's. */
static unsigned int register_of_dwarf(uint64_t number)
{
	static const u8 general[] = { POINT_RAX, POINT_RCX, POINT_RDX, POINT_RBX, POINT_RSP,
				      POINT_RBP, POINT_RSI, POINT_RDI, POINT_RIP };

	if (number < ARRAY_SIZE(general))
		return general[number];
	return number - DWARF_XMM0 < 8 ? FIRST_VECTOR + number - DWARF_XMM0 : NO_REGISTER;
}

static void load_registers(const struct user_registers *r, uint64_t *to)
{
	const u64 values[] = { r->ax, r->cx, r->dx, r->bx, r->sp, r->bp, r->si, r->di };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		to[i] = (u32)values[i];
}

/*
 * Position-independent code counts from the GOT. It learns its own address by a call, and adds the
 * distance; the PLT expects the sum in %ebx.
 */
static struct effect effect_at(const struct binary *binary, uint64_t address)
{
	struct effect effect = x86_effect_at(binary, address);
	Elf *elf = binary_elf(binary);
	uint64_t got =
		section_header(elf, ".got.plt").sh_addr ?: section_header(elf, ".got").sh_addr;
	struct instruction jump;

	if (got && effect.immediate && (u32)(address + effect.immediate - got) < LONGEST_GOT_SETUP)
		return (struct effect){ effect.changed, EFFECT_BASE, effect.target,
					.offset = (int64_t)got };
	if (effect.kind == EFFECT_LOAD && effect.base == POINT_RBX && !effect.is_indexed &&
	    x86_decode(binary, address, &jump) && jump.control == CONTROL_INDIRECT) {
		effect.base = PROGRAM_COUNTER;
		effect.offset += (int64_t)got;
	}
	return effect;
}

static struct location place_argument(struct argument_places *places, const struct flat_type *type)
{
	places->lost = type->alignment > 16;
	return places->lost ? (struct location){ 0 }
			    : argument_on_stack(places, type->whole->size, 1);
}

/* Without return probes, only the place of the hidden argument matters. */
static struct location place_result(struct argument_places *places, const struct flat_type *type)
{
	places->lost = type->is_unknown;
	if (data_type_has_members(type->whole))
		argument_next_word(places);
	return (struct location){ 0 };
}

const struct arch arch_i386 = {
	X86_MEMBERS,
	.uname = "??86",
	.elf_machine = EM_386,
	.abi = ABI_I386,
	.word_size = 4,
	.register_of_dwarf = register_of_dwarf,
	.effect_at = effect_at,
	.address_relocation = R_386_GLOB_DAT,
	.thread_offset_relocation = R_386_NUM, /* none is followed */
	.place_argument = place_argument,
	.place_result = place_result,
	.dwarf_stack_pointer = 4,
	.dwarf_frame_pointer = 5,
	.dwarf_return_address = 8,
	.dwarf_preserved = 1 << 3 | 7 << 5, /* %ebx; %ebp, %esi and %edi */
	.code_segment = I386_CODE_SEGMENT,
	.load_registers = load_registers,
};
