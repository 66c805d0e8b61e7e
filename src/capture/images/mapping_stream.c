#include "capture/images/mapping_stream.h"

#include <bpf/libbpf.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/descriptor_passing.h"
#include "base/memory.h"
#include "base/process_origin.h"
#include "base/scoped.h"
#include "capture/bpf/kernel.h"
#include "capture/clock.h"

#define PROCESS_LIMIT 4096

enum {
	SPOOR_END,
	TRACER_END
};

/* The tracer opens each file while its thread is stopped, and sends the descriptor along. */
struct message {
	struct mapping_record mapping;
	char path[PATH_MAX];
};

void mapping_stream_configure(struct kernel *kernel)
{
	kernel_size_map(kernel, "mappings", MAPPING_RING_SIZE);
	kernel_size_map(kernel, "code_sizes", PROCESS_LIMIT);
}

static int take_notice(void *context, void *data, size_t size)
{
	struct mapping_stream *stream = context;
	const struct mapping_record *mapping = &((const struct image_notice *)data)->mapping;
	struct image image = image_of_record(mapping, &stream->path);

	code_files_add(stream->files, *mapping, &image, -1, stream->batch);
	return 0;
}

static void take_notices(struct mapping_stream *stream)
{
	ring_buffer__consume(stream->ring);
}

bool mapping_stream_open_ring(struct mapping_stream *stream, const struct kernel *kernel)
{
	stream->receive = take_notices;
	stream->ring = ring_buffer__new(kernel_map(kernel, "mappings"), take_notice, stream, NULL);
	return stream->ring;
}

static void take_messages(struct mapping_stream *stream)
{
	struct message message;

	for (int fd; receive_with_descriptor(stream->sockets[SPOOR_END], &message, sizeof(message),
					     &fd) > 0;) {
		struct mapping_record mapping = message.mapping;

		message.mapping.path_size = 0;

		struct image image = image_of_record(&message.mapping, &stream->path);

		image.path = message.path;
		code_files_add(stream->files, mapping, &image, fd, stream->batch);
	}
}

bool mapping_stream_open_sockets(struct mapping_stream *stream, struct tracer_descriptors *kept)
{
	stream->receive = take_messages;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, stream->sockets))
		return false;
	APPEND(kept->all, kept->count, stream->sockets[TRACER_END]);
	return true;
}

void mapping_stream_close(struct mapping_stream *stream)
{
	if (!stream->files)
		return;
	for (int end = SPOOR_END; end <= TRACER_END && stream->sockets[TRACER_END]; end++)
		close(stream->sockets[end]);
	ring_buffer__free(stream->ring);
	code_files_free(stream->files);
	buffer_free(&stream->path);
}

/* What all records of a process have in common. */
static struct mapping_record record_for(pid_t pid)
{
	struct process_origin origin = { 0 };
	bool is_known = process_origin_read(pid, &origin);

	return (struct mapping_record){ { .kind = RECORD_MAPPING, .pid = pid },
					.fd = -1,
					is_known ? origin.start - clock_realtime_offset() : 0,
					origin.owner };
}

/* Returns false unless it has code in the range. */
static bool describe_code(struct mapping_record *mapping, const struct image *image, u64 start,
			  u64 end)
{
	mapping->head.flags = image->is_vdso ? MAPPING_VDSO : 0;
	mapping->start = image->start;
	mapping->end = image->end;
	mapping->offset = image->offset;
	return image->is_executable && image->end > start && image->start < end;
}

void mapping_stream_scan(struct mapping_stream *stream, pid_t pid, u64 start, u64 end,
			 struct buffer *records)
{
	struct mapping_record mapping = record_for(pid);

	FOR_EACH_IMAGE_OF (image, pid) {
		if (describe_code(&mapping, image, start, end))
			code_files_add(stream->files, mapping, image, -1, records);
	}
}

void mapping_stream_add_process(struct mapping_stream *stream, pid_t pid, struct buffer *records)
{
	struct mapping_record first = {
		{ sizeof(first), RECORD_MAPPING, MAPPING_NEW_IMAGE, .pid = pid }, .fd = -1
	};

	buffer_add(records, &first, sizeof(first));
	mapping_stream_scan(stream, pid, 0, UINT64_MAX, records);
}

void mapping_stream_poll(struct mapping_stream *stream, u64 now, struct buffer *batch)
{
	stream->batch = batch;
	stream->receive(stream);
	code_files_sweep(stream->files, now);
}

/* If spoor is not taking messages, a record tells it to look for itself. */
static void send_mapping(const struct mapping_stream *stream, struct mapping_record mapping,
			 const struct image *image, const struct record *stop,
			 struct buffer *records)
{
	struct message message = { mapping };
	SCOPED_FD int fd =
		image ? image_open(image, &(struct file_identifier){ 0 }, &message.mapping.file)
		      : -1;
	struct record *head = &message.mapping.head;

	*head = (struct record){ sizeof(mapping),    RECORD_MAPPING, head->flags,
				 .time = stop->time, stop->pid,	     stop->tid };
	if (image)
		strncpy(message.path, image->path, sizeof(message.path) - 1);
	if (!send_with_descriptor(stream->sockets[TRACER_END], &message,
				  sizeof(mapping) + strlen(message.path) + 1, fd)) {
		head->flags = (head->flags & MAPPING_NEW_IMAGE) | MAPPING_MISSED;
		mapping = (struct mapping_record){ *head, .fd = -1 };
		buffer_add(records, &mapping, sizeof(mapping));
	}
}

static void send_code(const struct mapping_stream *stream, const struct record *stop, u64 start,
		      u64 end, struct buffer *records)
{
	struct mapping_record mapping = record_for((pid_t)stop->pid);

	FOR_EACH_IMAGE_OF (image, (pid_t)stop->tid) {
		if (describe_code(&mapping, image, start, end))
			send_mapping(stream, mapping, image, stop, records);
	}
}

static void watch_call(const struct mapping_stream *stream, const struct stop *stop,
		       struct buffer *records)
{
	const struct record *head = &stop->task->head;
	const u64 *args = stop->call->args;
	enum memory_call call = memory_call_of(stop->call->abi, stop->call->number);
	u64 start = call == MEMORY_MAP ? (u64)stop->result : args[0], end = start + args[1];

	if (call == MEMORY_UNMAP)
		send_mapping(stream,
			     (struct mapping_record){ { .flags = MAPPING_GONE },
						      start,
						      end + (-end & (getpagesize() - 1)) },
			     NULL, head, records);
	else if ((call == MEMORY_MAP || call == MEMORY_PROTECT) && args[2] & PROT_EXEC)
		send_code(stream, head, start, end, records);
}

void mapping_stream_watch(struct mapping_stream *stream, const struct stop *stop,
			  struct buffer *records)
{
	const struct record *head = &stop->task->head;

	if (head->kind == RECORD_EXEC) {
		send_mapping(stream, (struct mapping_record){ { .flags = MAPPING_NEW_IMAGE } },
			     NULL, head, records);
		send_code(stream, head, 0, UINT64_MAX, records);
	} else if (head->kind == RECORD_CALL_EXIT && !result_is_error(stop->result)) {
		watch_call(stream, stop, records);
	}
}

bool mapping_stream_wants_call(struct source *source, u32 abi, u32 number)
{
	enum memory_call call = memory_call_of(abi, number);

	return call == MEMORY_MAP || call == MEMORY_PROTECT || call == MEMORY_UNMAP;
}
