#include "cmd/options/stack_options.h"

#include <string.h>

#define COPY_LEAST 256
#define COPY_MOST MB

enum {
	OPTION_STACK_TRACE = FIRST_LONG_OPTION,
	OPTION_FRAME_LIMIT,
	OPTION_CALL_GRAPH,
	OPTION_INLINE,
	OPTION_HIDE,
};

static void show_source(struct stack_options *options)
{
	options->inlined = options->lines = true;
}

/* METHOD[,SIZE], where the size is in frames for fp, as in perf. */
static bool take_call_graph(struct parser *parser, struct stack_options *options, char *value)
{
	char *size = strchr(value, ',');

	if (size)
		*size++ = '\0';
	if (!strcmp(value, "lbr"))
		return FAIL(parser->error, "%s: branch records are not supported; use dwarf",
			    parser->name);
	if (!TAKE_CHOICE(parser, value, "dwarf|fp", options->frame_pointers))
		return false;
	options->wanted = true;
	if (size && options->frame_pointers)
		return take_u32(parser, size, 1, &options->frame_limit);
	return !size || take_size(parser, size, COPY_LEAST, COPY_MOST, &options->copy_limit);
}

static bool take_option(struct parser *parser, void *context, int option, char *value)
{
	struct stack_options *options = context;
	bool source = option == 'k' && parser->repeats['k']++;

	switch (option) {
	case OPTION_FRAME_LIMIT:
		return take_u32(parser, value, 1, &options->frame_limit);
	case OPTION_CALL_GRAPH:
		return take_call_graph(parser, options, value);
	case OPTION_INLINE:
		options->inlined = true;
		return true;
	case OPTION_HIDE:
		options->hidden = true;
		return true;
	default:
		if (value && !TAKE_CHOICE(parser, value, "symbol|source", source))
			return false;
		if (source)
			show_source(options);
		options->wanted = true;
		return true;
	}
}

struct grammar stack_grammar(struct stack_options *options, const char *letters)
{
	static const struct option long_options[] = {
		{ "stack-trace", optional_argument, NULL, OPTION_STACK_TRACE },
		{ "stack-traces", optional_argument, NULL, OPTION_STACK_TRACE },
		{ "stack-trace-frame-limit", required_argument, NULL, OPTION_FRAME_LIMIT },
		{ "max-stack", required_argument, NULL, OPTION_FRAME_LIMIT },
		{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
		{ "inline", no_argument, NULL, OPTION_INLINE },
		{ "hide-call-graph", no_argument, NULL, OPTION_HIDE },
		{ NULL }
	};

	return (struct grammar){ letters, long_options, NULL, take_option, options };
}
