/* Makes 32-bit calls from 64-bit code, with rubbish in the halves of registers that they ignore. */
#include "support.h"

#define I386_OPEN 5
#define I386_GETPID 20
#define RUBBISH 0xdeadbeef00000000

static void call_i386(long number, unsigned long first, unsigned long second)
{
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first | RUBBISH), "c"(second | RUBBISH)
			 : "r8", "r9", "r10", "r11", "memory");
}

int main(void)
{
	char *low = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);

	memcpy(low, "nope32", sizeof("nope32"));
	call_i386(I386_OPEN, (unsigned long)low, O_RDONLY);
	call_i386(I386_GETPID, 0, 0);
	labelled_call("nope64");
	return 0;
}
