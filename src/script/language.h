/* The scripting languages, and the names that events and fields have in them. */
#pragma once

#include "base/error.h"
#include "event/point.h"
#include "script/engine.h"

enum language_id {
	LANGUAGE_PYTHON,
	LANGUAGE_PERL,
	LANGUAGE_COUNT
};

#define LANGUAGE_CHOICES "python|perl"

struct language {
	enum language_id id;
	const char *name;
	const char *extension;
	const char *separator; /* between an event's group and its name */
	const char *sigil;
	const char *package; /* that the plug-in needs, in Debian */
};

extern const struct language languages[LANGUAGE_COUNT];

/*
 * Takes [LANGUAGE:]FILE, as -s does. Returns the file's path, which the caller frees, or NULL if it
 * cannot be read or its language told.
 */
char *find_script(const char *given, const struct language **language, struct error *error);

/* The PERF_EXEC_PATH of the perf that a script was installed with, or NULL. The caller frees it. */
char *perf_root_of(const char *script, const struct language *language);

/* Guesses from the text. The first two: it may ask for what costs time to work out. */
bool script_mentions_places(const char *path);
bool script_mentions_lines(const char *path);
bool script_has_named_handlers(const char *path);

/* Loads the plug-in for good. `*folder` is where it and the helper modules are; free it. */
const struct script_engine *load_engine(const struct language *language, char **folder,
					struct error *error);

/* The caller frees these. The first is what a handler is given, and may not be a valid name. */
char *script_event_name(const struct language *language, const struct point *point);
char *handler_name(const struct language *language, const struct point *point);

/* Anything that cannot be in a name becomes '_'. */
char *identifier_of(const char *text);
