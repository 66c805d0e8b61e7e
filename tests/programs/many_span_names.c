/* many_span_names COUNT: that many spans, each with a name of its own. */
#include <spoor/trace.h>

#include "support.h"

int main(int argc, char **argv)
{
	for (int i = 0; argc > 1 && i < atoi(argv[1]); i++) {
		char name[32];

		snprintf(name, sizeof(name), "span %d", i);
		trace_begin(name);
		trace_end();
	}
	return 0;
}
