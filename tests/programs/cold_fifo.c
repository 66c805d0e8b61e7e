/*
 * Blocks opening the FIFO "cold-fifo", whose name is in an untouched page, until it has a writer.
 */
#include "support.h"

int main(void)
{
	REQUIRE(open(cold_string("cold-fifo"), O_RDONLY) >= 0);
	return 0;
}
