#include "capture/marks/mark_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/proc_ids.h"
#include "base/scoped.h"

#define PAGE ((size_t)getpagesize())
#define SHARED_ANONYMOUS_NAME "/dev/zero (deleted)"
#define MEMORY_FILE_NAME "/memfd:" SPOOR_FILE_NAME " (deleted)"

/*
 * This fills the private page before each buffer. Every `owner` is a robust futex, so the kernel
 * tells the programs if spoor is killed; and the list of them must be out of their reach.
 */
struct private_page {
	struct robust_list link;
	struct mark_memory memory;
	u32 owner; /* once claimed */
};

_Static_assert(offsetof(struct spoor_buffer, owner) == 0, "the futex is a page after its link");
_Static_assert(SPOOR_BUFFER_SIZE == SPOOR_CHUNK_COUNT * SPOOR_CHUNK_SIZE, "");

static struct robust_list_head pages = { { &pages.list } };
static struct sigaction earlier_action;
static dev_t anonymous_device;

static struct private_page *page_of(struct mark_memory *memory)
{
	return container_of(memory, struct private_page, memory);
}

static size_t size_of(const struct mark_memory *memory)
{
	return (size_t)memory->chunk_count * SPOOR_CHUNK_SIZE;
}

/* A privileged program can truncate its buffer. It then reads as zeros. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	for (struct robust_list *link = pages.list.next; link != &pages.list; link = link->next) {
		struct mark_memory *memory = &container_of(link, struct private_page, link)->memory;

		if ((size_t)((char *)info->si_addr - (char *)memory->shared) < size_of(memory) &&
		    mmap(memory->shared, size_of(memory), PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
			 0) != MAP_FAILED) {
			memory->damaged = true;
			return;
		}
	}
	sigaction(SIGBUS, &earlier_action, NULL);
	raise(SIGBUS);
}

static bool prepare_thread(void)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	struct stat status;

	if (anonymous_device)
		return true;
	pages.futex_offset = (long)PAGE;

	SCOPED_FD int file = memfd_create("spoor", MFD_CLOEXEC);
	bool ok = file >= 0 && !fstat(file, &status) &&
		  !syscall(SYS_set_robust_list, &pages, sizeof(pages)) &&
		  !sigaction(SIGBUS, &action, &earlier_action);

	anonymous_device = ok ? status.st_dev : 0;
	return ok;
}

/* Else a program could have root write to any file that it can map. */
static int open_if_anonymous(int handle, u64 size)
{
	char path[64], name[sizeof(MEMORY_FILE_NAME) + 1] = "";
	struct stat status;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	if (readlink(path, name, sizeof(name) - 1) > 0 &&
	    (!strcmp(name, SHARED_ANONYMOUS_NAME) || !strcmp(name, MEMORY_FILE_NAME)) &&
	    !fstat(handle, &status) && status.st_dev == anonymous_device &&
	    (u64)status.st_size == size)
		return open(path, O_RDWR | O_CLOEXEC);
	errno = EINVAL;
	return -1;
}

static int find_mapping(pid_t tid, u64 address, u64 size, int descriptor)
{
	if (descriptor < 0)
		return open_path(O_PATH, "/proc/%d/map_files/%llx-%llx", proc_id(tid), address,
				 address + size);
	return open_path(O_PATH, "/proc/%d/fd/%d", proc_id(tid), descriptor);
}

bool mark_memory_needs_descriptor(void)
{
	void *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	SCOPED_FD int handle = find_mapping(getpid(), (u64)page, PAGE, -1);

	munmap(page, PAGE);
	return handle < 0;
}

static int open_mapping(const struct mark_request *request, u64 size)
{
	SCOPED_FD int handle = find_mapping((pid_t)request->task.head.tid, request->address, size,
					    (int)request->descriptor);

	return handle < 0 ? -1 : open_if_anonymous(handle, size);
}

static struct mark_memory *map_file(int file, size_t size, bool is_v1)
{
	struct private_page *page = mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (page == MAP_FAILED)
		return NULL;

	void *shared = mmap((char *)page + PAGE, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_FIXED, file, 0);

	if (shared == MAP_FAILED) {
		munmap(page, PAGE + size);
		return NULL;
	}
	madvise(shared, size, MADV_DONTDUMP);
	*page = (struct private_page){ { pages.list.next },
				       { { shared }, size / SPOOR_CHUNK_SIZE, is_v1 } };
	__atomic_store_n(&pages.list.next, &page->link, __ATOMIC_SEQ_CST);
	return &page->memory;
}

struct mark_memory *mark_memory_map(const struct mark_request *request)
{
	bool is_v1 = request->version == 1;
	u64 size = is_v1 ? request->number : SPOOR_BUFFER_SIZE, chunks = size / SPOOR_CHUNK_SIZE;

	errno = EINVAL;
	if (size % SPOOR_CHUNK_SIZE || chunks <= V1_FIRST_CHUNK || chunks > V1_CHUNK_LIMIT)
		return NULL;

	SCOPED_FD int file = prepare_thread() ? open_mapping(request, size) : -1;

	return file < 0 ? NULL : map_file(file, size, is_v1);
}

/* Returns 0, or else the owner that the buffer has already. */
static u32 set_first_owner(struct mark_memory *memory, u32 new_owner)
{
	u32 owner = 0;

	while (!__atomic_compare_exchange_n(memory->owner, &owner, new_owner, false,
					    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
		if (owner != V1_OWNER_AWAITED)
			return owner;
	}
	syscall(SYS_futex, memory->owner, FUTEX_WAKE, INT_MAX);
	return 0;
}

u32 mark_memory_claim(struct mark_memory *memory)
{
	u32 tid = gettid();

	/* A page is charged to the memory cgroup of whoever touches it first. */
	if (!memory->is_v1)
		madvise(memory->bytes, size_of(memory), MADV_POPULATE_WRITE);

	u32 owner = set_first_owner(memory, tid);

	if (!owner)
		page_of(memory)->owner = tid;
	return owner;
}

void mark_memory_refuse(struct mark_memory *memory)
{
	set_first_owner(memory, SPOOR_OWNER_REFUSED);
}

void mark_memory_bound(struct mark_memory *memory, u64 limit)
{
	u32 owner = READ_SHARED(*memory->owner);

	if (owner && owner != V1_OWNER_AWAITED)
		return;
	/* Under mlockall() the program has faulted them all in, and could not free them itself. */
	if (!owner)
		madvise(memory->bytes + V1_HEADER_SIZE, size_of(memory) - V1_HEADER_SIZE,
			MADV_REMOVE);
	for (u64 i = V1_FIRST_CHUNK + limit / SPOOR_CHUNK_SIZE; i < memory->chunk_count; i++)
		__atomic_fetch_or(&memory->v1->chunks_taken[i / 32], 1U << i % 32,
				  __ATOMIC_RELAXED);
}

void mark_memory_leave(struct mark_memory *memory)
{
	if (page_of(memory)->owner)
		__atomic_store_n(memory->owner, SPOOR_OWNER_LEFT, __ATOMIC_SEQ_CST);
}

void mark_memory_free(struct mark_memory *memory)
{
	struct private_page *page = page_of(memory);
	struct robust_list *before = &pages.list;

	mark_memory_leave(memory);
	/* The first page stays, as the program may not have seen its owner yet. */
	if (page->owner)
		madvise(memory->bytes + PAGE, size_of(memory) - PAGE, MADV_REMOVE);
	while (before->next != &page->link)
		before = before->next;
	__atomic_store_n(&before->next, page->link.next, __ATOMIC_SEQ_CST);
	munmap(page, PAGE + size_of(memory));
}
