/* The scanning that the parts of a probe's grammar share. Positions are columns of the text. */
#pragma once

#include "probe/syntax/spec.h"

bool is_name_character(char c);
size_t skip_spaces(const char *text, size_t at);
size_t skip_name(const char *text, size_t at);

/* Takes spaces, and then the text if it is there. */
bool take_token(const char **next, const char *text);

/* Such as "arg12". */
bool parse_numbered(const char *word, const char *prefix, uint64_t limit, uint64_t *number);

/* Steps over one character, or one unit: a quotation, brackets, "::", "operator<<". */
size_t skip_unit(const char *text, size_t at);

/* The first of `stops` outside any unit, or the end of the text. */
size_t find_stop(const char *text, size_t at, const char *stops);

/* Both leave out the spaces around it; the second also takes out quotes and backslashes. */
struct spec_word word_verbatim(const char *text, size_t start, size_t end);
struct spec_word word_unquoted(const char *text, size_t start, size_t end);

/* Parses from `at` to the end. */
bool parse_arguments(struct spec *spec, size_t at, struct error *error);
