/* Calls that repeat, and then differ in one thing: memory, the result, or the file. */
/* also: -s 600 */
#include <fcntl.h>

#include "support.h"

int main(void)
{
	char text[700] = "first", got[8];
	int ends[2];

	if (pipe2(ends, O_NONBLOCK))
		return 1;
	for (int round = 0; round < 40; round++) {
		text[0] = (char)('a' + round / 3);
		CALL(SYS_write, ends[1], text, 5);
		CALL(SYS_read, ends[0], got, sizeof(got));
	}
	for (int round = 0; round < 40; round++) {
		if (round % 3 == 0)
			CALL(SYS_write, ends[1], text, 1 + round % 2);
		CALL(SYS_read, ends[0], got, sizeof(got));
	}
	/* Around the sizes of records and of text that are too large to keep. */
	for (int size = 60; size < 700; size += 9) {
		CALL(SYS_write, -1, text, size);
		CALL(SYS_write, -1, text, size);
	}
	for (int round = 0; round < 9; round++) {
		int file = open(round / 3 % 2 ? "/dev/null" : "/dev/zero", O_RDONLY);

		CALL(SYS_lseek, file, 0, SEEK_SET);
		CALL(SYS_close, file);
	}
	return 0;
}
