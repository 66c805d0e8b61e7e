/* Floating-point steps give the processor's own results, bit for bit. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "probe/plan/point_simulation.h"
#include "probe/values/field_source.h"
#include "symbol/values/float_term.h"

#define ROUNDS 3000

static u8 hit_data[POINT_DATA_REACH];

enum operation {
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	RESIZE,
	FROM_INTEGER,
	TO_INTEGER,
	OPERATION_COUNT
};

static uint64_t bits_of(double number, unsigned int size)
{
	float narrow = (float)number;
	uint64_t bits = 0;

	memcpy(&bits, size == 4 ? (void *)&narrow : (void *)&number, size);
	return bits;
}

/* Few digits make exact ties and cancellations likely. */
static double random_number(unsigned int size)
{
	int digits = (int)random_below(54);
	double number = digits ? ldexp((double)(random_bits() >> (64 - digits)),
				       (int)random_below(60) - 30 - digits)
			       : 0;

	number = random_below(2) ? -number : number;
	return size == 4 ? (float)number : number;
}

static const struct term *formula(struct arena *arena, enum operation operation, unsigned int size)
{
	static const enum arithmetic_op ops[] = { ARITH_ADD, ARITH_SUBTRACT, ARITH_MULTIPLY,
						  ARITH_DIVIDE };
	const struct term *a = term_register(arena, POINT_RAX, 0);

	if (operation == RESIZE)
		return float_resize(arena, a, size, 12 - size);
	if (operation == FROM_INTEGER)
		return float_from_integer(arena, term_register(arena, POINT_RCX, 0), true, size);
	if (operation == TO_INTEGER)
		return float_to_integer(arena, a, size);
	return float_calculate(arena, ops[operation], a, term_register(arena, POINT_RDX, 0), size);
}

static void check_one(const struct point_plan *plan, enum operation operation, unsigned int size)
{
	double a = random_number(size), b = random_below(8) ? random_number(size) : a;
	int64_t integer = (int64_t)random_bits() >> random_below(64);
	const uint64_t expected[] = {
		bits_of(a + b, size),
		bits_of(a - b, size),
		bits_of(a * b, size),
		bits_of(a / b, size),
		bits_of(a, 12 - size),
		bits_of(size == 4 ? (double)(float)integer : (double)integer, size),
		(int64_t)a,
	};
	struct point_simulation machine = { { bits_of(a, size), bits_of(b, size), integer } };
	struct point_hit hit;

	CHECK(point_simulate(plan, &machine, hit_data, &hit));

	struct point_value value = point_hit_value(&hit, plan->point->fields);

	if (value_is_present(&value))
		CHECK(value_integer(&value) == expected[operation]);
	else
		CHECK(operation == DIVIDE && b == 0
			      ? true
			      : size == 4 && (operation == MULTIPLY || operation == DIVIDE) &&
					!isnormal((float)(operation == DIVIDE ? a / b : a * b)));
}

static void check_operation(enum operation operation, unsigned int size)
{
	struct point *point = point_new(POINT_USER_PROBE, "test", "floats");
	struct inspection inspection = { .word_size = 8 };
	struct value_scope scope = { &(struct value_request){ 0 }, &inspection };
	struct arena *arena = &inspection.arena;
	struct field_source source = {
		SOURCE_OBJECT, .location = location_of_value(arena, formula(arena, operation, size))
	};
	struct point_plan plan;
	struct error error;

	point_add_field(point, "result", point_add_scalar(point, VALUE_INTEGER, 8, 0));
	point_plan_init(&plan, point, SPACE_USER);
	add_field_steps(&plan, point->fields, &source, &scope);
	CHECK(point_plan_finish(&plan, NULL, &error));
	for (int i = 0; i < ROUNDS; i++)
		check_one(&plan, operation, size);
	point_plan_free(&plan);
	point_free(point);
	inspection_close(&inspection);
}

int main(void)
{
	for (enum operation operation = ADD; operation < OPERATION_COUNT; operation++) {
		check_operation(operation, 4);
		check_operation(operation, 8);
	}
	return 0;
}
