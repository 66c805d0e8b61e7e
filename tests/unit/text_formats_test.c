/* Numbers and escaped strings read back as what they were made from. */
#include <inttypes.h>
#include <locale.h>
#include <wchar.h>

#include "base/parse.h"
#include "base/time_units.h"
#include "check.h"
#include "output/escape.h"
#include "output/json/json_string.h"

static struct buffer text;

static void test_numbers(void)
{
	uint64_t number = random_bits() >> random_below(64), parsed;
	int width = (int)random_below(24);
	char expected[128];

	text.size = 0;
	buffer_add_unsigned(&text, number);
	CHECK(parse_unsigned(buffer_text(&text), number, &parsed) && parsed == number);
	CHECK(!number || !parse_unsigned(buffer_text(&text), number - 1, &parsed));
	buffer_add_signed(&text, (int64_t)-number);
	buffer_add_hex(&text, number, 5);
	buffer_add_octal(&text, number, 3);
	buffer_add_padded(&text, number, width, ' ');
	snprintf(expected, sizeof(expected),
		 "%" PRIu64 "%" PRId64 "%05" PRIx64 "%03" PRIo64 "%*" PRIu64, number,
		 (int64_t)-number, number, number, width, number);
	CHECK(!strcmp(buffer_text(&text), expected));
}

static void test_units(void)
{
	uint64_t value;

	CHECK(parse_size("64k", &value) && value == 65536);
	CHECK(parse_size("2MiB", &value) && value == 2 << 20);
	CHECK(!parse_size("1x", &value) && !parse_size("", &value) && !parse_size("-1", &value));
	CHECK(!parse_size("99999999999999G", &value));
	CHECK(parse_duration("2.5", NS_PER_MS, &value) && value == 2500000);
	CHECK(parse_duration("300us", NS_PER_MS, &value) && value == 300000);
	CHECK(!parse_duration("-1", 1, &value) && !parse_duration("inf", 1, &value));
	CHECK(!parse_duration("1e30", 1, &value) && !parse_duration("1 day", 1, &value));
}

/* Reads one character of a C string. */
static uint8_t unescape(const char **next)
{
	static const char letters[] = "tnvfr\"\\", meanings[] = "\t\n\v\f\r\"\\";
	char digits[4] = "", *end;
	char first = *(*next)++;

	CHECK(first >= ' ' && first < 0x7f && first != '"');
	if (first != '\\')
		return first;

	const char *letter = strchr(letters, **next);
	bool hex = **next == 'x';

	*next += letter || hex;
	if (letter)
		return meanings[letter - letters];
	memcpy(digits, *next, strnlen(*next, hex ? 2 : 3));

	uint8_t byte = strtoul(digits, &end, hex ? 16 : 8);

	*next += end - digits;
	return byte;
}

static size_t random_bytes(uint8_t bytes[16])
{
	static const char likely[] =
		"0178a\"\\\n\x1b\x7f\x80\x9b\xa0\xbf\xc0\xc2\xe0\xed\xf0\xf4\x90";
	size_t size = random_below(16);

	for (size_t i = 0; i < size; i++)
		bytes[i] = random_below(8) ? (uint8_t)likely[random_below(sizeof(likely))]
					   : random_bits();
	return size;
}

static void test_escapes(void)
{
	uint8_t bytes[16];
	size_t size = random_bytes(bytes);

	text.size = 0;
	add_escaped(&text, bytes, size, random_below(ESCAPE_HEX + 1), NULL);

	const char *next = buffer_text(&text);

	for (size_t i = 0; i < size; i++)
		CHECK(unescape(&next) == bytes[i]);
	CHECK(!*next);
}

/* Naming further bytes to escape, even none, takes the way without a table. */
static void test_escapes_among_plain_text(void)
{
	uint8_t bytes[40];
	size_t size = 1 + random_below(sizeof(bytes));

	for (size_t i = 0; i < size; i++)
		bytes[i] = '#' + random_below('\\' - '#');
	bytes[random_below(size)] = random_bits();
	text.size = 0;
	add_escaped(&text, bytes, size, ESCAPE_OCTAL, NULL);

	size_t half = text.size;

	add_escaped(&text, bytes, size, ESCAPE_OCTAL, "");
	CHECK(text.size == 2 * half && !memcmp(text.bytes, text.bytes + half, half));
}

/* With `plain`, it must also be free of control characters. */
static bool is_utf8(const char *bytes, size_t size, bool plain)
{
	for (size_t at = 0, length; at < size; at += length ?: 1) {
		wchar_t code;

		length = mbrtowc(&code, bytes + at, size - at, &(mbstate_t){ 0 });
		if (length > 4 || code > 0x10ffff ||
		    (plain && (code < ' ' || (code >= 0x7f && code < 0xa0))))
			return false;
	}
	return true;
}

static void test_json_strings(void)
{
	uint8_t bytes[16];
	size_t size = random_bytes(bytes) / (1 + random_below(4));

	text.size = 0;
	CHECK(add_json_string(&text, bytes, size) == is_utf8((char *)bytes, size, false));
	CHECK(is_utf8(text.bytes, text.size, true));
}

int main(void)
{
	CHECK(setlocale(LC_CTYPE, "C.UTF-8") != NULL);
	test_units();
	for (int round = 0; round < 200000; round++) {
		test_numbers();
		test_escapes();
		test_escapes_among_plain_text();
		test_json_strings();
	}
	buffer_free(&text);
	return 0;
}
