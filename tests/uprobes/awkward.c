/* Functions whose first instruction is hard to probe. */
int count_down(int n);
void add_atomically(int *counter);

__asm__(".globl count_down; .type count_down, @function\n"
	"count_down: dec %edi; jg count_down; mov %edi, %eax; ret\n"
	".size count_down, . - count_down\n"
	".globl add_atomically; .type add_atomically, @function\n"
	"add_atomically: lock incl (%rdi); ret\n"
	".size add_atomically, . - add_atomically\n");

int main(void)
{
	int counter = -1;

	add_atomically(&counter);
	return counter + count_down(5) + count_down(1) + count_down(3);
}
