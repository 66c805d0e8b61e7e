/* AX.25 call signs: six characters and a station's number, each shifted left by one bit. */
#include <stdio.h>
#include <string.h>

#include "syscall/decoders/shared.h"

#define SIGN_LENGTH 6
#define STATION_MASK 0x1e

struct call_sign {
	char text[sizeof("ABCDEF-15")];
	bool printable; /* in a comment */
	bool regular;	/* the text says all that the bytes do */
};

static struct call_sign read_call_sign(const u8 *bytes)
{
	struct call_sign sign = { .printable = true };
	int station = (bytes[SIGN_LENGTH] & STATION_MASK) >> 1;
	u8 spare_bits = bytes[SIGN_LENGTH] & ~STATION_MASK;
	size_t length = 0;

	for (size_t i = 0; i < SIGN_LENGTH; i++) {
		char letter = (char)(bytes[i] >> 1);

		sign.text[i] = letter;
		spare_bits |= bytes[i] & 1;
		if (letter != ' ')
			length = i + 1;
		if (letter < ' ' || letter > '~' || letter == '*' || letter == '/')
			sign.printable = false;
	}
	sign.regular = !spare_bits && (length || !station) &&
		       strspn(sign.text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == length;
	if (length || station)
		snprintf(sign.text + length, sizeof(sign.text) - length, "-%d", station);
	else
		snprintf(sign.text, sizeof(sign.text), "*");
	return sign;
}

void decode_ax25_call(struct decoder *d, struct value value)
{
	struct call_sign sign = { 0 };

	if (value.size > SIGN_LENGTH)
		sign = read_call_sign(value.bytes);
	if (sign.regular && d->out->constants == CONSTANTS_NAMED)
		return write_word(d->out, sign.text);

	write_begin(d->out, GROUP_STRUCT);
	write_field(d->out, "ax25_call");
	write_hex_bytes(d, value);
	write_end(d->out);
	if (sign.printable && !(sign.regular && d->out->constants == CONSTANTS_RAW))
		write_comment(d->out, "%s", sign.text);
}
