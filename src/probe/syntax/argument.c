#include "probe/syntax/argument.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "probe/syntax/spec_words.h"

/* Expressions are walked recursively. */
#define NODE_LIMIT 100

struct parser {
	struct arena *arena;
	const struct spec *spec;
	const struct spec_word *expression;
	const char *next;
	int nodes;
	struct error *error;
};

static struct node *parse_expression(struct parser *parser);

static size_t column_of(const struct parser *parser, const char *at)
{
	return parser->expression->column + (at - parser->expression->text);
}

static struct node *expected(struct parser *parser, const char *what)
{
	text_fail(parser->error, parser->spec->text, column_of(parser, parser->next), 1, NULL,
		  "expected %s in '%s'", what, parser->expression->text);
	return NULL;
}

static struct node *node_from(struct parser *parser, enum node_kind kind, const char *start)
{
	struct node *node = arena_allocate(parser->arena, 1, sizeof(*node));

	node->kind = kind;
	node->word.column = column_of(parser, start);
	node->word.length = parser->next - start;
	return node;
}

static char *take_name(struct parser *parser, bool qualified)
{
	const char *start = parser->next, *end = start;

	while (is_name_character(*end) || (qualified && !strncmp(end, "::", 2)))
		end += *end == ':' ? 2 : 1;
	parser->next = end;
	return end == start ? NULL : arena_format(parser->arena, "%.*s", (int)(end - start), start);
}

static struct node *parse_name(struct parser *parser, enum node_kind kind, const char *start,
			       const char *what)
{
	char *name = take_name(parser, kind == NODE_VARIABLE);
	struct node *node = node_from(parser, kind, start);

	node->word.text = name;
	return name ? node : expected(parser, what);
}

static bool take_number(struct parser *parser, uint64_t *number)
{
	bool negative = *parser->next == '-';
	char *end;

	parser->next += negative || *parser->next == '+';
	parser->next += *parser->next == 'u'; /* the address says whose memory it is */
	if (!isdigit((unsigned char)*parser->next))
		return expected(parser, "a number");
	errno = 0;
	*number = strtoull(parser->next, &end, 0);
	if (errno || is_name_character(*end))
		return expected(parser, "a number of at most 64 bits");
	*number = negative ? -*number : *number;
	parser->next = end;
	return true;
}

static struct node *parse_enclosed(struct parser *parser, const char *closer)
{
	struct node *inner = parse_expression(parser);

	if (inner && !take_token(&parser->next, closer))
		return expected(parser, *closer == ')' ? "')'" : "']'");
	return inner;
}

static struct node *parse_number(struct parser *parser, const char *start)
{
	uint64_t number;

	if (!take_number(parser, &number))
		return NULL;

	struct node *node = node_from(parser, NODE_NUMBER, start);

	node->number = number;
	if (!take_token(&parser->next, "("))
		return node;
	node->kind = NODE_MEMORY;
	node->inner = parse_enclosed(parser, ")");
	return node->inner ? node : NULL;
}

static struct node *parse_symbol(struct parser *parser, const char *start)
{
	bool in_file = *parser->next == '+';
	bool named = !in_file && !isdigit((unsigned char)*parser->next);
	const char *name = parser->next;

	while (named && (is_name_character(*parser->next) || *parser->next == '.'))
		parser->next++;

	struct node *node = node_from(parser, in_file ? NODE_FILE_OFFSET : NODE_SYMBOL, start);

	if (named && parser->next == name)
		return expected(parser, "a symbol or an address");
	if (named)
		node->word.text =
			arena_format(parser->arena, "%.*s", (int)(parser->next - name), name);
	if (!named || *parser->next == '+' || (*parser->next == '-' && parser->next[1] != '>'))
		return take_number(parser, &node->number) ? node : NULL;
	return node;
}

/* A file's name ends with its extension, so that a member may follow. */
static struct node *parse_variable(struct parser *parser)
{
	struct node *node = parse_name(parser, NODE_VARIABLE, parser->next, "a variable");

	if (!node || *parser->next != '@')
		return node;

	const char *start = ++parser->next, *end = start;

	while (*end && !(end[0] == '.' && isalpha((unsigned char)end[1])))
		end++;
	if (!*end)
		return expected(parser, "a source file");
	parser->next = end + 1;
	take_name(parser, false);
	node->file = arena_format(parser->arena, "%.*s", (int)(parser->next - start), start);
	return node;
}

static struct node *parse_primary(struct parser *parser)
{
	parser->next += skip_spaces(parser->next, 0);

	const char *start = parser->next;

	if (take_token(&parser->next, "("))
		return parse_enclosed(parser, ")");
	if (take_token(&parser->next, "$"))
		return parse_name(parser, NODE_SPECIAL, start, "a word such as $retval");
	if (take_token(&parser->next, "%"))
		return parse_name(parser, NODE_REGISTER, start, "a register");
	if (take_token(&parser->next, "@"))
		return parse_symbol(parser, start);
	if (take_token(&parser->next, "\\") || *start == '+' || *start == '-' ||
	    isdigit((unsigned char)*start))
		return parse_number(parser, start);
	return parse_variable(parser);
}

static bool has_room(struct parser *parser)
{
	return ++parser->nodes <= NODE_LIMIT ||
	       text_fail(parser->error, parser->spec->text, column_of(parser, parser->next), 1,
			 "use a shorter way to it", "a value takes at most %d steps", NODE_LIMIT);
}

static struct node *parse_suffixes(struct parser *parser, struct node *inner)
{
	while (inner) {
		const char *start = parser->next;
		struct node *node;

		if (take_token(&parser->next, "->") || take_token(&parser->next, ".")) {
			parser->next += skip_spaces(parser->next, 0);
			node = parse_name(parser, NODE_MEMBER, parser->next, "a member");
		} else if (take_token(&parser->next, "[")) {
			const struct node *index = parse_enclosed(parser, "]");

			node = index ? node_from(parser, NODE_ELEMENT, start) : NULL;
			if (node)
				node->index = index;
		} else {
			break;
		}
		if (!node || !has_room(parser))
			return NULL;
		node->inner = inner;
		inner = node;
	}
	return inner;
}

/* Takes "(struct conn *)", or nothing. */
static struct node *parse_pointer_type(struct parser *parser)
{
	static const char *const ignored[] = { "const ", "struct ", "union ", "class ", "enum " };
	const char *start = parser->next;

	if (!take_token(&parser->next, "("))
		return NULL;
	for (size_t i = 0; i < sizeof(ignored) / sizeof(*ignored); i++)
		take_token(&parser->next, ignored[i]);
	parser->next += skip_spaces(parser->next, 0);

	const char *name_start = parser->next;
	char *name = take_name(parser, true);
	struct node *node = node_from(parser, NODE_POINTER, name_start);

	node->word.text = name;
	while (take_token(&parser->next, "*"))
		node->number++;
	if (name && node->number && node->number < 8 && take_token(&parser->next, ")"))
		return node;
	parser->next = start;
	return NULL;
}

static struct node *parse_expression(struct parser *parser)
{
	parser->next += skip_spaces(parser->next, 0);

	const char *start = parser->next;
	struct node *node;

	if (!has_room(parser))
		return NULL;
	if (take_token(&parser->next, "*") || take_token(&parser->next, "&"))
		node = node_from(parser, *start == '*' ? NODE_TARGET : NODE_ADDRESS, start);
	else
		node = parse_pointer_type(parser);
	if (!node)
		return parse_suffixes(parser, parse_primary(parser));
	node->inner = parse_expression(parser);
	return node->inner ? node : NULL;
}

const struct node *argument_parse(struct arena *arena, const struct spec *spec,
				  const struct spec_word *expression, struct error *error)
{
	struct parser parser = { arena, spec, expression, expression->text, .error = error };
	const struct node *node = parse_expression(&parser);

	parser.next += skip_spaces(parser.next, 0);
	return node && *parser.next ? expected(&parser, "'.', '->', '[' or the end") : node;
}
