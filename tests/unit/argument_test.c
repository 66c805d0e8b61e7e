/*
 * Random texts never upset the parser of arguments, and random pieces read back as they were put.
 */
#include <string.h>

#include "base/memory.h"
#include "check.h"
#include "probe/plan/point_simulation.h"
#include "probe/syntax/argument.h"
#include "probe/values/field_source.h"

#define OBJECT_SIZE 24

static u8 hit_data[POINT_DATA_REACH];

static void parse_random_text(void)
{
	static const char *const tokens[] = { "a",
					      "::",
					      "->",
					      ".",
					      "[",
					      "]",
					      "(",
					      ")",
					      "*",
					      "&",
					      "@",
					      "$",
					      "%",
					      "+",
					      "-",
					      "0x1f",
					      "9",
					      " ",
					      "\\",
					      "f.c",
					      "u",
					      "\xff",
					      "(struct a *)",
					      "99999999999999999999" };
	struct buffer text = { 0 };
	struct arena arena = { 0 };
	struct error error = { "" };

	for (size_t i = random_below(12) + 1; i > 0; i--)
		buffer_add_text(&text, tokens[random_below(ARRAY_SIZE(tokens))]);

	struct spec spec = { (char *)buffer_text(&text) };
	struct spec_word word = { spec.text, 0, text.size };
	const struct node *node = argument_parse(&arena, &spec, &word, &error);

	CHECK(node || strchr(error.message, '^'));
	for (; node; node = node->inner)
		CHECK(node->word.length && node->word.column + node->word.length <= text.size);
	arena_free(&arena);
	buffer_free(&text);
}

static bool bit_of(const void *bytes, uint64_t index)
{
	return ((const uint8_t *)bytes)[index / 8] >> index % 8 & 1;
}

/* Takes each run of bits from memory, a register or a constant, at any offset there. */
static struct location scatter(struct arena *arena, const uint64_t *words, uint8_t *expected)
{
	const struct location sources[] = {
		location_in_memory(arena, term_constant(arena, (uintptr_t)words)),
		location_of_halves(arena, term_register(arena, POINT_RAX, 0),
				   term_register(arena, POINT_RDX, 0)),
		location_of_bytes(arena, words, 2 * sizeof(*words)),
	};
	struct location whole = { 0 };

	for (uint64_t at = 0, bits; at < 8 * OBJECT_SIZE; at += bits) {
		uint64_t unit = random_below(2) ? 8 : 1, from = unit * random_below(40 / unit);

		bits = unit * (1 + random_below(88 / unit));
		location_add(arena, &whole, at, sources[random_below(ARRAY_SIZE(sources))], from,
			     bits);
		for (uint64_t i = 0; i < bits && at + i < 8 * OBJECT_SIZE; i++)
			expected[(at + i) / 8] |= bit_of(words, from + i) << (at + i) % 8;
	}
	return whole;
}

static void read_random_pieces(void)
{
	uint64_t words[3] = { random_bits(), random_bits() };
	struct point_simulation machine = { { [POINT_RAX] = words[0], [POINT_RDX] = words[1] } };
	struct point *point = point_new(POINT_USER_PROBE, "test", "pieces");
	struct inspection inspection = { .word_size = 8 };
	struct value_scope scope = { &(struct value_request){ 0 }, &inspection };
	uint8_t expected[OBJECT_SIZE] = { 0 };
	struct field_source source = { SOURCE_OBJECT,
				       .location = scatter(&inspection.arena, words, expected) };
	struct point_plan plan;
	struct point_hit hit;
	struct error error;

	point_add_field(point, "bytes", point_add_scalar(point, VALUE_CHARS, OBJECT_SIZE, 0));
	point_plan_init(&plan, point, SPACE_USER);
	add_field_steps(&plan, point->fields, &source, &scope);
	CHECK(point_plan_finish(&plan, NULL, &error) &&
	      point_simulate(&plan, &machine, hit_data, &hit));
	CHECK(point_hit_value(&hit, point->fields).state == VALUE_WHOLE);
	CHECK(!memcmp(hit.data + point->fields->offset, expected, OBJECT_SIZE));
	point_plan_free(&plan);
	point_free(point);
	inspection_close(&inspection);
}

int main(void)
{
	for (int i = 0; i < 20000; i++)
		parse_random_text();
	for (int i = 0; i < 2000; i++)
		read_random_pieces();
	return 0;
}
