/* Compiled print formats give libtraceevent's text, for random formats and records. */
#include <stdlib.h>

#include "base/memory.h"
#include "check.h"
#include "event/tracepoint.h"
#include "output/kinds/print_program.h"

#define PICK(...) \
	pick((const char *[]){ __VA_ARGS__ }, ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })))
#define FIXED_SIZE 52
#define RECORD_SIZE 64

static const char fields[] =
	"name: random\nID: 0\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:long wide;\toffset:8;\tsize:8;\tsigned:1;\n"
	"\tfield:int word;\toffset:16;\tsize:4;\tsigned:1;\n"
	"\tfield:short half;\toffset:20;\tsize:2;\tsigned:1;\n"
	"\tfield:u8 byte;\toffset:22;\tsize:1;\tsigned:0;\n"
	"\tfield:u32 list[4];\toffset:24;\tsize:16;\tsigned:0;\n"
	"\tfield:char chars[8];\toffset:40;\tsize:8;\tsigned:0;\n"
	"\tfield:__data_loc char[] text;\toffset:48;\tsize:4;\tsigned:0;\n\n";

static const char *pick(const char *const *choices, size_t count)
{
	return choices[random_below(count)];
}

static void add_number(struct buffer *text, int depth)
{
	switch (depth ? random_below(4) : 0) {
	case 0:
		return buffer_add_text(text, PICK("REC->wide", "REC->word", "REC->half",
						  "REC->byte", "3", "0x1f0"));
	case 1:
		buffer_printf(text, "((%s)",
			      PICK("u8", "int", "unsigned short", "unsigned long", "s32", "void *",
				   "gfp_t", "unsigned int"));
		add_number(text, depth - 1);
		break;
	case 2:
		buffer_add_char(text, '(');
		add_number(text, depth - 1);
		buffer_add_text(text, PICK(" >> 3", " << 9", " / 7", " % 5"));
		break;
	default:
		buffer_add_char(text, '(');
		add_number(text, depth - 1);
		buffer_add_text(text, PICK(" & ", " | ", " + ", " - ", " * ", " == ", " != ", " < ",
					   " >= ", " && ", " || ", " ? 4 : ", " & ~", " + !"));
		add_number(text, depth - 1);
	}
	buffer_add_char(text, ')');
}

static void add_text(struct buffer *text)
{
	if (random_below(2)) {
		add_number(text, 1);
		buffer_add_text(text, " ? \"yes\" : ");
	}
	buffer_add_text(
		text,
		PICK("REC->chars", "__get_str(text)", "\"\"",
		     "__print_flags(REC->byte, \"|\", { 1, \"A\" }, { 6, \"BC\" }, { 0, \"Z\" })",
		     "__print_symbolic(REC->byte & 3, { 0, \"ZERO\" }, { 2, \"TWO\" })"));
}

static struct point *random_point(void)
{
	struct buffer format = { 0 }, values = { 0 };

	buffer_printf(&format, "%sprint fmt: \"", fields);
	for (int i = 0; i < 4; i++) {
		buffer_add_text(&format, PICK(" a=", " 5%% ", " \\\"", " \\t"));
		buffer_add_text(&values, ", ");
		if (random_below(3)) {
			buffer_printf(&format, "%%%s%s%s",
				      PICK("", "", "08", "3", "-6", "#", "#012"),
				      PICK("", "l", "ll", "h", "z"), PICK("d", "u", "x", "i", "o"));
			/* libtraceevent's parser crashes on some expressions with an element. */
			if (random_below(8))
				add_number(&values, 2);
			else
				buffer_add_text(&values, "REC->list[2]");
		} else {
			buffer_add_text(&format, PICK("%s", "%s", "%10s", "%-10s"));
			add_text(&values);
		}
	}
	buffer_printf(&format, " %s\"%s, REC->wide\n", PICK("%p", "%ps", "%pS"),
		      buffer_text(&values));

	struct point *point = tracepoint_new("test", format.bytes, format.size);

	buffer_free(&format);
	buffer_free(&values);
	return point;
}

static void compare(const struct point *point, const struct print_program *program)
{
	struct buffer expected = { 0 }, found = { 0 };
	u32 location = FIXED_SIZE | (RECORD_SIZE - FIXED_SIZE) << 16;
	u8 data[RECORD_SIZE] = { 0 };
	struct point_hit hit = { point, .data = data, .size = sizeof(data) };
	u64 density = random_below(4);

	for (size_t i = 8; i < sizeof(data) - 1; i++)
		data[i] = random_below(3) < density ? random_bits() : 0;
	memcpy(data + FIXED_SIZE - sizeof(location), &location, sizeof(location));
	CHECK(print_program_run(program, &hit, &found));
	if (add_tracepoint_text(&expected, &hit) &&
	    strcmp(buffer_text(&expected), buffer_text(&found)) != 0) {
		fprintf(stderr, "%s\nexpected: %s\nfound:    %s\n", point->format + strlen(fields),
			expected.bytes, found.bytes);
		exit(1);
	}
	hit.size = 15;
	CHECK(!print_program_run(program, &hit, &found));
	buffer_free(&expected);
	buffer_free(&found);
}

int main(void)
{
	int compiled = 0;

	for (int i = 0; i < 1000; i++) {
		struct point *point = random_point();
		struct print_program *program = print_program_new(point);

		compiled += !!program;
		for (int k = 0; program && k < 10; k++)
			compare(point, program);
		print_program_free(program);
		point_free(point);
	}
	CHECK(compiled > 700);
	return 0;
}
