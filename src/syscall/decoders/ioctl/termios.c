/* A terminal's modes and control characters. */
#include <asm/termbits.h>

#include "syscall/decoder.h"

/* Like any join, but text shows flags that are all clear as nothing: "c_iflag=," or "CS8|,". */
void decode_termios_mode(struct decoder *d, struct value value)
{
	u64 mode = value_number(value);

	write_begin(d->out, GROUP_OR);
	for (const struct member *part = value.type->members; part->kind != MEMBER_END; part++) {
		u64 bits = mode & evaluate(d, part->expression);

		if (bits || part->type->kind == KIND_ENUM)
			decode_number(d, part->type, bits);
		else if (part->type->kind == KIND_FLAGS && d->out->for_people)
			write_word(d->out, "");
	}
	write_end(d->out);
}

void decode_termios_input_speed(struct decoder *d, struct value value)
{
	u64 speed = value_number(value) >> IBSHIFT;
	const char *name = enum_name(type_of(d, TYPE_termios_speed), speed);

	if (d->out->constants == CONSTANTS_RAW || !name)
		write_wordf(d->out, "%#llx<<%#x", speed, IBSHIFT);
	else if (d->out->constants == CONSTANTS_NAMED ||
		 !write_phrase(d->out, "%#llx /* %s */<<%#x /* IBSHIFT */", speed, name, IBSHIFT))
		write_wordf(d->out, "%s<<IBSHIFT", name);
}

/* The indices have their names in every -X style. */
void decode_termios_characters(struct decoder *d, struct value value)
{
	write_begin(d->out, GROUP_ARRAY);
	for (size_t i = 0; i < value.size; i++) {
		const char *name = enum_name(type_of(d, TYPE_termios_character), i);

		if (name ? write_phrase(d->out, "[%s]=%#x", name, value.bytes[i])
			 : write_phrase(d->out, "[%zu]=%#x", i, value.bytes[i]))
			continue;
		write_number(d->out, value.bytes[i], NUMBER_HEX);
	}
	write_end(d->out);
}
