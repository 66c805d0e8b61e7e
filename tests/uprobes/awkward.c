/* Functions as only people write them. */
#define FUNCTION(name, code)                                                                      \
	int name(long n);                                                                         \
	__asm__(".globl " #name "; .type " #name ", @function\n" #name ": " code "\n.size " #name \
		", . - " #name)

FUNCTION(count_down, "dec %edi; jg count_down; mov %edi, %eax; ret");
FUNCTION(padded, "mov %edi, %eax; .byte 0x0f, 0x1f, 0x44, 0, 0; 1: dec %eax; jg 1b; ret");
FUNCTION(add_atomically, "lock incl (%rdi); ret");
FUNCTION(twice_next, "lea 1(%rdi), %eax; jmp .Ldouble");
FUNCTION(twice_previous, "dec %edi");
FUNCTION(twice, "mov %edi, %eax; .Ldouble: add %eax, %eax; ret");

int main(void)
{
	int counter = -1;

	add_atomically((long)&counter);
	counter += count_down(5);
	counter += count_down(1);
	counter += count_down(3);
	counter += padded(4);
	counter += padded(2);
	counter += twice_previous(10);
	counter += twice_next(30);
	return counter + twice(20) - 120;
}
