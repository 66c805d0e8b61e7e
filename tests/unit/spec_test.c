/* Probe texts are split as they should be, and no text upsets the parser or the name patterns. */
#include "probe/syntax/spec.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "check.h"
#include "symbol/places/function_name.h"

static const char *const examples[][2] = {
	{ "uprobe:./app:f", "./app|||f||" },
	{ " uprobe: ./my app : g : n = f : 12   a  b ", "./my app|g|n|f||12 [|a|] [|b|]" },
	{ "uprobe:'a:b':f+0x10", "a:b|||f||0x10" },
	{ "uprobe:a\\:b:f %return $retval", "a:b|||f|| [|$retval|]" },
	{ "uprobe:libstdc++:std::f<a, b>(int, char *) const x",
	  "libstdc++|||std::f<a, b>(int, char *) const|| [|x|]" },
	{ "uprobe:a:A::operator==:3", "a|||A::operator==||3" },
	{ "uprobe:a:operator=", "a|||operator=||" },
	{ "uprobe:a:operator new%return", "a|||operator new||" },
	{ "uprobe:a:A::operator++4", "a|||A::operator+||4" },
	{ "uprobe:a:c++/my file.cc:7 s.x:8", "a||||c++/my file.cc|7 [|s.x|8]" },
	{ "uprobe:a:f@x.c:7", "a|||f|x.c|7" },
	{ "uprobe:a:f@V_2.2.5+4 @total", "a|||f|V_2.2.5|4 [|@total|]" },
	{ "uprobe:a:f@@V_2.3%return", "a|||f|V_2.3|" },
	{ "uprobe:a:f\\@V_2.3:7", "a|||f|V_2.3|7" },
	{ "uprobe:a:'f@@V2'", "a|||f|V2|" },
	{ "uprobe:a:'my@file.c':7", "a||||my@file.c|7" },
	{ "uprobe:a:f id = r -> id : u32 a[ 1 ] .b ns::v",
	  "a|||f|| [id|r -> id|u32] [|a[ 1 ] .b|] [|ns::v|]" },
	{ "uprobe:a:f +8(%sp):x8 %di @total s=\\\"a b:c\"",
	  "a|||f|| [|+8(%sp)|x8] [|%di|] [|@total|] [s|\\\"a b:c\"|]" },
	{ "kprobe:ext4:ext4_sync_fs:3", "ext4|||ext4_sync_fs||3" },
	{ "kprobe:probe:n=vfs_read", "|probe|n|vfs_read||" },
	{ "usdt:./app:python:gc__start n=arg1:s32", "./app|python|gc__start||| [n|arg1|s32]" },
	{ "sdt_python:gc*", "|python|gc*|||" },
};

static void check_example(const char *text, const char *expected)
{
	struct error error;
	struct spec *spec = spec_parse(text, &error);
	struct buffer parts = { 0 };

	check(!!spec, text, __FILE__, __LINE__);
	buffer_printf(&parts, "%s|%s|%s|%s|%s|%s", spec->binary.text ?: "", spec->group.text ?: "",
		      spec->name.text ?: "", spec->function.text ?: "", spec->file.text ?: "",
		      spec->number.text ?: "");
	for (size_t i = 0; i < spec->argument_count; i++)
		buffer_printf(&parts, " [%s|%s|%s]", spec->arguments[i].name.text ?: "",
			      spec->arguments[i].expression.text,
			      spec->arguments[i].type.text ?: "");
	check(!strcmp(buffer_text(&parts), expected), buffer_text(&parts), __FILE__, __LINE__);
	buffer_free(&parts);
	spec_free(spec);
}

static void check_words(const struct spec *spec)
{
	size_t size = strlen(spec->text);

	CHECK(spec->place.text && spec->place.column + spec->place.length <= size);
	for (size_t i = 0; i < spec->argument_count; i++) {
		const struct spec_word *word = &spec->arguments[i].expression;

		CHECK(word->column + word->length <= size);
		CHECK(!strncmp(spec->text + word->column, word->text, word->length));
	}
}

static void check_random_text(void)
{
	static const char *const starts[] = { "uprobe:", "uprobe:a:", "kprobe:",
					      "usdt:a:", "sdt_",      "" };
	static const char *const pieces[] = {
		" ",	    " ", ":", "::", "=",   "@",	 ";",  "+",	"%",	"%return",
		"operator", "(", ")", "<",  ">",   "[",	 "]",  "'",	"\"",	"\\",
		"->",	    ".", "*", "f",  "x.c", "12", "0x", "const", "void", "é",
	};
	struct buffer text = { 0 };
	struct error error;

	buffer_add_text(&text, starts[random_below(ARRAY_SIZE(starts))]);

	size_t start = text.size;

	for (size_t count = random_below(9); count; count--)
		buffer_add_text(&text, pieces[random_below(ARRAY_SIZE(pieces))]);

	char *name = format_string("%s", buffer_text(&text) + start);
	struct name_pattern pattern = name_pattern_of(name);
	struct spec *spec = spec_parse(buffer_text(&text), &error);

	if (spec)
		check_words(spec);
	else
		CHECK(strstr(error.message, "\n  ") && strchr(error.message, '^'));
	CHECK(strlen(pattern.plain) <= strlen(name));
	name_pattern_free(&pattern);
	spec_free(spec);
	buffer_free(&text);
	free(name);
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		check_example(examples[i][0], examples[i][1]);
	for (int round = 0; round < 100000; round++)
		check_random_text();
	return 0;
}
