#include "symbol/go/table.h"

#include <sys/param.h>

#include "base/text.h"
#include "symbol/elf/binary_state.h"
#include "symbol/go/layout.h"

/* Words of the runtime's moduledata. */
#define MODULE_TEXT 22
#define MODULE_FIRST_DATA_BASE 38
#define MODULE_LAST_DATA_BASE 48

#define FUNCDATA_ARGUMENT_MAP 0
#define FUNCDATA_INLINE_TREE(table) ((table)->layout.format == GO_1_13 ? 4U : 3U)
#define FLAG_WRITES_STACK_POINTER 2
#define TREES_TO_CHECK 16

struct go_table {
	const char *problem;
	struct go_layout layout;
	uint64_t text;	    /* what functions' starts count from */
	uint64_t data_base; /* what the offsets of their data count from */
	bool has_flags;	    /* from Go 1.17 */
	bool has_old_assembler;
};

/* What follows a function's start in its record. */
struct function_record {
	u32 name;
	s32 argument_size;
	u32 defer_return;
	u32 frame_sizes;
	u32 files;
	u32 lines;
	u32 value_table_count;
};

struct function_record_end {
	u8 id;
	u8 flags;
	u8 unused;
	u8 data_count;
};

static struct cursor from_offset(struct cursor part, u64 offset)
{
	cursor_take(&part, offset, 1);
	return part;
}

static const char *string_at(struct cursor strings, u32 offset)
{
	return offset < cursor_left(&strings) ? (const char *)strings.next + offset : NULL;
}

static void read_struct(struct cursor *cursor, void *into, size_t size)
{
	const void *bytes = cursor_take(cursor, 1, size);

	if (bytes)
		memcpy(into, bytes, size);
}

/* Go 1.18 replaced pointers by offsets of four bytes. */
static size_t reference_size(const struct go_table *table)
{
	return table->layout.format < GO_1_18 ? table->layout.word_size : sizeof(u32);
}

/* 0 for none. */
static uint64_t read_reference(struct binary *binary, struct cursor *cursor, uint64_t base)
{
	struct go_layout *layout = &binary->go_table->layout;
	uint64_t address = layout->functions_address + (cursor->next - layout->functions.next);
	u64 number = cursor_number(cursor, reference_size(binary->go_table));

	if (cursor->overrun)
		return 0;
	if (layout->format < GO_1_18)
		return number ?: go_pointer_at(layout, binary, address);
	return number == UINT32_MAX ? 0 : base + number;
}

static struct cursor index_entry(const struct go_table *table, size_t number)
{
	return from_offset(table->layout.functions,
			   table->layout.index_offset + 2 * number * reference_size(table));
}

static uint64_t start_of(struct binary *binary, size_t number)
{
	struct cursor entry = index_entry(binary->go_table, number);

	return read_reference(binary, &entry, binary->go_table->text);
}

static struct cursor values_at(const struct go_table *table, u32 offset)
{
	return offset ? from_offset(table->layout.values, offset) : cursor_over("", 0);
}

static void read_data(struct go_function *function, struct cursor *rest, size_t count)
{
	const struct go_table *table = function->binary->go_table;
	uint64_t address =
		table->layout.functions_address + (rest->next - table->layout.functions.next);

	if (count)
		cursor_take(rest, address % reference_size(table), 1);
	for (size_t i = 0; i < MIN(count, FUNCDATA_INLINE_TREE(table) + 1); i++) {
		/* Some are at offset 0, before the base is known. */
		uint64_t data = read_reference(function->binary, rest, table->data_base ?: 1);

		if (i == FUNCDATA_ARGUMENT_MAP)
			function->has_argument_map = data;
		else if (i == FUNCDATA_INLINE_TREE(table))
			function->inline_tree = data;
	}
}

/* Leaves the end at the next function's start, and reads no table of values. */
static bool read_record(struct binary *binary, size_t number, struct go_function *function)
{
	struct go_table *table = binary->go_table;
	struct cursor entry = index_entry(table, number);
	uint64_t start = read_reference(binary, &entry, table->text);
	struct cursor rest =
		from_offset(table->layout.functions, cursor_number(&entry, reference_size(table)));
	bool starts_there = read_reference(binary, &rest, table->text) == start;
	struct function_record record = { 0 };
	struct function_record_end last = { 0 };

	read_struct(&rest, &record, sizeof(record));

	u32 unit = table->layout.format >= GO_1_16 ? cursor_u32(&rest) : 0;
	s32 first_line = table->layout.format >= GO_1_20 ? (s32)cursor_u32(&rest) : 0;

	read_struct(&rest, &last, sizeof(last));

	struct cursor tables = cursor_part(&rest, (u64)record.value_table_count * sizeof(u32));
	u32 preemption = cursor_u32(&tables);

	cursor_u32(&tables); /* the stack maps */
	table->has_flags |= last.flags;
	*function = (struct go_function){
		.binary = binary,
		.name = string_at(table->layout.names, record.name),
		.start = start,
		.end = start_of(binary, number + 1),
		.argument_size = MAX(record.argument_size, -1),
		.first_line = first_line,
		.unit = unit,
		.is_foreign = !record.frame_sizes,
		.is_wrapper = last.id,
		.may_switch_stacks = last.flags & FLAG_WRITES_STACK_POINTER,
		.frame_sizes = values_at(table, record.frame_sizes),
		.files = values_at(table, record.files),
		.lines = values_at(table, record.lines),
		.inlined_calls = values_at(table, cursor_u32(&tables)),
		.preemption = values_at(table, preemption),
	};
	read_data(function, &rest, last.data_count);
	return starts_there && !rest.overrun && function->name && start <= function->end &&
	       !function->frame_sizes.overrun && !function->files.overrun &&
	       !function->lines.overrun && !function->inlined_calls.overrun;
}

struct go_values go_values_of(const struct go_function *function, struct cursor encoded)
{
	return (struct go_values){
		function->start, function->start, -1,
		encoded,	 function->end,	  function->binary->go_table->layout.step
	};
}

/* Each run is a change of the value, with its sign in the lowest bit, and a length. */
bool go_values_next(struct go_values *values)
{
	u32 change = cursor_leb128(&values->rest);

	if (!change && values->end != values->start)
		return false;

	u64 length = (u64)(u32)cursor_leb128(&values->rest) * values->step;

	if (!length || length > values->limit - values->end)
		return false;
	values->value = (s32)((u32)values->value + (change >> 1 ^ -(change & 1)));
	values->start = values->end;
	values->end += length;
	return true;
}

static int32_t value_at(const struct go_function *function, struct cursor encoded, uint64_t address)
{
	for (struct go_values run = go_values_of(function, encoded); go_values_next(&run);) {
		if (address < run.end)
			return run.value;
	}
	return -1;
}

int32_t go_frame_size_at(const struct go_function *function, uint64_t address)
{
	return value_at(function, function->frame_sizes, address);
}

const char *go_file_name(const struct go_function *function, int32_t number)
{
	const struct go_layout *layout = &function->binary->go_table->layout;
	struct cursor entry =
		from_offset(layout->units, ((u64)function->unit + (u32)number) * sizeof(u32));
	u32 offset = cursor_u32(&entry);

	return entry.overrun ? NULL : string_at(layout->files, offset);
}

bool go_inlined_call(const struct go_function *function, int32_t number,
		     struct go_inlined_call *call)
{
	const struct go_layout *layout = &function->binary->go_table->layout;
	struct {
		u8 id, unused[3];
		u32 name, call;
		s32 first_line;
	} entry;
	struct {
		u8 parent[2], id, unused;
		u32 file, line, name, call;
	} old;
	bool is_old = layout->format < GO_1_20;
	size_t size = is_old ? sizeof(old) : sizeof(entry);

	if (!binary_read(function->binary, function->inline_tree + (u32)number * size,
			 is_old ? (void *)&old : &entry, size))
		return false;
	if (is_old)
		entry = (typeof(entry)){ old.id, .name = old.name, .call = old.call };
	*call = (struct go_inlined_call){ string_at(layout->names, entry.name),
					  function->start + entry.call, entry.first_line,
					  entry.id };
	return call->name && (!entry.name || layout->format == GO_1_13 || !call->name[-1]) &&
	       entry.call < function->end - function->start;
}

/* A call is in code that was inlined before it, or not at all. */
static bool has_sound_tree(const struct go_function *function)
{
	struct go_values run = go_values_of(function, function->inlined_calls);
	struct go_inlined_call call;

	for (size_t left = TREES_TO_CHECK; left-- && go_values_next(&run);) {
		if (run.value >= 0 &&
		    (!go_inlined_call(function, run.value, &call) || call.name[0] == '\0' ||
		     value_at(function, function->inlined_calls, call.call) >= run.value))
			return false;
	}
	return true;
}

static bool has_sound_trees(struct binary *binary)
{
	struct go_function function;
	size_t left = TREES_TO_CHECK;

	for (size_t i = 0; left && i < binary->go_table->layout.count; i++) {
		if (!read_record(binary, i, &function) || !function.inline_tree)
			continue;
		if (!has_sound_tree(&function))
			return false;
		left--;
	}
	return true;
}

static uint64_t module_word(struct binary *binary, size_t index)
{
	struct go_layout *layout = &binary->go_table->layout;

	return go_pointer_at(layout, binary, layout->module + index * layout->word_size);
}

/* Go adds members to its moduledata without changing the table's magic number. */
static bool find_data_base(struct binary *binary)
{
	for (size_t i = MODULE_FIRST_DATA_BASE; i <= MODULE_LAST_DATA_BASE; i++) {
		binary->go_table->data_base = module_word(binary, i);
		if (has_sound_trees(binary))
			return true;
	}
	return false;
}

static const char *read_table(struct binary *binary)
{
	struct go_table *table = binary->go_table;
	const char *problem = go_layout_find(&table->layout, binary);
	struct go_function function;
	size_t code_size = 0;

	if (problem)
		return problem;
	table->text = module_word(binary, MODULE_TEXT);
	for (size_t i = 0; i < table->layout.count; i++) {
		if (!read_record(binary, i, &function))
			return GO_TABLE_DAMAGED;
		if (function.is_wrapper && !strcmp(function.name, "runtime.systemstack"))
			table->has_old_assembler = !function.has_argument_map;
	}

	uint64_t first = start_of(binary, 0);

	/* Then no function's tables can be longer than the file. */
	if (!binary_has_code_at(binary, first) || !binary_bytes(binary, first, &code_size) ||
	    start_of(binary, table->layout.count - 1) - first > code_size ||
	    start_of(binary, table->layout.count) - first > 2 * code_size)
		return GO_TABLE_DAMAGED;
	return find_data_base(binary) ? NULL : GO_TABLE " is damaged, or from a newer Go";
}

bool binary_is_go(struct binary *binary)
{
	if (!binary->sought_go_table && go_left_its_mark(binary)) {
		binary->go_table = arena_allocate(&binary->arena, 1, sizeof(struct go_table));
		binary->go_table->problem = read_table(binary);
	}
	binary->sought_go_table = true;
	return binary->go_table;
}

const char *go_table_problem(struct binary *binary)
{
	return binary_is_go(binary) ? binary->go_table->problem : NULL;
}

size_t go_function_count(struct binary *binary)
{
	return binary_is_go(binary) && !binary->go_table->problem ? binary->go_table->layout.count
								  : 0;
}

/* x86-64 has had it since Go 1.17, and arm64 since 1.18. */
static bool has_register_abi(const struct binary *binary)
{
	const struct go_table *table = binary->go_table;

	return table->layout.word_size == sizeof(u64) &&
	       (table->layout.format >= GO_1_18 ||
		(table->has_flags && binary_arch(binary)->elf_machine == EM_X86_64));
}

/* The runtime knows some of its own functions by an id. Any other with an id is a wrapper. */
static bool is_plain_runtime_name(const char *name)
{
	const char *own = after_prefix(name, "runtime.");

	return own && !strpbrk(own, ".[");
}

bool go_function_numbered(struct binary *binary, size_t number, struct go_function *function)
{
	if (!read_record(binary, number, function))
		return false;
	if (function->is_foreign)
		return true;

	const char *file =
		go_file_name(function, value_at(function, function->files, function->start)) ?: "";
	struct go_values run = go_values_of(function, function->frame_sizes);

	/* Padding follows, for which there is no frame size. */
	while (go_values_next(&run))
		;
	function->end = run.end;
	function->is_assembly = !strcmp(strrchr(file, '.') ?: "", ".s");
	function->is_generated = !strcmp(basename(file), "<autogenerated>");
	function->is_wrapper &= function->is_generated || !is_plain_runtime_name(function->name);
	function->may_switch_stacks |= function->is_assembly && !binary->go_table->has_flags;
	function->is_from_old_assembler = binary->go_table->has_old_assembler;
	function->has_register_abi = has_register_abi(binary);
	return true;
}

bool go_function_at(struct binary *binary, uint64_t address, struct go_function *function)
{
	size_t low = 0, high = go_function_count(binary);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (start_of(binary, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && go_function_numbered(binary, low - 1, function) && !function->is_foreign &&
	       address < function->end;
}
