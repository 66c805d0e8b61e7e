/* Makes calls that no kernel has, within the tables and beyond them. */
#include <unistd.h>

__attribute__((noipa)) static void try_call(long number, int times)
{
	while (times--)
		syscall(number);
}

int main(void)
{
	try_call(400, 2);
	try_call(511, 3);
	try_call(1000, 5);
	try_call(0x3fffffff, 7);
	return 0;
}
