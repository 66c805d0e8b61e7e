#include "cmd/stack_options.h"

static bool take_option(struct parser *parser, void *context, int option, char *value)
{
	return FAIL(parser->error, "%s is not supported; use strace for it", parser->name);
}

struct grammar stack_grammar(struct stack_options *options, const char *letters)
{
	static const struct option long_options[] = {
		{ "stack-trace", optional_argument, NULL, 'k' }, { NULL }
	};

	return (struct grammar){ letters, long_options, NULL, take_option, options };
}
