/* What follows "print fmt: " in a tracepoint's format. The same bytes serve as a hit. */
#include <stdlib.h>

#include "base/memory.h"
#include "event/tracepoint.h"
#include "fuzz.h"

static const char fields[] = "name: any\nID: 1\nformat:\n"
			     "\tfield:long a;\toffset:8;\tsize:8;\tsigned:1;\n"
			     "\tfield:u8 b;\toffset:16;\tsize:1;\tsigned:0;\n"
			     "\tfield:short c[4];\toffset:18;\tsize:8;\tsigned:1;\n"
			     "\tfield:__data_loc char[] d;\toffset:28;\tsize:4;\tsigned:0;\n"
			     "\tfield:struct pair e;\toffset:32;\tsize:12;\tsigned:0;\n"
			     "\tfield:char f[];\toffset:44;\tsize:0;\tsigned:0;\n\n";

static void run(const u8 *bytes, size_t size)
{
	char *print = text_copy(bytes, size);
	char *format = format_string("%sprint fmt: %s", fields, print);
	struct point *point = tracepoint_new("fuzz", format, strlen(format));
	u8 *data = exact_copy(bytes, size);
	struct definitions none = { 0 };
	struct buffer text = { 0 };

	if (point) {
		tracepoint_compile(point);
		REQUIRE(add_tracepoint_text(
				&text, &(struct point_hit){ point, NULL, &none, data, size }) ||
			!text.size);
		point_free(point);
	}
	buffer_free(&text);
	free(data);
	free(format);
	free(print);
}

const struct target print_target = { "print", run };
