/* What to say of a probe that is in none of the files seen. */
#include "cmd/sources/probe_finder.h"

#include <string.h>

bool explain_missing_usdt(struct user_probe *probe, const char *where, struct error *error)
{
	static const char listing[] = "'spoor list sdt -x BINARY' shows those of a binary";
	const struct spec *spec = probe->spec;

	if (spec->group.text && !probe->provider_seen)
		return SPEC_FAIL(error, spec, spec->group,
				 suggestions_hint(&probe->near_providers) ?: listing,
				 "no USDT provider '%s' in %s", spec->group.text, where);
	return SPEC_FAIL(error, spec, spec->name, suggestions_hint(&probe->near_names) ?: listing,
			 "no USDT probe '%s' in %s", spec->name.text, where);
}

bool explain_unresolved_probe(struct user_probe *probe, const char *where, struct error *error)
{
	const struct spec *spec = probe->spec;

	if (probe->failed) {
		*error = probe->failure;
		return false;
	}
	if (!spec->binary.text)
		return explain_missing_usdt(probe, where, error);
	return SPEC_FAIL(error, spec, spec->binary, "give its path",
			 "no program or library is called '%s', in the usual folders or in %s",
			 spec->binary.text, where);
}

bool probe_may_resolve_later(struct user_probe *probe)
{
	const char *binary = probe->spec->binary.text;

	if (probe->failed)
		return false;
	if (binary)
		return !strncmp(binary, "lib", strlen("lib")) || strstr(binary, ".so");
	return !probe->provider_seen || !suggestions_hint(&probe->near_names);
}
