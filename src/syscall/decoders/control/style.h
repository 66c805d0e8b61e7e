/* Constants inside longer spellings, such as FUTEX_OP_ADD<<28. */
#pragma once

#include "syscall/decoder.h"

struct spelling {
	char text[96];
};

/* A value of an enum, as the text would show it. */
struct spelling spell_constant(const struct decoder *d, enum type_id id, u64 number);
