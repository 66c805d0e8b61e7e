/* What to say of a probe that is in none of the files seen. */
#include "cmd/sources/probe_finder.h"

#include <string.h>

bool explain_missing_usdt(struct wish *wish, const char *where, struct error *error)
{
	static const char listing[] = "'spoor list sdt -x BINARY' shows those of a binary";
	const struct spec *spec = wish->spec;

	if (spec->group.text && !wish->provider_seen)
		return SPEC_FAIL(error, spec, spec->group,
				 suggestions_hint(&wish->near_providers) ?: listing,
				 "no USDT provider '%s' in %s", spec->group.text, where);
	return SPEC_FAIL(error, spec, spec->name, suggestions_hint(&wish->near_names) ?: listing,
			 "no USDT probe '%s' in %s", spec->name.text, where);
}

bool explain_unmet_wish(struct wish *wish, const char *where, struct error *error)
{
	const struct spec *spec = wish->spec;

	if (wish->failed) {
		*error = wish->failure;
		return false;
	}
	if (!spec->binary.text)
		return explain_missing_usdt(wish, where, error);
	return SPEC_FAIL(error, spec, spec->binary, "give its path",
			 "no program or library is called '%s', in the usual folders or in %s",
			 spec->binary.text, where);
}

bool wish_may_come_true(struct wish *wish)
{
	const char *binary = wish->spec->binary.text;

	if (wish->failed)
		return false;
	if (binary)
		return !strncmp(binary, "lib", strlen("lib")) || strstr(binary, ".so");
	return !wish->provider_seen || !suggestions_hint(&wish->near_names);
}
