#include <string.h>

#include "arch/x86_64/x86.h"
#include "base/memory.h"
#include "probe/syntax/spec_words.h"

/* The vector registers follow the general ones, and x87's follow those. */
static unsigned int register_of_dwarf(uint64_t number)
{
	if (number <= POINT_RIP)
		return number;
	number -= POINT_RIP + 1;
	return number < X86_FIRST_X87 + 8 ? FIRST_VECTOR + number : NO_REGISTER;
}

unsigned int x86_register_named(const char *name, uint64_t *size)
{
	static const char *const names[] = { "ax",  "dx",  "cx",  "bx",	 "si",	"di",
					     "bp",  "sp",  "r8",  "r9",	 "r10", "r11",
					     "r12", "r13", "r14", "r15", "ip" };
	uint64_t number;

	*size = name[0] == 'e' ? 4 : 0;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]) || ((name[0] == 'r' || name[0] == 'e') &&
						names[i][0] != 'r' && !strcmp(name + 1, names[i])))
			return i;
	}
	if (parse_numbered(name, "xmm", 15, &number))
		return FIRST_VECTOR + number;
	return !strcmp(name, "flags") || !strcmp(name, "eflags") ? POINT_FLAGS : NO_REGISTER;
}

u32 x86_vector_offset(unsigned int index)
{
	return index < X86_FIRST_X87 ? FXSAVE_XMM + index * 16
				     : FXSAVE_X87 + (index - X86_FIRST_X87) * 16;
}

static void load_registers(const struct user_registers *r, uint64_t *to)
{
	const u64 values[] = { r->ax, r->dx, r->cx,  r->bx,  r->si,  r->di,  r->bp,  r->sp,
			       r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15 };

	memcpy(to, values, sizeof(values));
}

void x86_take_perf_registers(const u64 *from, bool is_32_bit, struct user_registers *r)
{
	u64 *places[] = { &r->ax,  &r->bx,  &r->cx,  &r->dx,	    &r->si, &r->di,
			  &r->bp,  &r->sp,  &r->ip,  [16] = &r->r8, &r->r9, &r->r10,
			  &r->r11, &r->r12, &r->r13, &r->r14,	    &r->r15 };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (places[i])
			*places[i] = from[i];
	}
	r->cs = is_32_bit ? I386_CODE_SEGMENT : 0;
}

const struct arch arch_x86_64 = {
	X86_MEMBERS,
	.uname = "x86_64",
	.elf_machine = EM_X86_64,
	.abi = ABI_X86_64,
	.word_size = 8,
	.library_folder = "/lib/x86_64-linux-gnu",
	.register_of_dwarf = register_of_dwarf,
	.preserved_registers = 1 << POINT_RBX | 1 << POINT_RBP | 0xf << POINT_R12 | 1 << POINT_RIP,
	.effect_at = x86_effect_at,
	.has_return_probes = true,
	.find_main = x86_64_find_main,
	.address_relocation = R_X86_64_GLOB_DAT,
	.thread_offset_relocation = R_X86_64_TPOFF64,
	.thread_module_relocation = R_X86_64_DTPMOD64,
	.thread_table_offset = 8,
	.place_argument = x86_64_place_argument,
	.place_result = x86_64_place_result,
	.argument_register_count = X86_64_ARGUMENT_REGISTERS,
	.call_registers = &x86_64_call_registers,
	.dwarf_stack_pointer = 7,
	.dwarf_frame_pointer = 6,
	.dwarf_return_address = 16,
	.dwarf_preserved = 1 << POINT_RBX | 1 << POINT_RBP | 0xf << POINT_R12,
	.takes_frame_hints = true,
	.load_registers = load_registers,
};
