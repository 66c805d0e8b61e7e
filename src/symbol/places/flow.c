#include "symbol/places/flow.h"

#include <fnmatch.h>
#include <xxhash.h>

#include "base/hash_map.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/code/jump_tables.h"
#include "symbol/code/slots.h"

/* Those that are in another file, or whose code has a return that is never reached. */
#define NEVER_RETURNING                                                                               \
	"@(abort|exit|_[eE]xit|?(_|sig)longjmp|__longjmp_chk|__stack_chk_fail|__assert_fail|err?(x)|" \
	"_Unwind_Resume|__cxa_?(re)throw|_ZSt+([0-9])__throw_*|runtime.?(go)panic*|runtime.throw)"

struct builder {
	struct binary *binary;
	const struct code *code;
	struct flow flow;
	struct hash_map returning; /* by callee: the builder if it may return, else the flow */
};

static bool may_return(struct binary *binary, uint64_t callee)
{
	const struct symbol *symbol = binary_symbol_at(binary, callee);
	struct code_range range;
	const char *name = symbol ? symbol->name : stub_target(binary, callee, &range);
	struct instruction next;

	if (name && !fnmatch(NEVER_RETURNING, name, FNM_EXTMATCH))
		return false;
	if (!symbol || !symbol->size || symbol->address != callee)
		return true;
	range = (struct code_range){ callee, callee + symbol->size };
	for (uint64_t at = callee; at < range.end; at += next.length) {
		if (!instruction_at(binary, at, &next) || next.control == CONTROL_RETURN ||
		    (instruction_jumps(&next) && !range_holds(range, next.target)))
			return true;
	}
	return false;
}

static bool goes_on(struct builder *builder, const struct instruction *instruction)
{
	uint64_t callee = instruction->target;

	if (instruction->control != CONTROL_CALL || !callee)
		return instruction->control < CONTROL_JUMP;
	if (!hash_map_find(&builder->returning, callee))
		hash_map_put(&builder->returning, callee,
			     may_return(builder->binary, callee) ? (void *)builder
								 : &builder->flow);
	return hash_map_find(&builder->returning, callee) == builder;
}

static struct flow_node *node_at(struct builder *builder, uint64_t address)
{
	const struct instruction *instruction = code_at(builder->code, address);

	return instruction ? &builder->flow.nodes[instruction - builder->code->instructions] : NULL;
}

static void add_edge(struct flow *flow, struct flow_node *from, struct flow_node *to, bool falls)
{
	struct flow_edge *edge = &flow->edges[flow->edge_count++];

	*edge = (struct flow_edge){ from, to, from->out, to->in, .falls_through = falls };
	from->out = to->in = edge;
}

static void add_direct_edges(struct builder *builder)
{
	struct flow *flow = &builder->flow;
	struct flow_node *tables = &flow->nodes[flow->count - 1];

	for (struct flow_node *node = flow->nodes; node < tables; node++) {
		const struct instruction *at = &builder->code->instructions[node - flow->nodes];
		struct flow_node *target = at->control == CONTROL_INDIRECT && !at->is_tail_call
						   ? tables
					   : instruction_jumps(at) ? node_at(builder, at->target)
								   : NULL;

		node->instruction = at;
		if (node->out)
			continue;
		node->leaves = at->control == CONTROL_RETURN || (instruction_jumps(at) && !target);
		if (target)
			add_edge(flow, node, target, false);
	}
	for (struct flow_node *node = flow->nodes; node + 1 < tables; node++) {
		const struct instruction *at = node->instruction;

		if (at[1].address == at->address + at->length && goes_on(builder, at) &&
		    (at->control != CONTROL_PADDING || node->in || node == flow->entry))
			add_edge(flow, node, node + 1, true);
	}
}

/* What nothing else leads to is taken for a case of the switches whose tables are not known. */
static void add_table_edges(struct flow *flow)
{
	struct flow_node *tables = &flow->nodes[flow->count - 1];

	for (struct flow_node *node = flow->nodes; tables->in && node < tables; node++) {
		if (!node->in && node != flow->entry &&
		    node->instruction->control != CONTROL_PADDING)
			add_edge(flow, tables, node, false);
	}
	tables->leaves = !tables->out;
}

/* A depth-first search, from the entry or back from the exits. */
struct tree {
	struct flow_node **order;
	size_t count;
	struct branch {
		struct flow_edge *parent;
		struct flow_edge *next;
		size_t first; /* its place in the order, plus 1 */
		size_t last;  /* that of its last descendant */
		uint64_t sum;
	} * branches;
};

static struct tree tree_for(const struct flow *flow)
{
	return (struct tree){ allocate(flow->count, sizeof(struct flow_node *)), 0,
			      allocate(flow->count, sizeof(struct branch)) };
}

static void grow(struct tree *tree, const struct flow *flow, struct flow_node *node, bool back)
{
	for (struct flow_edge *edge = NULL; node;) {
		struct branch *branch = &tree->branches[node - flow->nodes];

		if (!branch->first) {
			tree->order[tree->count++] = node;
			*branch = (struct branch){ edge, back ? node->in : node->out, tree->count };
		}
		if ((edge = branch->next)) {
			struct flow_node *next = back ? edge->from : edge->to;

			branch->next = back ? edge->next_in : edge->next_out;
			if (!tree->branches[next - flow->nodes].first && !(back && next->leaves))
				node = next;
		} else {
			branch->last = tree->count;
			node = !branch->parent ? NULL
			       : back	       ? branch->parent->to
					       : branch->parent->from;
		}
	}
}

static bool descends(const struct tree *tree, size_t node, size_t ancestor)
{
	return tree->branches[node].first >= tree->branches[ancestor].first &&
	       tree->branches[node].first <= tree->branches[ancestor].last;
}

/* Takes in what leads back to the head. The loops within are known, and stand for their nodes. */
static void find_loop(struct flow *flow, const struct tree *tree, struct flow_node *head,
		      struct flow_node **pending)
{
	size_t count = 0;

	for (struct flow_node *node = head; node; node = count ? pending[--count] : NULL) {
		FOR_EACH_IN (edge, node) {
			struct flow_node *from = edge->from;

			if (!descends(tree, from - flow->nodes, head - flow->nodes))
				continue;
			edge->goes_back |= node == head;
			head->loop = head;
			for (from = from->loop ?: from; from->outer;)
				from = from->outer;
			if (from == head)
				continue;
			*(from->loop ? &from->outer : &from->loop) = head;
			pending[count++] = from;
		}
	}
}

static void add_up(struct tree *tree, const struct flow *flow, bool back)
{
	for (size_t i = tree->count; i--;) {
		struct branch *branch = &tree->branches[tree->order[i] - flow->nodes];

		tree->order[i]->count += branch->sum;
		if (!branch->parent)
			continue;
		branch->parent->count += branch->sum;
		tree->branches[(back ? branch->parent->to : branch->parent->from) - flow->nodes]
			.sum += branch->sum;
	}
}

/* Each edge gets runs of its own, which come down one tree and go up the other. */
static void count_runs(struct flow *flow, struct tree *down, struct tree *up)
{
	for (size_t i = 0; i < flow->edge_count; i++) {
		struct flow_edge *edge = &flow->edges[i];
		struct branch *from = &down->branches[edge->from - flow->nodes];
		struct branch *to = &up->branches[edge->to - flow->nodes];

		if (!from->first || !to->first)
			continue;
		edge->count = XXH3_64bits(&i, sizeof(i));
		from->sum += edge->count;
		to->sum += edge->count;
	}
	add_up(down, flow, false);
	add_up(up, flow, true);
}

static void analyse(struct flow *flow)
{
	struct tree down = tree_for(flow), up = tree_for(flow);
	SCOPED_MEMORY struct flow_node **pending =
		allocate(flow->count, sizeof(struct flow_node *));

	grow(&down, flow, flow->entry, false);
	for (size_t i = down.count; i--;) {
		down.order[i]->is_reached = true;
		find_loop(flow, &down, down.order[i], pending);
	}
	for (size_t i = 0; i < flow->count; i++) {
		if (flow->nodes[i].leaves)
			grow(&up, flow, &flow->nodes[i], true);
	}
	/* The runs of an endless loop end at its head. */
	for (size_t i = 0; i < down.count; i++) {
		struct flow_node *node = down.order[i];

		if (node->loop == node && !up.branches[node - flow->nodes].first)
			grow(&up, flow, node, true);
	}
	count_runs(flow, &down, &up);
	free(down.order);
	free(down.branches);
	free(up.order);
	free(up.branches);
}

struct flow flow_of(struct binary *binary, const struct code *code, uint64_t entry)
{
	struct builder builder = { binary, code };
	struct flow *flow = &builder.flow;
	size_t count;
	SCOPED_MEMORY struct table_jump *jumps =
		find_table_jumps(&count, binary, code, ONE_FUNCTION);

	flow->count = code->count + 1;
	flow->nodes = allocate(flow->count, sizeof(*flow->nodes));
	flow->edges = allocate(3 * flow->count + count, sizeof(*flow->edges));
	flow->entry = node_at(&builder, entry);
	for (size_t i = 0; i < count; i++)
		add_edge(flow, &flow->nodes[jumps[i].from - code->instructions],
			 &flow->nodes[jumps[i].to - code->instructions], false);
	add_direct_edges(&builder);
	add_table_edges(flow);
	analyse(flow);
	hash_map_free(&builder.returning);
	return *flow;
}

void flow_free(struct flow *flow)
{
	free(flow->nodes);
	free(flow->edges);
}

bool loop_holds(const struct flow_node *head, const struct flow_node *node)
{
	for (node = node->loop; node && node != head;)
		node = node->outer;
	return node;
}

static bool is_only_way(const struct flow_edge *edge)
{
	return edge && edge->from->out == edge && !edge->next_out && edge->to->in == edge &&
	       !edge->next_in && !edge->goes_back && !edge->from->leaves &&
	       edge->from->instruction && edge->to->instruction && edge->from->is_reached;
}

struct flow_node *flow_before(const struct flow_node *node)
{
	return is_only_way(node->in) ? node->in->from : NULL;
}

struct flow_node *flow_after(const struct flow_node *node)
{
	return is_only_way(node->out) ? node->out->to : NULL;
}
