/* The virtual console's numbers that are spelled in ways of their own. */
#include <linux/kd.h>
#include <linux/keyboard.h>
#include <stdio.h>

#include "syscall/decoder.h"
#include "syscall/decoders/ioctl/characters.h"

#define TIMER_HZ 1193182
#define FIRST_PORT 0x3b4
#define LAST_PORT 0x3df

/* The speaker's timer counts this many ticks for each wave. */
void decode_console_sound(struct decoder *d, struct value value)
{
	u64 ticks = value_number(value);

	decode_value(d, value);
	if (d->out->constants == CONSTANTS_RAW)
		return;
	if (ticks && TIMER_HZ / ticks)
		write_comment(d->out, "%llu Hz", TIMER_HZ / ticks);
	else
		write_comment(d->out, "off");
}

/* Milliseconds in the upper half, and ticks in the lower. */
void decode_console_tone(struct decoder *d, struct value value)
{
	u32 milliseconds = value_number(value) >> 16, ticks = value_number(value) & 0xffff;

	if (!milliseconds || !write_phrase(d->out, "%u<<16|%u", milliseconds, ticks))
		decode_value(d, value);
	if (d->out->constants == CONSTANTS_RAW)
		return;
	if (milliseconds && ticks)
		write_comment(d->out, "%u Hz, %u ms", TIMER_HZ / ticks, milliseconds);
	else
		write_comment(d->out, "off");
}

void decode_console_port(struct decoder *d, struct value value)
{
	u64 port = value_number(value);

	decode_value(d, value);
	if (port >= FIRST_PORT && port <= LAST_PORT && d->out->constants != CONSTANTS_RAW)
		write_comment(d->out, "GPFIRST + %llu", port - FIRST_PORT);
}

void decode_console_key(struct decoder *d, struct value value)
{
	u32 key = value_number(value), type = KTYP(key);
	const char *name = enum_name(type_of(d, TYPE_console_key), key);
	const char *type_name = enum_name(type_of(d, TYPE_console_key_type), type);

	decode_value(d, value);
	if (d->out->constants == CONSTANTS_RAW)
		return;
	if (name)
		write_comment(d->out, "%s", name);
	else if (!type_name)
		write_comment(d->out, "K(%#x, %#x)", type, KVAL(key));
	else if (type == KT_LATIN || type == KT_META || type == KT_LETTER || type == KT_DEAD2)
		write_comment(d->out, "K(%s, %s)", type_name,
			      quote_character(KVAL(key), true).text);
	else
		write_comment(d->out, "K(%s, %#x)", type_name, KVAL(key));
}

void decode_console_unreadable(struct decoder *d, struct value value)
{
	(void)value;
	write_word(d->out, "???");
}

void decode_console_function_key(struct decoder *d, struct value value)
{
	u32 number = value_number(value);
	const char *name = enum_name(type_of(d, TYPE_console_key), K(KT_FN, number));
	char text[32];

	if (!name)
		return decode_value(d, value);
	snprintf(text, sizeof(text), "KVAL(%s)", name);
	write_constant(d->out, (struct constant){ number, NUMBER_HEX, text });
}

void decode_console_letter(struct decoder *d, struct value value)
{
	if (!write_phrase(d->out, "%s", quote_character(value_number(value), true).text))
		decode_value(d, value);
}

/* The parameter is the address of the table's last entry, if its count promises more; else 0. */
void decode_console_table_entry(struct decoder *d, struct value value)
{
	bool is_cut = value.address == d->parameters[0];

	decode_value(d, value);
	if (is_cut)
		write_more(d->out, 0, ABSENT_BY_CHOICE);
}

/* Some code points stand directly for a place in the font. */
void decode_console_glyph(struct decoder *d, struct value value)
{
	u32 point = value_number(value);
	char text[32];

	if ((point & ~UNI_DIRECT_MASK) != UNI_DIRECT_BASE)
		return decode_value(d, value);
	snprintf(text, sizeof(text), "UNI_DIRECT_BASE+%#x", point & UNI_DIRECT_MASK);
	write_constant(d->out, (struct constant){ point, NUMBER_HEX, text });
}
