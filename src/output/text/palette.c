#include "output/text/palette.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/scoped.h"

static const struct {
	const char *key;
	const char *code;
} defaults[] = {
	[COLOUR_CALL] = { "syscall", "33" },	 [COLOUR_NAME] = { "argname", "39" },
	[COLOUR_VALUE] = { "argval", "35" },	 [COLOUR_MACRO] = { "call", "33" },
	[COLOUR_CONSTANT] = { "const", "34" },	 [COLOUR_COMMENT] = { "comment", "36" },
	[COLOUR_PUNCTUATION] = { "punct", "0" }, [COLOUR_RESULT] = { "retval", "32" },
	[COLOUR_ERROR] = { "error", "31" },	 [COLOUR_NONE] = { NULL, "0" },
};

static void set_colour(struct palette *palette, enum colour colour, const char *code)
{
	snprintf(palette->sequences[colour], sizeof(*palette->sequences), "\033[%sm", code);
}

void palette_init(struct palette *palette, const char *changes)
{
	SCOPED_MEMORY char *items = copy_string(changes ?: "");
	char key[16], code[56], more, *rest = items;

	for (enum colour colour = 0; colour <= COLOUR_NONE; colour++)
		set_colour(palette, colour, defaults[colour].code);
	for (const char *item; (item = strsep(&rest, ":"));) {
		if (sscanf(item, " %15[a-zA-Z] = %55[0-9;] %c", key, code, &more) != 2)
			continue;
		for (enum colour colour = 0; colour < COLOUR_NONE; colour++) {
			if (!strcasecmp(key, defaults[colour].key))
				set_colour(palette, colour, code);
		}
	}
}
