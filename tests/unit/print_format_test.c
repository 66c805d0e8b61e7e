/*
 * Compiled print formats give libtraceevent's text, for random formats and records; and the
 * kernel's, where the library gets that wrong.
 */
#include <event-parse.h>
#include <stdlib.h>

#include "base/memory.h"
#include "check.h"
#include "event/tracepoint.h"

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

/* Expressions are compared with a C compiler's, in tests/test_print_formats.py. */
static void add_number(struct buffer *text)
{
	buffer_add_text(text, PICK("REC->wide", "((u32)REC->word)", "((unsigned short)REC->half)",
				   "REC->byte", "REC->list[2]", "3", "0x1f0"));
}

/* The library pads each name of its own. */
static void add_text(struct buffer *text, bool is_padded)
{
	if (random_below(2)) {
		add_number(text);
		buffer_add_text(text, " ? \"yes\" : ");
	}
	buffer_add_text(
		text,
		is_padded || random_below(2)
			? PICK("REC->chars", "__get_str(text)", "\"\"")
			: PICK("__print_hex(REC->chars, 3)", "__print_array(REC->list, 2, 4)",
			       "__get_bitmask(text)", "__get_cpumask(text)",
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
				      PICK("", "", "08", "3", "-6", "#", "#012", ".4"),
				      PICK("", "l", "ll", "h", "z"),
				      PICK("d", "u", "x", "i", "o", "X"));
			add_number(&values);
		} else {
			bool is_padded = random_below(2);

			buffer_add_text(&format, is_padded ? PICK("%10s", "%-10s", "%.3s") : "%s");
			add_text(&values, is_padded);
		}
	}
	buffer_printf(&format, " %s\"%s, REC->wide\n", PICK("%p", "%ps", "%pS"),
		      buffer_text(&values));

	struct point *point = tracepoint_new("test", format.bytes, format.size);

	buffer_free(&format);
	buffer_free(&values);
	return point;
}

static struct point_hit hit_of(const struct point *point, u8 data[RECORD_SIZE])
{
	u32 location = FIXED_SIZE | (RECORD_SIZE - FIXED_SIZE) << 16;

	memcpy(data + FIXED_SIZE - sizeof(location), &location, sizeof(location));
	return (struct point_hit){ point, .data = data, .size = RECORD_SIZE };
}

static void require_text(const struct point_hit *hit, const char *expected)
{
	struct buffer found = { 0 };

	if (!add_tracepoint_text(&found, hit))
		buffer_add_text(&found, "refused");
	if (strcmp(expected, buffer_text(&found)) != 0) {
		fprintf(stderr, "%s\nexpected: %s\nfound:    %s\n",
			hit->point->format + strlen(fields), expected, found.bytes);
		exit(1);
	}
	buffer_free(&found);
}

static void compare_with_library(const struct point *point, struct tep_event *event)
{
	u8 data[RECORD_SIZE] = { 0 };
	u64 density = random_below(4);
	struct trace_seq expected;

	for (size_t i = 8; i < sizeof(data) - 1; i++)
		data[i] = random_below(3) < density ? random_bits() : 0;

	struct point_hit hit = hit_of(point, data);

	trace_seq_init(&expected);
	tep_print_event(event->tep, &expected,
			&(struct tep_record){ .size = sizeof(data), .data = data }, "%s",
			TEP_PRINT_INFO);
	trace_seq_terminate(&expected);
	require_text(&hit, expected.buffer);
	hit.size = 15;
	require_text(&hit, "refused");
	trace_seq_destroy(&expected);
}

static void check_known_texts(void)
{
	static const char *const cases[][2] = {
		{ "\"%c|%3c|%+d\", REC->byte, REC->byte, REC->half", "A|  A|+3" },
		{ "\"%d %ld\", REC->half ^ 1, REC->wide << 64", "2 0" },
		{ "\"%*d|%.*s\", REC->half, 7, REC->half, __get_str(text)", "  7|hel" },
		{ "\"%s %s\", __get_dynamic_array(text), REC->text", "hello hello" },
		{ "\"%x\", ((u16 *)__get_dynamic_array(text))[1]", "6c6c" },
		{ "\"%7s|\", __print_flags(REC->half, \"|\", { 1, \"A\" }, { 2, \"B\" })",
		  "    A|B|" },
		{ "\"[%s]\", __print_flags(REC->word, \"|\", { UNRESOLVED, \"A\" })", "[]" },
		{ "\"%*phC %*pbl %pK\", 2, REC->chars, 16, REC->chars, REC->wide",
		  "02:00 1 0x1234" },
		{ "\"%pI4 %pi4 %pI4h\", REC->list, REC->list, REC->list",
		  "32.1.13.184 032.001.013.184 184.13.1.32" },
		{ "\"%pI6c %pI6\", REC->list, REC->list",
		  "2001:db8::1 2001:0db8:0000:0000:0000:0000:0000:0001" },
		{ "\"%pISpc %pIS\", REC->chars, REC->chars", "127.0.0.1:80 127.0.0.1" },
		{ "\"%pM %pMF %pmR\", REC->list, REC->list, REC->list",
		  "20:01:0d:b8:00:00 20-01-0d-b8-00-00 0000b80d0120" },
		{ "\"%pU %pUL\", REC->list, REC->list",
		  "20010db8-0000-0000-0000-000000000001 B80D0120-0000-0000-0000-000000000001" },
		{ "\"%s\", __print_hex(REC->chars, REC->byte)", "refused" },
		{ "\"%d\", REC->list[REC->byte]", "refused" },
		{ "\"%s\", __print_symbolic(REC->word - 2, { -2, \"NEGATIVE\" })", "NEGATIVE" },
		{ "\"%s\", __print_flags(REC->half, \"|\", { 1 << UNRESOLVED, \"A\" }, { })",
		  "0x3" },
		{ "\"%lu %s %d\", jiffies - REC->wide, REC->half & BIT ? \"a\" : \"b\", 1",
		  "? ? 1" },
		{ "\"%p\", (struct page *)vmemmap_base + REC->wide", "0x1234" },
		{ "\"a=\"%s\" b\", REC->half ? \"x\" \"y\" : ((void *)0)", "a=\"xy\" b" },
		{ "\"%s\", __print_array(REC->list, sizeof(REC->list) / sizeof(u64), 2)",
		  "288 47117" },
		{ "\"%d %d\", REC->half", "refused" },
		{ "\"%d\", REC->half.member", "refused" },
		{ "\"%pI6\", REC->chars", "refused" },
		{ "\"%d\", jiffies_to_msecs(REC->word)", "refused" },
	};
	u8 data[RECORD_SIZE] = {
		[8] = 0x34, 0x12, [20] = 3, [22] = 'A', [24] = 0x20, 1,
		0xd,	    0xb8, [39] = 1, 2,		0,	     0,
		80,	    127,  0,	    0,		1,	     [FIXED_SIZE] = 'h',
		'e',	    'l',  'l',	    'o'
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *format = format_string("%sprint fmt: %s\n", fields, cases[i][0]);
		struct point *point = tracepoint_new("test", format, strlen(format));
		struct point_hit hit = hit_of(point, data);

		tracepoint_compile(point);
		require_text(&hit, cases[i][1]);
		point_free(point);
		free(format);
	}
}

int main(void)
{
	int compared = 0;

	for (int i = 0; i < 1000; i++) {
		struct point *point = random_point();
		struct tep_event *event = tracepoint_parse(point);

		tracepoint_compile(point);
		CHECK(point->print_format != NULL);

		bool is_parsed = event && !(event->flags & TEP_EVENT_FL_FAILED);

		compared += is_parsed;
		for (int k = 0; is_parsed && k < 10; k++)
			compare_with_library(point, event);
		tracepoint_parse_free(event);
		point_free(point);
	}
	CHECK(compared > 700);
	check_known_texts();
	return 0;
}
