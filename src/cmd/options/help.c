#include <stdio.h>

#include "base/text.h"
#include "cmd/options/parser.h"
#include "cmd/options/table.h"

#define LABEL_WIDTH 19
#define LINE_WIDTH 100

/* Such as "-o FILE", "--color[=WHEN]" or "-e raw=SET". */
static void write_label(char *label, size_t room, const struct option_row *row)
{
	const char *names = row->spellings, *argument = row->argument ?: "";
	int size = (int)strcspn(names, "|");
	bool is_qualifier = size && names[size - 1] == '=',
	     is_attached = starts_with(argument, "[=");

	if (is_attached && !memmem(names, size, "--", 2))
		argument = "";
	snprintf(label, room, "%s%.*s%s%s", is_qualifier ? "-e " : "", size, names,
		 is_qualifier || is_attached || !*argument || *argument == '=' ? "" : " ",
		 argument);
}

void describe_options(enum subcommand_bit subcommand)
{
	char label[LINE_WIDTH];
	size_t column = 0;

	/* Each line is begun by the end of the one before, so a blank one comes first. */
	for (const struct option_row *row = option_rows; row < option_rows + option_row_count;
	     row++) {
		if (!row->help || !(row->subcommands & subcommand))
			continue;
		if (!row->spellings) {
			column = printf("\n%s", row->help);
			continue;
		}

		bool joins = *row->help == ';';
		const char *help = row->help + (joins ? strlen("; ") : 0);

		write_label(label, sizeof(label), row);
		if (joins && column + strlen(label) + strlen(help) + strlen(";    ") <= LINE_WIDTH)
			column += printf(";  %s  %s", label, help);
		else
			column =
				printf("\n  %-*s%s%s", LABEL_WIDTH, label, *help ? "  " : "", help);
	}
	if (column)
		putchar('\n');
}
