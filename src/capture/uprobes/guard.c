#include "capture/uprobes/guard.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptor_passing.h"
#include "base/memory.h"
#include "capture/bpf/kernel.h"
#include "capture/bpf/layout.h"
#include "capture/bpf/perf_links.h"
#include "capture/bpf/responder.h"
#include "capture/images/notices.h"
#include "capture/uprobes/writable_code.h"

#define NOTICE_RING_SIZE (256U << 10)
#define TRAP_PROGRAM "before_trap_lookup"
#define GUARD_NOTICES (1U << NOTICE_DATA | 1U << NOTICE_COPY)

/* A copy may be under way as the breakpoints go. */
#define LINGER_US 250000

struct duty {
	const struct site_table *sites;
	const struct file_identifier *identifier;
	struct image_control *control;
	struct notices notices;
	struct copy_search *search;
	struct writable_code writable;
	pthread_mutex_t lock;
	int trap_program;
	int socket;
	int spoor; /* a pidfd */
	int hook[HOOK_DESCRIPTOR_LIMIT];
	size_t hook_count;
};

struct answerer {
	struct duty *duty;
	cpu_set_t cpus;
};

static void report(const struct duty *duty, enum guard_event event, pid_t pid, u32 file)
{
	struct guard_report message = { event, pid, file, errno };

	send(duty->socket, &message, sizeof(message), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* The text's place is still empty, so what is to go there lies in some other memory. */
static enum restoration restore_staged_text(struct duty *duty, const struct process_images *process,
					    const struct image *place)
{
	enum restoration worst = RESTORED_NOTHING;

	for (const struct image *other = process->items; other < process->items + process->count;
	     other++) {
		if (other->is_moved || *other->path || !other->is_readable ||
		    other->end - other->start < place->end - place->start)
			continue;

		enum restoration result = restore_copies(duty->search, other);

		worst = MAX(worst, result);
	}
	return worst;
}

static enum restoration look_at_moved_text(struct duty *duty, const struct image_notice *notice,
					   const struct image *changed)
{
	struct process_images process = process_images_of(changed->tid);
	const struct image *end = process.items + process.count, *place = process.items;
	enum restoration result = RESTORED_NOTHING;
	u32 file = 0;

	while (place < end && place->end <= changed->start)
		place++;
	for (const struct image *image = process.items; place < end && image < end; image++) {
		if (place->is_moved && image->is_moved && image->id.inode == place->id.inode)
			file = file ?: file_with_site_in(duty->sites, notice->subject, image);
	}
	if (file)
		report(duty, GUARD_TEXT_MOVED, changed->pid, file);
	if (file && changed->is_writable && !(notice->detail & TRAIT_PROTECTED))
		result = restore_staged_text(duty, &process, changed);
	process_images_free(&process);
	return result;
}

static enum restoration restore(struct duty *duty, const struct image_notice *notice,
				const struct image *image)
{
	if (notice->kind == NOTICE_DATA)
		return notice->detail & TRAIT_OVERWRITTEN
			       ? restore_overwritten(duty->sites, image->id.node, image,
						     duty->identifier)
			       : restore_data(duty->sites, image->id.node, image);

	if (image->is_writable || !image->is_private) {
		duty->control->has_writable_code = true;
		writable_code_watch(&duty->writable, image->pid);
	}

	enum restoration own = restore_copies(duty->search, image);
	enum restoration staged = own != RESTORE_FAILED && notice->detail & TRAIT_BESIDE_PROBED
					  ? look_at_moved_text(duty, notice, image)
					  : RESTORED_NOTHING;

	return MAX(own, staged);
}

static void answer(void *context, const struct image_notice *notice)
{
	struct duty *duty = context;
	struct buffer path = { 0 };
	struct image image = image_of_record(&notice->mapping, &path);

	image.is_executable = notice->detail & TRAIT_EXECUTABLE;
	image.is_writable = notice->detail & TRAIT_WRITABLE;
	image.is_private = !(notice->detail & TRAIT_SHARED);

	enum restoration result = restore(duty, notice, &image);

	if (result == RESTORE_FAILED)
		report(duty, GUARD_FAILED, image.pid, 0);
	else if (result == RESTORED_SOME && was_left_unheld(duty->notices.state, notice))
		report(duty, GUARD_WAS_LATE, image.pid, 0);
	buffer_free(&path);
}

static void *answer_notices(void *context)
{
	struct answerer *answerer = context;
	struct duty *duty = answerer->duty;
	struct pollfd ring = { duty->notices.map, POLLIN };

	sched_setaffinity(0, sizeof(answerer->cpus), &answerer->cpus);
	raise_thread_priority(PRIORITY_TOP);
	while (poll(&ring, 1, -1) >= 0 || errno == EINTR) {
		pthread_mutex_lock(&duty->lock);
		if (poll(&ring, 1, 0) > 0) {
			notices_take_over(&duty->notices);
			notices_answer(&duty->notices);
		}
		pthread_mutex_unlock(&duty->lock);
	}
	return NULL;
}

/* A held thread may be one that cannot be preempted, so each of two has every other CPU. */
static void start_answerers(struct duty *duty, struct answerer answerers[2])
{
	cpu_set_t allowed;
	int count = 0;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		duty->notices.state->only_cpu = count ? -1 : cpu;
		CPU_SET(cpu, &answerers[count % 2].cpus);
		count++;
	}
	for (int i = 0; i < 2 && CPU_COUNT(&answerers[i].cpus); i++) {
		pthread_t thread;

		answerers[i].duty = duty;
		if (pthread_create(&thread, NULL, answer_notices, &answerers[i]))
			_exit(1);
		make_real_time(thread, PRIORITY_TOP);
	}
}

/* It keeps the hook attached, and nothing else of spoor's open. */
static void keep_own_descriptors(const struct duty *duty)
{
	const int own[] = { duty->socket,
			    duty->spoor,
			    duty->notices.map,
			    duty->notices.registrar,
			    duty->identifier->program,
			    duty->trap_program };
	int kept[ARRAY_SIZE(own) + HOOK_DESCRIPTOR_LIMIT];

	memcpy(kept, own, sizeof(own));
	memcpy(kept + ARRAY_SIZE(own), duty->hook, sizeof(duty->hook));
	close_other_descriptors(kept, ARRAY_SIZE(own) + duty->hook_count);
}

/* Each message is a process to watch, or 0 for the end. */
static void serve_spoor(struct duty *duty)
{
	pid_t pid = -1;

	while (recv(duty->socket, &pid, sizeof(pid), 0) > 0 && pid) {
		pthread_mutex_lock(&duty->lock);
		writable_code_watch(&duty->writable, pid);
		pthread_mutex_unlock(&duty->lock);
	}
	/* A spoor that is killed closes the socket before its probes. */
	if (pid)
		poll(&(struct pollfd){ duty->spoor, POLLIN }, 1, -1);
}

/* Notices are still answered meanwhile, as a copy may be run at any time. */
static void restore_writable_code_of_all(struct duty *duty)
{
	size_t count;

	pthread_mutex_lock(&duty->lock);

	pid_t *pids = writable_code_processes(&duty->writable, &count);

	pthread_mutex_unlock(&duty->lock);
	if (!count)
		return;

	struct copy_search *search = copy_search_new(duty->sites);

	for (size_t i = 0; i < count; i++)
		restore_writable_code(search, pids[i]);
	copy_search_free(search);
	free(pids);
}

static void __attribute__((noreturn)) run_guard(struct duty *duty)
{
	struct answerer answerers[2] = { 0 };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "trace-guard");
	(void)!chdir("/");
	keep_own_descriptors(duty);
	duty->search = copy_search_new(duty->sites);
	notices_take_over(&duty->notices);
	start_answerers(duty, answerers);
	bpf_raw_tracepoint_open("mmap_lock_start_locking", duty->trap_program);
	send(duty->socket, "", 1, MSG_NOSIGNAL);
	serve_spoor(duty);
	restore_writable_code_of_all(duty);
	usleep(LINGER_US);
	restore_writable_code_of_all(duty);
	_exit(0);
}

void guard_configure(struct bpf_object *object, const struct kernel_types *types,
		     struct settings *settings)
{
	find_preempt_count(types->kernel, settings);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "guard_notices"),
				 NOTICE_RING_SIZE);
	request_program(object, TRAP_PROGRAM);
}

bool guard_start(struct guard *guard, const struct kernel *kernel, const struct images *images,
		 const struct site_table *sites)
{
	struct image_control *control = images_control(images);
	struct duty duty = { sites,
			     images_identifier(images),
			     control,
			     { .answer = answer, &duty },
			     .trap_program = program_descriptor(kernel->object, TRAP_PROGRAM),
			     .lock = PTHREAD_MUTEX_INITIALIZER,
			     .spoor = (int)syscall(SYS_pidfd_open, getpid(), 0) };
	int ends[2];

	if (duty.spoor < 0)
		return false;
	if (notices_open(&duty.notices, kernel, control, CHANNEL_GUARD) &&
	    !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		duty.socket = ends[1];
		duty.hook_count = hooks_lend(kernel->hooks, HOLD_HOOK, duty.hook);
		guard->pid = fork();
		if (!guard->pid)
			run_guard(&duty);
		guard->socket = ends[0];
		close(ends[1]);
	}
	notices_close(&duty.notices);
	close(duty.spoor);
	control->wanted |= GUARD_NOTICES;
	control->held |= GUARD_NOTICES;
	return guard->pid > 0;
}

bool guard_await(struct guard *guard)
{
	char byte;

	errno = EAGAIN;
	return recv(guard->socket, &byte, 1, 0) > 0;
}

bool guard_next_report(struct guard *guard, struct guard_report *report)
{
	return guard->pid > 0 &&
	       recv(guard->socket, report, sizeof(*report), MSG_DONTWAIT) == sizeof(*report);
}

void guard_watch(struct guard *guard, pid_t pid)
{
	send(guard->socket, &pid, sizeof(pid), MSG_DONTWAIT | MSG_NOSIGNAL);
}

void guard_dismiss(struct guard *guard)
{
	if (guard->pid <= 0)
		return;
	guard_watch(guard, 0);
	close(guard->socket);
	guard->pid = 0;
}
