/* Points from their plans and definitions to text, and what damage does to them. */
#include <string.h>

#include "base/memory.h"
#include "check.h"
#include "event/tracepoint.h"
#include "output/text/text_writer.h"
#include "probe/plan/point_simulation.h"
#include "probe/plan/tracepoint_plan.h"

static u8 hit_data[POINT_DATA_REACH];

static const char format[] =
	"name: example\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:char comm[TASK_COMM_LEN];\toffset:8;\tsize:4;\tsigned:0;\n"
	"\tfield:__data_loc char[] name;\toffset:12;\tsize:4;\tsigned:0;\n"
	"\tfield:__rel_loc u16[] list;\toffset:16;\tsize:4;\tsigned:0;\n"
	"\tfield:short pair[2];\toffset:20;\tsize:4;\tsigned:1;\n"
	"\tfield:int parts;\toffset:24;\tsize:4;\tsigned:1;\n\n"
	"print fmt: \"%s %s %d %s\", REC->comm, __get_str(name), 12 / REC->parts, __print_hex(REC->pair, REC->parts)\n";

static struct {
	u64 header;
	char comm[4];
	u16 name[2], list[2];
	short pair[2];
	int parts;
	char text[4];
	u16 numbers[2];
} raw = { ~0ULL, "sh", { 28, 4 }, { 12, 4 }, { -1, 2 }, 4, "a\"c", { 5, 65535 } };

static struct buffer text;

static const char *fields_of(const struct point_hit *hit)
{
	struct text_writer writer;

	text.size = 0;
	text_writer_init(&writer, &(struct text_style){ 0 });
	writer.buffer = &text;
	text_writer_start(&writer, false);
	point_hit_write(hit, &writer.writer);
	return buffer_text(&text);
}

static struct buffer definition_of(const struct point *point)
{
	struct buffer batch = { 0 };

	add_point_definition(&batch, 1, point);
	batch.size = ((struct definition_record *)batch.bytes)->size;
	memmove(batch.bytes, batch.bytes + sizeof(struct definition_record), batch.size);
	return batch;
}

static void damage(void *bytes, size_t size)
{
	for (u64 left = random_below(3) + 1; left; left--)
		((u8 *)bytes)[random_below(size)] = random_bits() >> random_below(64);
}

/* Whole, the definition gives the expected text. Damaged, it gives nothing but the hit's bytes. */
static void check_hit(struct point_hit hit, const char *expected)
{
	struct buffer definition = definition_of(hit.point);

	for (int round = 0; round < 5000; round++) {
		char *bytes =
			memcpy(allocate(1, definition.size), definition.bytes, definition.size);
		size_t size = round % 5 == 1 ? random_below(hit.size) + 1 : hit.size;
		u8 *data = memcpy(allocate(1, size), hit.data, size);

		if (round)
			damage(round % 2 ? (void *)data : bytes,
			       round % 2 ? size : definition.size);

		struct point *point = point_parse(bytes, definition.size);
		struct point_hit read = { point, hit.record, NULL, data, size };

		CHECK(point || (round && round % 2 == 0));
		if (!round)
			check(!strcmp(fields_of(&read), expected), text.bytes, __FILE__, __LINE__);
		if (point)
			CHECK(!strchr(fields_of(&read), '\033'));
		if (round % 2) {
			tracepoint_compile(point);
			add_tracepoint_text(&text, &read);
		}
		point_free(point);
		free(bytes);
		free(data);
	}
	buffer_free(&definition);
}

static void test_tracepoint(void)
{
	struct point *point = tracepoint_new("test", format, strlen(format));
	struct point_simulation simulation = { .raw = &raw, sizeof(raw) };
	struct point_plan plan;
	struct point_hit hit;
	struct error error;

	tracepoint_compile(point);
	tracepoint_plan_init(&plan, point);
	CHECK(point_plan_finish(
		&plan, "name ~ 'a?c' && list[1] == 65535 && pair[0] < 0 && comm == sh", &error));
	CHECK(point_simulate(&plan, &simulation, hit_data, &hit));
	CHECK(add_tracepoint_text(&text, &hit) &&
	      !strcmp(buffer_text(&text), "sh a\"c 3 ff ff 02 00"));
	check_hit(hit, "comm=\"sh\", name=\"a\\\"c\", list=[5, 65535], pair=[-1, 2], parts=4");
	raw.parts = 0;
	text.size = 0;
	CHECK(point_simulate(&plan, &simulation, hit_data, &hit) &&
	      add_tracepoint_text(&text, &hit) && !strcmp(buffer_text(&text), "sh a\"c 0 "));
	raw.list[1] = 2;
	CHECK(!point_simulate(&plan, &simulation, hit_data, &hit));
	point_plan_free(&plan);
	point_free(point);
}

static void test_damaged_formats(void)
{
	for (int round = 0; round < 5000; round++) {
		char copy[sizeof(format)];

		damage(memcpy(copy, format, sizeof(format)), sizeof(format) - 1);

		struct point *point = tracepoint_new("test", copy, sizeof(format) - 1);
		struct point_hit hit = { point, .data = (const u8 *)&raw, sizeof(raw) };

		if (point) {
			CHECK(point->field_count <= 7 && !strchr(fields_of(&hit), '\n'));
			tracepoint_compile(point);
			add_tracepoint_text(&text, &hit);
		}
		point_free(point);
	}
}

static struct point *define_probe(void)
{
	struct point *point = point_new(POINT_USER_PROBE, "probe_test", "example");
	const struct value_type *string = point_add_scalar(point, VALUE_STRING, 8, 0);
	const struct value_type *integer = point_add_scalar(point, VALUE_INTEGER, 4, VALUE_SIGNED);
	struct value_member members[] = { { "a", integer },
					  { "b", integer, 4 },
					  { "name", string, 8 } };

	point_add_field(point, "quotient", integer);
	point_add_field(point, "real", point_add_scalar(point, VALUE_FLOAT, 4, 0));
	point_add_field(point, "wide", point_add_scalar(point, VALUE_INTEGER, 16, VALUE_SIGNED));
	point_add_field(point, "part",
			point_add_type(point, &(struct value_type){ VALUE_STRUCT, 16, .count = 3,
								    .members = members }));
	point_add_field(
		point, "texts",
		point_add_type(point, &(struct value_type){ VALUE_ARRAY, 40, .count = 5, string }));
	point_add_field(point, "bad", integer);
	point_add_field(point, "gone", integer);
	return point;
}

static void next_field(struct point_plan *plan)
{
	const struct point_field *next = plan->field + 1;

	CHECK(point_plan_end_field(plan));
	point_plan_begin_field(plan, next);
}

static void plan_probe(struct point_plan *plan)
{
	__int128 wide = -((__int128)1 << 100);

	plan->string_limit = 5;
	point_plan_begin_field(plan, plan->point->fields);
	point_plan_put_value(plan, 0, 4,
			     point_plan_calculate(plan, ARITH_DIVIDE_SIGNED,
						  point_plan_register(plan, POINT_RDI),
						  operand_constant(2)));
	next_field(plan);
	point_plan_put_value(plan, 0, 4, point_plan_vector(plan, 16));
	next_field(plan);
	point_plan_put_bytes(plan, 0, sizeof(wide), &wide);
	next_field(plan);
	point_plan_put_value(plan, 0, 4, operand_constant(1));
	point_plan_put_hole(plan, 4, 4);
	point_plan_put_literal(plan, 8, "fixed", 5);
	next_field(plan);
	point_plan_put_string(plan, 0, operand_constant((u64) "whole"));
	point_plan_put_string(plan, 8, operand_constant((u64) "longer"));
	point_plan_put_string(plan, 16, operand_constant(0));
	point_plan_put_string(plan, 24, operand_constant(16));
	point_plan_put_run(plan, 32, operand_constant((u64) "a\0bc"), operand_constant(3), 5);
	next_field(plan);
	point_plan_put_value(plan, 0, 4, point_plan_load(plan, operand_constant(8), 4));
	CHECK(point_plan_end_field(plan));
}

static void test_probe(void)
{
	struct point *point = define_probe();
	struct point_simulation simulation = { .registers[POINT_RDI] = -7,
					       .vectors[2] = 0x3dcccccd };
	struct point_plan plan;
	struct point_hit hit;
	struct error error;

	point_plan_init(&plan, point, SPACE_USER);
	plan_probe(&plan);
	CHECK(point_plan_finish(&plan, "part.a == 1 && !(part.b == 0) && real == 0.1", &error));
	CHECK(point_simulate(&plan, &simulation, hit_data, &hit));
	check_hit(hit, "quotient=-3, real=0.1, wide=-1267650600228229401496703205376, "
		       "part={a=1, b=<optimised out>, name=\"fixed\"}, "
		       "texts=[\"whole\", \"longe\"..., NULL, <unreadable> /* 0x10 */, \"a\\0b\"], "
		       "bad=<unreadable>, gone=<optimised out>");
	point_plan_free(&plan);
	point_free(point);
}

int main(void)
{
	test_tracepoint();
	test_damaged_formats();
	test_probe();
	buffer_free(&text);
	return 0;
}
