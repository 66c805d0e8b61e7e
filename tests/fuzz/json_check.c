/* The grammar of RFC 8259, and UTF-8 as RFC 3629 has it. */
#include <ctype.h>
#include <sys/param.h>

#include "base/memory.h"
#include "fuzz.h"

struct scanner {
	const u8 *next;
	const u8 *end;
	void (*note_key)(u32 hash);
};

static bool take(struct scanner *in, const char *choices)
{
	bool found = in->next < in->end && *in->next && strchr(choices, *in->next);

	in->next += found;
	return found;
}

static bool take_many(struct scanner *in, const char *choices)
{
	const u8 *start = in->next;

	while (take(in, choices))
		;
	return in->next > start;
}

static bool take_mark(struct scanner *in, const char *mark)
{
	take_many(in, " \n");
	return take(in, mark);
}

static bool take_word(struct scanner *in, const char *word)
{
	size_t size = strlen(word);
	bool found = (size_t)(in->end - in->next) >= size && !memcmp(in->next, word, size);

	in->next += found ? size : 0;
	return found;
}

static bool take_number(struct scanner *in)
{
	const char *digits = "0123456789";

	take(in, "-");
	if (!(take(in, "0") || take_many(in, digits)) || (take(in, ".") && !take_many(in, digits)))
		return false;
	if (!take(in, "eE"))
		return true;
	take(in, "+-");
	return take_many(in, digits);
}

static bool take_escape(struct scanner *in)
{
	if (!take(in, "u"))
		return take(in, "\"\\/bfnrt");
	for (int i = 0; i < 4; i++) {
		if (!take(in, "0123456789abcdefABCDEF"))
			return false;
	}
	return true;
}

static bool take_continuation(struct scanner *in, u8 first)
{
	static const u32 least[] = { 0, 0x80, 0x800, 0x10000 };
	int count = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
	u32 code = first & 0x3f >> count;

	for (int i = 0; i < count; i++) {
		if (in->next == in->end || *in->next >> 6 != 2)
			return false;
		code = code << 6 | (*in->next++ & 0x3f);
	}
	return first >= 0xc0 && first < 0xf8 && code >= least[count] && code <= 0x10ffff &&
	       (code < 0xd800 || code > 0xdfff);
}

/* After its opening quote. */
static bool take_string(struct scanner *in, u32 *hash)
{
	while (in->next < in->end) {
		u8 byte = *in->next++;

		if (byte == '"')
			return true;
		if (byte < ' ' || (byte == '\\' && !take_escape(in)) ||
		    (byte >= 0x80 && !take_continuation(in, byte)))
			return false;
		*hash = *hash * 31 + (isdigit(byte) ? 0 : byte);
	}
	return false;
}

static bool take_value(struct scanner *in, u32 key);

static bool take_members(struct scanner *in, const char *closing, u32 outer_key)
{
	if (take_mark(in, closing))
		return true;
	do {
		u32 key = *closing == '}' ? 0 : outer_key;

		if (*closing == '}' &&
		    !(take_mark(in, "\"") && take_string(in, &key) && take_mark(in, ":")))
			return false;
		if (in->note_key)
			in->note_key(outer_key * 131 + key);
		if (!take_value(in, key))
			return false;
	} while (take_mark(in, ","));
	return take_mark(in, closing);
}

static bool take_value(struct scanner *in, u32 key)
{
	if (take_mark(in, "\""))
		return take_string(in, &key);
	if (take(in, "{"))
		return take_members(in, "}", key);
	if (take(in, "["))
		return take_members(in, "]", key);
	return take_word(in, "true") || take_word(in, "false") || take_word(in, "null") ||
	       take_number(in);
}

void require_json_lines(const char *text, size_t size, void (*note_key)(u32 hash))
{
	struct scanner in = { (const u8 *)text, (const u8 *)text + size, note_key };

	while (in.next < in.end) {
		if (take_value(&in, 0) && take(&in, "\n"))
			continue;

		const u8 *start = in.next - MIN(in.next - (const u8 *)text, 200);

		require(false,
			format_string("bad JSON after: %.*s", (int)(in.next - start), start));
	}
}
