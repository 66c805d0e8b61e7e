/* Lists and variants whose bytes come from a damaged file. */
#include "check.h"
#include "event/point.h"
#include "output/text/text_writer.h"

#define DATA_SIZE 4096
#define NESTING 20

static u8 data[DATA_SIZE];
static struct buffer text;

static const char *text_of(const struct point *point)
{
	struct point_hit hit = { point, .data = data, .size = sizeof(data) };
	struct text_writer writer;

	text.size = 0;
	text_writer_init(&writer, &(struct text_style){ 0 });
	writer.buffer = &text;
	point_hit_write(&hit, &writer.writer);
	return buffer_text(&text);
}

/* Through its definition, as a recording has it. */
static struct point *with_field(struct point *point, const struct value_type *type)
{
	struct buffer batch = { 0 };

	CHECK(point_add_field(point, "v", type));
	add_point_definition(&batch, 1, point);
	point_free(point);

	const struct definition_record *record = (const void *)batch.bytes;

	point = point_parse(record + 1, record->size);
	buffer_free(&batch);
	CHECK(point != NULL);
	return point;
}

static const struct value_type *list_of(struct point *point, const struct value_type *element)
{
	return point_add_type(point, &(struct value_type){ VALUE_LIST, sizeof(struct string_slot),
							   .element = element });
}

static void test_lists_that_share_their_elements(void)
{
	struct point *point = point_new(POINT_USER_PROBE, "test", "shared");
	const struct value_type *type = point_add_scalar(point, VALUE_INTEGER, 8, 0);
	struct string_slot slot = { 16, DATA_SIZE - 16, VALUE_WHOLE };

	for (int i = 0; i < NESTING; i++)
		type = list_of(point, type);
	point = with_field(point, type);
	for (size_t at = 0; at < sizeof(data); at += sizeof(slot))
		memcpy(data + at, &slot, sizeof(slot));
	data[field_state_offset(point->fields)] = VALUE_WHOLE;
	CHECK(!strcmp(text_of(point), "v=<unreadable>"));
	point_free(point);
}

static void test_variants_and_slots_out_of_bounds(void)
{
	struct point *point = point_new(POINT_USER_PROBE, "test", "bounds");
	struct value_member some = { "Some",
				     list_of(point, point_add_scalar(point, VALUE_INTEGER, 2, 0)),
				     4 };
	const struct {
		struct variant_tag tag;
		struct string_slot slot;
		const char *text;
	} cases[] = {
		{ { 0, VALUE_WHOLE }, { 100, 5, VALUE_CUT }, "v=Some([0, 0, ...])" },
		{ { 0, VALUE_WHOLE }, { DATA_SIZE - 2, 4, VALUE_WHOLE }, "v=Some(<unreadable>)" },
		{ { 1, VALUE_WHOLE }, { 0 }, "v=<unreadable>" },
		{ { 0, VALUE_CUT }, { 0 }, "v=<unreadable>" },
		{ { 0, VALUE_OPTIMISED_OUT }, { 0 }, "v=<optimised out>" },
	};

	CHECK(!list_of(point, point_add_type(point, &(struct value_type){ VALUE_STRUCT })));
	point = with_field(
		point, point_add_type(point, &(struct value_type){ VALUE_VARIANT, 12, .count = 1,
								   .members = &some }));
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		memset(data, 0, sizeof(data));
		memcpy(data, &cases[i].tag, sizeof(cases[i].tag));
		memcpy(data + some.offset, &cases[i].slot, sizeof(cases[i].slot));
		data[field_state_offset(point->fields)] = VALUE_WHOLE;
		CHECK(!strcmp(text_of(point), cases[i].text));
	}
	point_free(point);
}

int main(void)
{
	test_lists_that_share_their_elements();
	test_variants_and_slots_out_of_bounds();
	buffer_free(&text);
	return 0;
}
