/* Filters on simulated hits, against C's own comparisons and fnmatch(). */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "check.h"
#include "probe/plan/point_simulation.h"

static u8 hit_data[POINT_DATA_REACH];

struct pair {
	short low;
	int bits : 5;
	char tag[6];
	int list[2];
};

struct sample {
	s8 small;
	u32 count;
	s64 large;
	double ratio;
	u16 port;
	u8 address[4];
	int colour;
	const char *text;
	struct pair pair;
};

static struct sample sample;
static struct point *point;
static const void *sources[16];
static struct error error;

static void add(const char *name, const void *source, const struct value_type *type)
{
	sources[point->field_count] = source;
	CHECK(point_add_field(point, name, type));
}

static void define(void)
{
	point = point_new(POINT_USER_PROBE, "probe_test", "sample");

	const struct value_type *integer = point_add_scalar(point, VALUE_INTEGER, 4, VALUE_SIGNED);
	struct value_name names[] = { { "RED", 1 }, { "BLUE", -2ULL } };
	struct value_member members[] = {
		{ "low", point_add_scalar(point, VALUE_INTEGER, 2, VALUE_SIGNED) },
		{ "bits", integer, 0, 16, 5 },
		{ "tag", point_add_scalar(point, VALUE_CHARS, 6, 0), offsetof(struct pair, tag) },
		{ "list",
		  point_add_type(point,
				 &(struct value_type){ VALUE_ARRAY, 8, .count = 2, integer }),
		  offsetof(struct pair, list) },
	};

	add("small", &sample.small, point_add_scalar(point, VALUE_INTEGER, 1, VALUE_SIGNED));
	add("count", &sample.count, point_add_scalar(point, VALUE_INTEGER, 4, 0));
	add("large", &sample.large, point_add_scalar(point, VALUE_INTEGER, 8, VALUE_SIGNED));
	add("ratio", &sample.ratio, point_add_scalar(point, VALUE_FLOAT, 8, 0));
	add("port", &sample.port, point_add_scalar(point, VALUE_INTEGER, 2, VALUE_BIG_ENDIAN));
	add("address", sample.address, point_add_scalar(point, VALUE_IPV4, 4, 0));
	add("colour", &sample.colour,
	    point_add_type(point, &(struct value_type){ VALUE_ENUM, 4, VALUE_SIGNED, .count = 2,
							.names = names }));
	add("text", &sample.text, point_add_scalar(point, VALUE_STRING, 8, 0));
	add("pair", &sample.pair,
	    point_add_type(point, &(struct value_type){ VALUE_STRUCT, sizeof(struct pair),
							.count = 4, .members = members }));
	add("unreadable", (void *)8, integer);
	add("gone", NULL, integer);
}

static bool read_directly(void *context, void *to, size_t size, u64 address)
{
	return address >= 4096 && memcpy(to, (void *)address, size);
}

/* Returns -1 if the filter is refused. */
static int passes(const char *filter)
{
	struct point_plan plan;
	struct point_hit hit;

	point_plan_init(&plan, point, SPACE_USER);
	for (size_t i = 0; sources[i]; i++) {
		struct operand address = operand_constant((u64)sources[i]);

		point_plan_begin_field(&plan, &point->fields[i]);
		if (point->fields[i].type->kind == VALUE_STRING)
			point_plan_put_string(&plan, 0, point_plan_load(&plan, address, 8));
		else
			point_plan_put_memory(&plan, 0, point->fields[i].type->size, address);
		CHECK(point_plan_end_field(&plan));
	}

	int result =
		point_plan_finish(&plan, filter, &error)
			? point_simulate(&plan, &(struct point_simulation){ .read = read_directly },
					 hit_data, &hit)
			: -1;

	point_plan_free(&plan);
	return result;
}

static void test_examples(void)
{
	static const struct {
		const char *filter;
		int result;
	} cases[] = {
		{ "small == -2 && small == 0xfe && small < 0", 1 },
		{ "small == 254", 0 },
		{ "count == -1 && count > 4000000000 && count & 0x80000000", 1 },
		{ "port == 443 && address == 10.0.0.1 && address > 9.255.0.0", 1 },
		{ "colour == BLUE && colour != RED", 1 },
		{ "pair.low == -7 && pair.bits == -3 && pair->list[1] >= 9", 1 },
		{ "pair.tag == abcdef && pair.tag ~ '*ef' && pair.tag[1] == 'b'", 1 },
		{ "text == \"a long && odd (name)\"", 1 },
		{ "text == \"a long\"", 0 },
		{ "text != \"a*\" && text ~ \"!b*\" && text != NULL", 1 },
		{ "small == 1 && count == 2 || port == 443", 1 },
		{ "small == 1 && (count == 2 || port == 443)", 0 },
		{ "!(small == 1) && !!(port==443)", 1 },
		{ "gone == 0 || gone != 0 || unreadable == 0 || unreadable != 0", 0 },
		{ "", -1 },
		{ "small", -1 },
		{ "small = 1", -1 },
		{ "small == ", -1 },
		{ "(small == 1", -1 },
		{ "small == 1)", -1 },
		{ "small == one", -1 },
		{ "small ~ 1", -1 },
		{ "text < a", -1 },
		{ "text == 'a", -1 },
		{ "pair == 1", -1 },
		{ "pair.list[2] == 1", -1 },
		{ "pair.lo == 1", -1 },
		{ "colour == GREEN", -1 },
		{ "large == 9223372036854775808", -1 },
		{ "ratio & 1", -1 },
	};

	sample = (struct sample){ -2,
				  UINT32_MAX,
				  .port = __builtin_bswap16(443),
				  { 10, 0, 0, 1 },
				  -2,
				  "a long && odd (name)",
				  { -7, -3, { 'a', 'b', 'c', 'd', 'e', 'f' }, { 8, 9 } } };
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check(passes(cases[i].filter) == cases[i].result, cases[i].filter, __FILE__,
		      __LINE__);
	sample.text = NULL;
	CHECK(passes("text == NULL") == 1 && passes("text ~ '*' || text != a") == 0);
}

#define CHECK_RELATIONS(field, format, other)                                                  \
	do {                                                                                   \
		const char *symbols[] = { "==", "!=", "<", "<=", ">", ">=" };                  \
		int truths[] = { sample.field == (other), sample.field != (other),             \
				 sample.field<(other), sample.field <= (other), sample.field>( \
					 other),                                               \
				 sample.field >= (other) };                                    \
		char text[128];                                                                \
		for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {                             \
			snprintf(text, sizeof(text), #field " %s " format, symbols[i], other); \
			check(passes(text) == truths[i], text, __FILE__, __LINE__);            \
		}                                                                              \
	} while (0)

static s64 random_number(void)
{
	return (s64)random_bits() >> (random_below(2) ? 62 : random_below(64));
}

static void test_numbers(void)
{
	static const double reals[] = { 0,	   -0.0,  1,	    -1,	       0.1,
					-2.5e-300, 3e300, INFINITY, -INFINITY, NAN };

	for (int round = 0; round < 300; round++) {
		s64 other = random_number();
		u32 unsigned_other = other;
		double real = reals[random_below(ARRAY_SIZE(reals) - 1)];

		sample = (struct sample){ (s8)random_number(), random_number(), random_number(),
					  reals[random_below(ARRAY_SIZE(reals))] };
		CHECK_RELATIONS(small, "%lld", other);
		CHECK_RELATIONS(large, "%lld", other);
		CHECK_RELATIONS(count, "%u", unsigned_other);
		CHECK_RELATIONS(ratio, "%.17g", real);
	}
}

static void add_random_words(char *text, size_t size, const char *const *words, size_t word_count,
			     size_t limit)
{
	for (size_t left = random_below(limit); left; left--)
		snprintf(text + strlen(text), size - strlen(text), "%s",
			 words[random_below(word_count)]);
}

static void test_globs(void)
{
	static const char *const parts[] = { "a",    "b",    "aaaaaaaab", "\xe9", "*", "?",
					     "[ab]", "[!a]", "[a-z]",	  "\\*",  "*" };

	for (int round = 0; round < 20000; round++) {
		char text[128] = "", pattern[128] = "", filter[256];

		add_random_words(text, sizeof(text), parts, 5, 6);
		add_random_words(pattern, sizeof(pattern), parts, ARRAY_SIZE(parts), 6);
		snprintf(filter, sizeof(filter), "text ~ \"%s\"", pattern);
		sample.text = text;
		check(passes(filter) == !fnmatch(pattern, text, 0), filter, text, __LINE__);
	}
	sample.text = NULL;
}

static void test_rubbish_is_run_or_refused(void)
{
	static const char *const words[] = { "small", "text", "pair", ".",  "list", "[",      "]",
					     "1",     "-",    "==",   "~",  "&",    "&&",     "||",
					     "!",     "(",    ")",    "\"", " ",    "count<2" };

	for (int round = 0; round < 20000; round++) {
		char filter[256] = "";

		add_random_words(filter, sizeof(filter), words, ARRAY_SIZE(words), 10);
		check(passes(filter) >= 0 || strchr(error.message, '^'), filter, __FILE__,
		      __LINE__);
	}
}

int main(void)
{
	define();
	test_examples();
	test_numbers();
	test_globs();
	test_rubbish_is_run_or_refused();
	point_free(point);
	return 0;
}
