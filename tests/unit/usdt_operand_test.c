#include <string.h>

#include "base/memory.h"
#include "check.h"
#include "probe/usdt/operand.h"

static struct usdt_operand operands[USDT_ARGUMENT_LIMIT];

static bool same_register(struct usdt_register a, struct usdt_register b)
{
	return !memcmp(&a, &b, sizeof(a));
}

static void check_alike(const char *att, const char *intel)
{
	char *both = format_string("%s %s", intel, att);
	const struct usdt_operand *a = &operands[0], *b = &operands[1];

	CHECK(usdt_operands_parse(operands, both, &arch_x86_64) == 2);
	CHECK(a->form != USDT_UNKNOWN && a->form == b->form);
	CHECK(same_register(a->base, b->base) && same_register(a->index, b->index));
	CHECK(a->scale == b->scale && a->number == b->number && a->in_thread == b->in_thread);
	CHECK(!strcmp(a->symbol, b->symbol) && !strcmp(a->modifier, b->modifier));
	free(both);
}

static void test_both_syntaxes(void)
{
	check_alike("-4@$-7", "-4@-7");
	check_alike("1@%r10b", "1@r10b");
	check_alike("8@$table+8", "8@OFFSET FLAT:table+8");
	check_alike("8@(,%rdi,4)", "8@QWORD PTR [4*rdi]");
	check_alike("-4@4+pair(%rip)", "-4@DWORD PTR pair[rip+4]");
	check_alike("-4@%fs:own@tpoff", "-4@DWORD PTR fs:own@tpoff");
	check_alike("-1@-20(%rbp,%r9,8)", "-1@BYTE PTR -20[rbp+r9*8]");

	CHECK(operands[0].number == (u64)-20 && operands[0].scale == 8);
	CHECK(operands[0].base.number == POINT_RBP && operands[0].index.number == POINT_R9);
	CHECK(operands[0].type.size == 1 && operands[0].type.is_signed);
}

static void test_nonsense_is_unknown(void)
{
	static const char *const texts[] = { "3@%eax",		"8@",	     "8@%r16",
					     "8@%rip",		"8@(%rax",   "8@a+b",
					     "8@(%rax,%rbx,3)", "8@(%xmm0)", "1f@%al",
					     "8@%gs:8",		"8@$",	     "8@8-a(%rip)" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		CHECK(usdt_operands_parse(operands, texts[i], &arch_x86_64) == 1 &&
		      operands[0].form == USDT_UNKNOWN);
}

static void test_random_texts(void)
{
	static const char *const words[] = { "8@",   "-4@", "8f@", "%", "rax", "r9d",
					     "xmm1", "st",  "(",   ")", "[",   "]",
					     ",",    "*",   "+",   "-", "$",   " ",
					     "4",    "0x",  "sym", "@", "fs:", "QWORD PTR" };

	for (int round = 0; round < 50000; round++) {
		struct buffer text = { 0 };

		for (u64 i = random_below(14); i; i--)
			buffer_add_text(&text, words[random_below(ARRAY_SIZE(words))]);
		for (size_t i = usdt_operands_parse(operands, buffer_text(&text), &arch_x86_64);
		     i--;) {
			CHECK(operands[i].type.size >= 1 && operands[i].type.size <= 16);
			CHECK(operands[i].base.number < 24 && operands[i].index.number < 24);
		}
		buffer_free(&text);
	}
}

static void test_arm64(void)
{
	static const char *const nonsense[] = {
		"8@x31", "8@[x1", "8@[]", "8@[w1]", "8@[x1, d2]", "8@[x1, 8]!", "8@[x1, x2, lsl 9]",
		"8@%rax"
	};
	const struct usdt_operand *each = operands;

	CHECK(usdt_operands_parse(
		      operands,
		      "-4@x19 8@[sp, -16] -4@[x1, w2, sxtw 2] 4@-5 8@[x0, #:lo12:table+8] 4f@s31",
		      &arch_arm64) == 6);
	CHECK(each[0].form == USDT_REGISTER && each[0].base.number == POINT_X0 + 19);
	CHECK(each[1].form == USDT_MEMORY && each[1].base.number == POINT_RSP &&
	      each[1].number == (u64)-16);
	CHECK(each[2].index.number == POINT_X0 + 2 && each[2].index.size == 4 &&
	      each[2].index.is_signed && each[2].scale == 4);
	CHECK(each[3].form == USDT_CONSTANT && each[3].number == (u64)-5);
	CHECK(each[4].form == USDT_MEMORY && !strcmp(each[4].symbol, "table") &&
	      each[4].number == 8);
	CHECK(each[5].base.kind == USDT_VECTOR && each[5].base.number == 31);
	for (size_t i = 0; i < ARRAY_SIZE(nonsense); i++)
		CHECK(usdt_operands_parse(operands, nonsense[i], &arch_arm64) == 1 &&
		      each->form == USDT_UNKNOWN);
}

int main(void)
{
	test_arm64();
	test_both_syntaxes();
	test_nonsense_is_unknown();
	test_random_texts();
	return 0;
}
