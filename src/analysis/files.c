/*
 * When the table is full, its quieter half is added up as "others". A filter of their hashes tells
 * which later rows may therefore lack a part of their totals.
 */
#include "analysis/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"

#define TABLE_BUDGET ((size_t)16 << 20)
#define FILTER_BITS ((size_t)1 << 25)
#define RECENT_COUNT 64

/* Saves decoding a descriptor again, as long as it is described by the same bytes. */
struct recent {
	struct buffer description;
	struct file_row *row;
};

struct files {
	struct name_table table;
	u8 *dropped;
	struct recent recent[RECENT_COUNT];
	struct buffer description;
	struct buffer name;

	struct writer finder;
	struct writer_ops finder_ops;
	unsigned int depth;
	bool in_length;
	u64 message_bytes;
	struct file_row *found[2];
	size_t found_count;
};

enum file_use file_use_of(const char *call_name, bool is_operation)
{
	static const char *const names[] = {
		[USE_NONE] =
			" epoll_wait epoll_pwait epoll_pwait2 epoll_ctl io_uring_enter dup dup2"
			" dup3 ",
		[USE_READ] = " read pread64 readv preadv preadv2 recv recvfrom recvmsg read_fixed"
			     " read_multishot readv_fixed recv_zc ",
		[USE_WRITE] = " write pwrite64 writev pwritev pwritev2 send sendto sendmsg vmsplice"
			      " write_fixed writev_fixed send_zc sendmsg_zc ",
		[USE_COPY] = " splice tee copy_file_range ",
		[USE_COPY_BACK] = " sendfile sendfile64 ",
		[USE_RECEIVE_MANY] = " recvmmsg recvmmsg_time64 ",
		[USE_SEND_MANY] = " sendmmsg ",
	};
	char word[64];

	snprintf(word, sizeof(word), " %s ", call_name);
	for (enum file_use use = USE_NONE; use < ARRAY_SIZE(names); use++) {
		/* Of an operation that copies, only the target is described. */
		if (strcasestr(names[use], word))
			return is_operation && use == USE_COPY ? USE_WRITE : use;
	}
	return USE_OTHER;
}

static uint64_t time_of(const void *row)
{
	return ((const struct file_row *)row)->time;
}

static uint64_t bytes_of(const void *row)
{
	return ((const struct file_row *)row)->read + ((const struct file_row *)row)->written;
}

/* Marks the busiest as chosen, and returns all by their time. */
static void **choose(const struct files *files, size_t limit)
{
	void **by_time = name_table_ranked(&files->table, time_of);
	void **by_bytes = name_table_ranked(&files->table, bytes_of);
	size_t count = files->table.count;

	for (size_t i = 0; i < count; i++)
		((struct file_row *)by_time[i])->chosen = false;
	for (size_t i = 0; i < 2 * count && limit; i++) {
		struct file_row *row = (i % 2 ? by_bytes : by_time)[i / 2];

		if (!row->chosen && (i % 2 == 0 || bytes_of(row))) {
			row->chosen = true;
			limit--;
		}
	}
	free(by_bytes);
	return by_time;
}

void files_add_busiest(const struct files *files, struct cells *owner, struct table *table)
{
	struct file_row **rows = (struct file_row **)choose(files, table->limit);

	for (size_t i = 0; i < files->table.count; i++) {
		if (rows[i]->chosen)
			table_add_row(owner, table, rows[i]);
	}
	table->total = files->table.count;
	free(rows);
}

static bool keeps(void *any, void *context)
{
	struct files *files = context;
	struct file_row *row = any, *others = files->found[0];
	size_t bit = row->named.hash % FILTER_BITS;

	if (row->chosen || row == others)
		return true;
	others->calls += row->calls;
	others->time += row->time;
	others->read += row->read;
	others->written += row->written;
	files->dropped[bit / 8] |= 1 << bit % 8;
	free(row->label);
	return false;
}

static void make_room(struct files *files)
{
	files->found[0] = name_table_row(&files->table, NAME_OF_OTHERS, strlen(NAME_OF_OTHERS));
	files->dropped = files->dropped ?: allocate(FILTER_BITS / 8, 1);
	free(choose(files, files->table.count / 2));
	name_table_sift(&files->table, keeps, files);
	for (size_t i = 0; i < RECENT_COUNT; i++)
		files->recent[i].row = NULL;
}

/* A socket has one row for all its life, under the fullest of its descriptions. */
static void label_socket(struct files *files, struct file_row *row,
			 const struct descriptor *descriptor)
{
	struct buffer *label = &files->name;
	const char *name = descriptor->socket_name;

	label->size = 0;
	buffer_add_text(label, descriptor->details);
	if (descriptor->socket_name_size) {
		label->size--;
		buffer_add_char(label, ',');
		for (size_t i = 0; i < descriptor->socket_name_size; i++)
			buffer_add_char(label, name[i] ?: '@');
		buffer_add_char(label, ']');
	}
	if (!row->label || label->size > strlen(row->label)) {
		free(row->label);
		row->label = copy_string(buffer_text(label));
	}
}

static struct file_row *row_of(struct files *files, const struct descriptor *descriptor)
{
	files->name.size = 0;
	buffer_add_text(&files->name, descriptor->cut ? "..." : "");
	buffer_add_text(&files->name, descriptor->path);

	struct file_row *row = name_table_row(&files->table, files->name.bytes, files->name.size);
	size_t bit = row->named.hash % FILTER_BITS;

	if (!row->calls && files->dropped)
		row->partial = files->dropped[bit / 8] >> bit % 8 & 1;
	if (descriptor->details && starts_with(row->named.name, "socket:"))
		label_socket(files, row, descriptor);
	return row;
}

static struct files *files_of(struct writer *out)
{
	return container_of(out, struct files, finder);
}

static void find_descriptor(struct writer *out, const struct descriptor *descriptor)
{
	struct files *files = files_of(out);

	if (files->depth || files->found_count == ARRAY_SIZE(files->found) ||
	    descriptor->is_directory)
		return;
	files->found[files->found_count++] = descriptor->path ? row_of(files, descriptor) : NULL;
}

static void find_begin(struct writer *out, enum group group, const char *label)
{
	files_of(out)->depth++;
}

static void find_end(struct writer *out)
{
	files_of(out)->depth--;
}

static void find_field(struct writer *out, const char *name, enum field_style style)
{
	files_of(out)->in_length = !strcmp(name, "msg_len");
}

static void find_number(struct writer *out, u64 value, enum number_format format)
{
	files_of(out)->message_bytes += files_of(out)->in_length ? value : 0;
}

struct files *files_new(void)
{
	struct files *files = allocate(1, sizeof(*files));

	files->table = (struct name_table){ sizeof(struct file_row) };
	files->finder.ops = &files->finder_ops;
	files->finder_ops = writer_ignoring_ops;
	files->finder_ops.descriptor = find_descriptor;
	files->finder_ops.begin = find_begin;
	files->finder_ops.end = find_end;
	files->finder_ops.field = find_field;
	files->finder_ops.number = find_number;
	return files;
}

static void release_row(void *row)
{
	free(((struct file_row *)row)->label);
}

void files_free(struct files *files)
{
	for (size_t i = 0; i < RECENT_COUNT; i++)
		buffer_free(&files->recent[i].description);
	name_table_free(&files->table, release_row);
	buffer_free(&files->description);
	buffer_free(&files->name);
	free(files->dropped);
	free(files);
}

/* Gathers the pieces that describe the record's descriptors. Returns false if there are none. */
static bool describe(struct buffer *description, const struct record *record, size_t fixed_size)
{
	struct pieces pieces = pieces_of(record, fixed_size);

	description->size = 0;
	for (const struct piece *piece = NULL; (piece = pieces_next(&pieces, piece));) {
		if (piece->kind == PIECE_DESCRIPTOR || piece->kind == PIECE_DESCRIPTOR_DETAIL)
			buffer_add(description, piece, sizeof(*piece) + piece->size);
	}
	return description->size;
}

static void find_by_first_argument(struct files *files, const struct call *call)
{
	struct recent *recent = &files->recent[call->entry->args[0] % RECENT_COUNT];
	struct buffer now = files->description;

	if (recent->row && recent->description.size == now.size &&
	    !memcmp(recent->description.bytes, now.bytes, now.size)) {
		files->found[files->found_count++] = recent->row;
		return;
	}
	call_write(call, CALL_INPUTS, &files->finder);
	files->description = recent->description;
	*recent = (struct recent){ now, files->found[0] };
}

/* A call that is given no file counts for the one that it opens. */
static void find_files(struct files *files, const struct call *call, enum file_use use)
{
	files->found[0] = files->found[1] = NULL;
	files->found_count = files->depth = 0;
	if (describe(&files->description, &call->entry->task.head, sizeof(*call->entry))) {
		if (use == USE_READ || use == USE_WRITE)
			find_by_first_argument(files, call);
		else
			call_write(call, CALL_INPUTS, &files->finder);
	}
	if (call->entry->slot >= URING_FIRST_SLOT && call->entry->args[0] & URING_FIXED_FILE)
		find_descriptor(&files->finder,
				&(struct descriptor){ .path = "(registered with io_uring)" });
	if (!files->found_count && call->exit && !call_failed(call) &&
	    describe(&files->description, &call->exit->head, sizeof(*call->exit)))
		call_write(call, CALL_RESULT, &files->finder);
}

static u64 bytes_moved(struct files *files, const struct call *call, enum file_use use)
{
	if (use < USE_READ || !call->exit || call->exit->result <= 0)
		return 0;
	if (use < USE_RECEIVE_MANY)
		return call->exit->result;
	files->message_bytes = 0;
	call_write(call, CALL_EXIT_ARGUMENTS, &files->finder);
	return files->message_bytes;
}

static void count(struct file_row *row, const struct call *call, u64 duration, u64 bytes,
		  bool written)
{
	if (!row)
		return;
	if (bytes && !(written ? row->written : row->read))
		memcpy(written ? row->writer : row->reader, call->entry->task.comm, COMM_SIZE);
	row->calls++;
	row->time += duration;
	*(written ? &row->written : &row->read) += bytes;
}

void files_take(struct files *files, const struct call *call, enum file_use use, u64 duration)
{
	if (use == USE_NONE)
		return;
	if (files->table.used >= TABLE_BUDGET)
		make_room(files);
	find_files(files, call, use);

	u64 bytes = bytes_moved(files, call, use);

	count(files->found[0], call, duration, bytes,
	      use == USE_WRITE || use == USE_COPY_BACK || use == USE_SEND_MANY);
	count(files->found[1], call, duration, bytes, use == USE_COPY);
}
