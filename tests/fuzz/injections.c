/* The expression of -e inject=, and of -e fault=. */
#include <stdlib.h>

#include "cmd/options/injection.h"
#include "fuzz.h"

static void check(const char *qualifier, const char *text)
{
	struct arena arena = { 0 };
	struct injections *injections = arena_allocate(&arena, 1, sizeof(*injections));
	struct error error = { "" };
	const struct injection *read = add_injection(injections, qualifier, text, &arena, &error);

	REQUIRE(read ? read->first && read->first <= read->last && read->step : *error.message);
	REQUIRE(!read || !read->replaces_call || read->is_success || result_is_error(read->result));
	arena_free(&arena);
}

static void run(const u8 *bytes, size_t size)
{
	char *text = text_copy(bytes, size);

	check(size % 4 ? "inject" : "fault", text);
	free(text);
}

const struct target injection_target = { "injection", run };
