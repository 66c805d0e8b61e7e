/* Which function in a body each line belongs to. */
#include <string.h>

#include "base/memory.h"
#include "symbol/places/body.h"

/* For a call that is inlined at the row's own address: 1 if the row is in it, -1 if before it. */
static int order_at_entry(const struct body *body, const struct instance *instance,
			  const struct row *row)
{
	Dwarf_Attribute attribute;
	Dwarf_Word view;

	if (!body->marks_statements || instance->length == 1 || instance->address != row->address ||
	    dwarf_formudata(dwarf_attr(instance_entry(instance), DW_AT_GNU_entry_view, &attribute),
			    &view))
		return 0;
	return row->view >= view ? 1 + (int)view : -1;
}

/* How far the address is from the nearest of the instance's instructions. */
static uint64_t distance_from(const struct body *body, const struct instance *instance,
			      uint64_t address)
{
	const struct nesting *nesting = &body->nestings[instance - body->instances];
	uint64_t nearest =
		address >= instance->address ? address - instance->address + 1 : UINT64_MAX;

	for (size_t i = 0; i < nesting->range_count; i++) {
		uint64_t start = nesting->ranges[i].start, end = nesting->ranges[i].end;
		uint64_t gap = address < start ? start - address
			       : address < end ? 0
					       : address - end + 1;

		if (gap < nearest)
			nearest = gap;
	}
	return nearest;
}

/* A lambda's lines lie among those of the function around it, and nothing says where they end. */
static bool may_be_nested(const struct instance *instance)
{
	const char *name = dwarf_diename(instance_entry(instance));

	return !name || !strncmp(name, "operator()", 10) ||
	       dwarf_hasattr_integrate(instance_entry(instance), DW_AT_artificial);
}

/* A function's first row is its own, even if a call is inlined there. Go may have no such row. */
static const struct instance *innermost_at(struct body *body, const struct row *row)
{
	body_analyse(body);

	const struct flow_node *node = body_node_at(body, row->address);

	if (!node || (node == body->flow.entry && !row->view && !body->is_go))
		return body->instances;
	return body->innermost[node - body->flow.nodes];
}

/* A statement's mark may be on another function's instruction, so its line has to decide. */
static const struct instance *find_owner(struct body *body, const struct row *row)
{
	const struct instance *best = NULL;
	uint64_t best_distance = 0;
	int best_order = 0;

	for (size_t i = 0; body->marks_statements && i < body->instance_count; i++) {
		const struct instance *instance = &body->instances[i];
		int line = instance->declaration.line;

		if (line > row->position.line || (best && line < best->declaration.line) ||
		    !same_source_file(instance->declaration.file, row->position.file))
			continue;

		int order = order_at_entry(body, instance, row);
		uint64_t distance = distance_from(body, instance, row->address);

		if (order < 0 || (!order && distance && best && line > best->declaration.line &&
				  may_be_nested(instance)))
			continue;
		if (!best || line > best->declaration.line || order > best_order ||
		    (order == best_order && distance <= best_distance)) {
			best = instance;
			best_distance = distance;
			best_order = order;
		}
	}
	return best ?: innermost_at(body, row);
}

const struct instance *body_owner(struct body *body, const struct row *row)
{
	body->owners = body->owners ?: allocate(body->row_count, sizeof(const struct instance *));

	const struct instance **owner = &body->owners[row - body->rows];

	return *owner = *owner ?: find_owner(body, row);
}

/* With the copies of the same function that it is inlined in: a head, a deleting destructor. */
static void mark_instance(struct body *body, const struct instance *instance)
{
	for (const struct instance *outer = instance; outer; outer = body_caller(body, outer))
		body->nestings[outer - body->instances].has_marks |=
			outer->declaration.line == instance->declaration.line;
}

static void find_marked_instances(struct body *body, const char *file)
{
	body->marked_file = file;
	for (size_t i = 0; i < body->instance_count; i++)
		body->nestings[i].has_marks = false;
	for (const struct row *row = body->rows; row < body->rows + body->row_count; row++) {
		if (!same_source_file(row->position.file, file))
			continue;

		const struct instance *owner = body_owner(body, row);
		bool opens = same_position(&row->position, &owner->declaration) ||
			     (row->address == body->instances->address && !row->view);

		if (!opens)
			mark_instance(body, owner);
	}
}

bool body_has_marks(struct body *body, const struct instance *instance, const char *file)
{
	if (body->marks_statements && !same_source_file(body->marked_file, file))
		find_marked_instances(body, file);
	return body->nestings[instance - body->instances].has_marks;
}

void body_visit_lines(struct body *body, const char *file,
		      void (*visit)(void *context, const struct instance *owner, int line),
		      void *context)
{
	for (const struct row *row = body->rows; row < body->rows + body->row_count; row++) {
		if (same_source_file(row->position.file, file))
			visit(context, body_owner(body, row), row->position.line);
	}
	for (size_t i = 0; i < body->other_row_count; i++) {
		const struct row *row = &body->other_rows[i];
		const struct instance *owner =
			same_source_file(row->position.file, file) ? innermost_at(body, row) : NULL;

		if (owner && !body_has_marks(body, owner, file) &&
		    row->position.line > owner->declaration.line &&
		    same_source_file(owner->declaration.file, file))
			visit(context, owner, row->position.line);
	}
	for (size_t i = 1; body->is_optimised && i < body->instance_count; i++) {
		const struct nesting *nesting = &body->nestings[i];
		const struct instance *caller = &body->instances[nesting->caller];

		if (nesting->range_count && nesting->call.line > caller->declaration.line &&
		    same_source_file(nesting->call.file, file) &&
		    !body_has_marks(body, caller, file))
			visit(context, caller, nesting->call.line);
	}
}
