#include "capture/uprobes/guard.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/hooks.h"
#include "capture/bpf/kernel.h"
#include "capture/bpf/layout.h"
#include "capture/bpf/responder.h"
#include "capture/images/images_state.h"
#include "capture/images/notices.h"
#include "capture/uprobes/semaphores.h"
#include "capture/uprobes/writable_code.h"

#define NOTICE_RING_SIZE (256U << 10)
#define TRAP_PROGRAM "before_trap_lookup"
#define GUARD_NOTICES (1U << NOTICE_DATA | 1U << NOTICE_COPY)

/* A copy may be under way as the breakpoints go. */
#define LAST_CHECK_DELAY_US 250000

struct guard_state {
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
	struct guard_state *state;
	cpu_set_t cpus;
};

static void report(const struct guard_state *state, enum guard_event event, pid_t pid, u32 file)
{
	struct guard_report message = { event, pid, file, errno };

	send(state->socket, &message, sizeof(message), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* The text's place is still empty, so what is to go there lies in some other memory. */
static enum restoration restore_staged_text(struct guard_state *state,
					    const struct process_images *process,
					    const struct image *place)
{
	enum restoration worst = RESTORED_NOTHING;

	FOR_EACH_IMAGE (other, process) {
		if (other->is_moved || *other->path || !other->is_readable ||
		    other->end - other->start < place->end - place->start)
			continue;

		enum restoration result = restore_copies(state->search, other);

		worst = MAX(worst, result);
	}
	return worst;
}

static enum restoration look_at_moved_text(struct guard_state *state,
					   const struct image_notice *notice,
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
			file = file ?: file_with_site_in(state->sites, notice->subject, image);
	}
	if (file)
		report(state, GUARD_TEXT_MOVED, changed->pid, file);
	if (file && changed->is_writable && !(notice->detail & TRAIT_PROTECTED))
		result = restore_staged_text(state, &process, changed);
	process_images_free(&process);
	return result;
}

static enum restoration restore(struct guard_state *state, const struct image_notice *notice,
				const struct image *image)
{
	if (notice->kind == NOTICE_DATA)
		return notice->detail & TRAIT_OVERWRITTEN
			       ? restore_overwritten(state->sites, image->id.node, image,
						     state->identifier)
			       : restore_data(state->sites, image->id.node, image);

	if (image->is_writable || !image->is_private) {
		state->control->has_writable_code = true;
		writable_code_watch(&state->writable, image->pid);
	}

	enum restoration own = restore_copies(state->search, image);
	enum restoration staged = own != RESTORE_FAILED && notice->detail & TRAIT_BESIDE_PROBED
					  ? look_at_moved_text(state, notice, image)
					  : RESTORED_NOTHING;

	return MAX(own, staged);
}

static void answer(void *context, const struct image_notice *notice)
{
	struct guard_state *state = context;
	SCOPED_BUFFER struct buffer path = { 0 };
	struct image image = image_of_record(&notice->mapping, &path);

	image.is_executable = notice->detail & TRAIT_EXECUTABLE;
	image.is_writable = notice->detail & TRAIT_WRITABLE;
	image.is_private = !(notice->detail & TRAIT_SHARED);
	if (notice->kind == NOTICE_DATA && notice->detail & TRAIT_PROTECTED &&
	    !(notice->detail & TRAIT_OVERWRITTEN))
		recount_semaphores(state->sites, &image);

	enum restoration result = restore(state, notice, &image);

	if (result == RESTORE_FAILED)
		report(state, GUARD_FAILED, image.pid, 0);
	else if (result == RESTORED_SOME && was_left_unheld(state->notices.state, notice))
		report(state, GUARD_WAS_LATE, image.pid, 0);
}

static void *answer_notices(void *context)
{
	struct answerer *answerer = context;
	struct guard_state *state = answerer->state;
	struct pollfd ring = { state->notices.map, POLLIN };

	sched_setaffinity(0, sizeof(answerer->cpus), &answerer->cpus);
	raise_thread_priority(PRIORITY_TOP);
	while (poll(&ring, 1, -1) >= 0 || errno == EINTR) {
		pthread_mutex_lock(&state->lock);
		if (poll(&ring, 1, 0) > 0) {
			notices_take_over(&state->notices);
			consume_readable(state->notices.ring);
		}
		pthread_mutex_unlock(&state->lock);
	}
	return NULL;
}

/* A held thread may be one that cannot be preempted, so each of two has every other CPU. */
static void start_answerers(struct guard_state *state, struct answerer answerers[2])
{
	cpu_set_t allowed;
	int count = 0;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		state->notices.state->only_cpu = count ? -1 : cpu;
		CPU_SET(cpu, &answerers[count % 2].cpus);
		count++;
	}
	for (int i = 0; i < 2 && CPU_COUNT(&answerers[i].cpus); i++) {
		pthread_t thread;

		answerers[i].state = state;
		if (pthread_create(&thread, NULL, answer_notices, &answerers[i]))
			_exit(1);
		make_real_time(thread, PRIORITY_TOP);
	}
}

/* It keeps the hook attached, and nothing else of spoor's open. */
static void leave_spoor(const struct guard_state *state)
{
	const int own[] = { state->socket,
			    state->spoor,
			    state->notices.map,
			    state->notices.registrar,
			    state->identifier->program,
			    state->trap_program };
	int kept[ARRAY_SIZE(own) + HOOK_DESCRIPTOR_LIMIT];

	memcpy(kept, own, sizeof(own));
	memcpy(kept + ARRAY_SIZE(own), state->hook, sizeof(state->hook));
	become_daemon("trace-guard", kept, ARRAY_SIZE(own) + state->hook_count);
}

/* Each message is a process to watch, or 0 for the end. */
static void serve_spoor(struct guard_state *state)
{
	pid_t pid = -1;

	while (recv(state->socket, &pid, sizeof(pid), 0) > 0 && pid) {
		pthread_mutex_lock(&state->lock);
		writable_code_watch(&state->writable, pid);
		pthread_mutex_unlock(&state->lock);
	}
	/* A spoor that is killed closes the socket before its probes. */
	if (pid)
		poll(&(struct pollfd){ state->spoor, POLLIN }, 1, -1);
}

/* Notices are still answered meanwhile, as a copy may be run at any time. */
static void restore_writable_code_of_all(struct guard_state *state)
{
	pthread_mutex_lock(&state->lock);

	struct thread_list processes = writable_code_processes(&state->writable);

	pthread_mutex_unlock(&state->lock);
	if (!processes.count)
		return;

	struct copy_search *search = copy_search_new(state->sites);

	FOR_EACH_ID (pid, processes)
		restore_writable_code(search, pid);
	copy_search_free(search);
}

static void __attribute__((noreturn)) run_guard(struct guard_state *state)
{
	struct answerer answerers[2] = { 0 };

	leave_spoor(state);
	state->search = copy_search_new(state->sites);
	notices_take_over(&state->notices);
	start_answerers(state, answerers);

	int refusal = bpf_raw_tracepoint_open(TRAP_TRACEPOINT, state->trap_program) < 0 ? errno : 0;

	send(state->socket, &refusal, sizeof(refusal), MSG_NOSIGNAL);
	serve_spoor(state);
	restore_writable_code_of_all(state);
	usleep(LAST_CHECK_DELAY_US);
	restore_writable_code_of_all(state);
	_exit(0);
}

void guard_configure(struct kernel *kernel)
{
	find_preempt_count(kernel->types.kernel, &kernel->settings);
	kernel_size_map(kernel, "guard_notices", NOTICE_RING_SIZE);
	kernel_request(kernel, TRAP_PROGRAM);
}

bool guard_start(struct guard *guard, const struct kernel *kernel, const struct images *images,
		 const struct site_table *sites)
{
	struct image_control *control = images_control(images);
	struct guard_state state = { sites,
				     images_identifier(images),
				     control,
				     { .answer = answer, &state },
				     .trap_program = kernel_program(kernel, TRAP_PROGRAM),
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .spoor = (int)syscall(SYS_pidfd_open, getpid(), 0) };
	int ends[2];

	if (state.spoor < 0)
		return false;
	if (notices_open(&state.notices, kernel, control, CHANNEL_GUARD) &&
	    !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		state.socket = ends[1];
		state.hook_count = hooks_lend(kernel->hooks, HOLD_HOOK, state.hook);
		guard->pid = fork();
		if (!guard->pid)
			run_guard(&state);
		guard->socket = ends[0];
		close(ends[1]);
	}
	notices_close(&state.notices);
	close(state.spoor);
	control->wanted |= GUARD_NOTICES;
	control->held |= GUARD_NOTICES;
	return guard->pid > 0;
}

bool guard_await(struct guard *guard, int *refusal)
{
	errno = EAGAIN;
	return recv(guard->socket, refusal, sizeof(*refusal), 0) > 0;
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

void guard_stop(struct guard *guard)
{
	if (guard->pid <= 0)
		return;
	guard_watch(guard, 0);
	close(guard->socket);
	guard->pid = 0;
}
