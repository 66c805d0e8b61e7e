/* Functions with instructions that are hard to probe. */
int count_down(int n);
int padded(int n);
void add_atomically(int *counter);

__asm__(".globl count_down; .type count_down, @function\n"
	"count_down: dec %edi; jg count_down; mov %edi, %eax; ret\n"
	".size count_down, . - count_down\n"
	".globl padded; .type padded, @function\n"
	"padded: mov %edi, %eax; .byte 0x0f, 0x1f, 0x44, 0, 0; 1: dec %eax; jg 1b; ret\n"
	".size padded, . - padded\n"
	".globl add_atomically; .type add_atomically, @function\n"
	"add_atomically: lock incl (%rdi); ret\n"
	".size add_atomically, . - add_atomically\n");

int main(void)
{
	int counter = -1;

	add_atomically(&counter);
	return counter + count_down(5) + count_down(1) + count_down(3) + padded(4) + padded(2);
}
