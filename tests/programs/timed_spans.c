/*
 * timed_spans NAME: spans that nest, sleep and fault; a counter; a mark, span and file called NAME.
 */
#include <spoor/trace.h>

#include "support.h"

#define REQUESTS 5
#define PAGES 32

static void serve(int number)
{
	trace_begin("request");
	trace_begin("parse");
	labelled_call("missing");
	trace_end();
	if (number == 3) {
		volatile char *memory = mmap(NULL, (size_t)PAGES * PAGE, PROT_WRITE,
					     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		for (long page = 0; page < PAGES; page++)
			memory[page * PAGE] = 1;
		usleep(30000);
	}
	trace_end();
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	for (int number = 0; number < REQUESTS; number++) {
		trace_counter("queue", REQUESTS - number);
		serve(number);
	}
	trace_printf("%s", argv[1]);
	trace_begin(argv[1]);
	REQUIRE(write(open(argv[1], O_WRONLY | O_CREAT, 0600), "text", 4) == 4);
	trace_end();
	trace_begin("never ended");
	return 0;
}
