#include "symbol/places/line_sites.h"

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/places/doubts.h"
#include "symbol/places/go_source.h"

/* Of an unknown processor's code, only the line table is known. */
static void add_first_row(struct sites *sites, struct body *body, const struct line_query *query)
{
	for (const struct row *row = body->rows; row < body->rows + body->row_count; row++) {
		if (row->position.line == query->line &&
		    same_source_file(row->position.file, query->file)) {
			APPEND(sites->items, sites->count, site_at(body->binary, row->address));
			return;
		}
	}
}

static void add_copy_sites(struct sites *sites, struct body *body, const struct instance *instance,
			   const struct line_query *query)
{
	struct steps steps = steps_of(body, instance, query->file);
	struct passes passes = find_passes(&steps, query->line);

	if (!body->code.count)
		add_first_row(sites, body, query);
	add_line_doubts(sites, &steps, query->line, &passes);
	for (size_t i = 0; i < passes.count; i++) {
		struct site site = site_of_pass(&steps, &passes.items[i]);

		if (!same_source_file(site.file, query->file))
			site.file = site.is_marked ? passes.items[i].step->mark->position.file
						   : instance->declaration.file;
		site.line = query->line;
		APPEND(sites->items, sites->count, site);
	}
	passes_free(&passes);
	steps_free(&steps);
}

struct owners {
	const struct body *body;
	int line;
	bool *has_line; /* for each instance */
};

static void note_owner(void *context, const struct instance *owner, int line)
{
	struct owners *owners = context;

	owners->has_line[owner - owners->body->instances] |= line == owners->line;
}

void add_body_line_sites(struct sites *sites, struct body *body, const struct line_query *query)
{
	SCOPED_MEMORY bool *has_line = allocate(body->instance_count, sizeof(bool));
	struct owners owners = { body, query->line, has_line };

	body_visit_lines(body, query->file, note_owner, &owners);
	for (size_t i = 0; i < body->instance_count; i++) {
		const struct instance *owner = &body->instances[i];

		if (has_line[i] && !function_has(query->except, owner) &&
		    !is_go_wrapper(instance_entry(owner)) &&
		    (!query->only || function_has(query->only, owner)))
			add_copy_sites(sites, body, owner, query);
	}
}
