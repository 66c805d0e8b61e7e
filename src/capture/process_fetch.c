#include "capture/process_fetch.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "abi/descriptor.h"

#define RECORD_LIMIT (1U << 20)
#define TURN_LIMIT (1U << 20)
#define FETCH_OFFSET_LIMIT RECORD_LIMIT
#define FETCH_PIECE_LIMIT RECORD_LIMIT

/* The interpreter's primitives take no context, as the kernel's need none. */
static __thread pid_t target;

static ssize_t read_some(void *to, size_t size, u64 address)
{
	struct iovec local = { to, size }, remote = { (void *)address, size };

	return process_vm_readv(target, &local, 1, &remote, 1, 0);
}

static int fetch_read(void *to, size_t size, u64 address)
{
	return read_some(to, size, address) == (ssize_t)size ? 0 : -1;
}

bool process_read(pid_t tid, void *to, size_t size, u64 address)
{
	target = tid;
	return !fetch_read(to, size, address);
}

static long fetch_read_string(void *to, size_t size, u64 address)
{
	ssize_t got = read_some(to, size, address);
	const char *nul = got > 0 ? memchr(to, 0, got) : NULL;

	if (nul)
		return nul + 1 - (char *)to;
	return got == (ssize_t)size ? got : -1;
}

static bool fetch_descriptor(struct fetch_state *state, u8 *buffer, const struct fetch_step *step);

#include "abi/fetch_run.h"

static bool fetch_descriptor(struct fetch_state *state, u8 *buffer, const struct fetch_step *step)
{
	static const char deleted[] = " (deleted)";
	struct piece *piece = (struct piece *)(buffer + state->used);
	struct descriptor_info *info = (struct descriptor_info *)(piece + 1);
	int fd = (int)FETCH_R(state, step->a);
	char link[64], *name = (char *)(info + 1);
	struct stat status;

	FETCH_R(state, step->to) = 0;
	snprintf(link, sizeof(link), fd == DESCRIPTOR_CWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d",
		 target, fd);
	if (state->used + 2 * PATH_MAX > state->limit || stat(link, &status))
		return true;

	ssize_t size = readlink(link, name, PATH_MAX);

	if (size < 0)
		return true;
	*info = (struct descriptor_info){
		.inode = status.st_ino,
		.device = major(status.st_rdev) << 20 | minor(status.st_rdev),
		.mode = status.st_mode,
		.flags = DESCRIPTOR_NAMED | DESCRIPTOR_LINK,
	};
	if (!status.st_nlink && size > (ssize_t)strlen(deleted) &&
	    !memcmp(name + size - strlen(deleted), deleted, strlen(deleted))) {
		size -= (ssize_t)strlen(deleted);
		info->flags |= DESCRIPTOR_DELETED;
	}
	*piece = (struct piece){ fd, sizeof(*info) + size, .kind = PIECE_DESCRIPTOR };
	fetch_close_piece(state, buffer, piece->size);
	return true;
}

void process_fetch_entry(const struct fetch_program *program, const struct entry_record *entry,
			 struct buffer *record)
{
	struct fetch_state state = { .r[FETCH_STACK_POINTER] = entry->stack_pointer };

	record->size = 0;

	u8 *bytes = (u8 *)buffer_reserve(record, RECORD_LIMIT + sizeof(u64));

	target = (pid_t)entry->task.head.tid;
	memcpy(bytes, entry, sizeof(*entry));
	memcpy(state.r, entry->args, sizeof(entry->args));
	fetch_begin(&state, program->calls[entry->abi][entry->slot].entry, sizeof(*entry),
		    RECORD_LIMIT);
	for (u32 turns = 0; state.step && turns < TURN_LIMIT; turns++)
		fetch_turn(&state, bytes, &program->steps[state.step]);
	record->size = ((struct record *)bytes)->size = state.used;
}
