/* Operands that compilers seldom choose, with the registers set by hand. */
#include <sys/sdt.h>

long cells[4] = { 100, 200, 300, -400 };

int main(void)
{
	/* clang-format off */
	__asm__ volatile(
		"mov $0x1234fe80, %%eax; mov $-3, %%r9; mov $2, %%ecx; lea cells(%%rip), %%rdx\n"
		STAP_PROBE_ASM(hand, registers,
			1@%%ah -1@%%ah -1@%%al 2@%%ax -2@%%r9w 1@%%r9b 4@%%r9d %%r9)
		STAP_PROBE_ASM(hand, memory,
			8@(%%rdx,%%rcx,8) -8@0x10(%%rdx,%%rcx,4) 8@8+cells(%%rip) 8@cells+16(%%rip)
			8@(%%rcx))
		STAP_PROBE_ASM(hand, unknown, 8@nowhere(%%rip) 8@%%cr3 -4@%%ecx)
		::: "rax", "r9", "rcx", "rdx");
	/* clang-format on */
	return 0;
}
