/* The colours of the text: strace's, with the changes that STRACE_COLORS asks for. */
#pragma once

enum colour {
	COLOUR_CALL,
	COLOUR_NAME, /* of an argument or a member */
	COLOUR_VALUE,
	COLOUR_MACRO, /* such as htons() */
	COLOUR_CONSTANT,
	COLOUR_COMMENT,
	COLOUR_PUNCTUATION,
	COLOUR_RESULT,
	COLOUR_ERROR,
	COLOUR_NONE,
};

struct palette {
	char sequences[COLOUR_NONE + 1][64];
};

/* `changes` is KEY=SGR:..., or NULL. An item that makes no sense is ignored. */
void palette_init(struct palette *palette, const char *changes);
