/* The thread that answers notices, by calling the subscribers. */
#include <bpf/bpf.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "capture/bpf/responder.h"
#include "capture/clock.h"
#include "capture/images/images_state.h"
#include "capture/images/overlay.h"

#define IDLE_PERIOD_MS 100

/* For which the watcher has had no CPU time. */
#define STALL_BEFORE_PAUSE (30 * NS_PER_MS)
#define STALL_LIMIT_IN_PAUSE (2 * NS_PER_SECOND)

struct image_control *images_control(const struct images *images)
{
	return images->identifier.control;
}

/* Until the watcher runs, a hold would last as long as the start. */
void apply_notice_choice(struct images *images)
{
	struct image_control *control = images_control(images);
	/* Where hooks cannot sleep, threads wait in the probe on the loader. */
	u32 held = images->kernel->settings.may_fault ? images->held | OTHER_NOTICES
						      : 1U << NOTICE_CODE | 1U << NOTICE_CALLER;

	control->wanted = (control->wanted & ~PROCESS_NOTICES) | images->wanted | OTHER_NOTICES;
	control->held = (control->held & ~PROCESS_NOTICES) | (images->holds_threads ? held : 0);
}

static void show_file(struct images *images, const struct image *image, int fd,
		      const struct file_id *id)
{
	u64 hash = file_id_hash(id, image->path);

	if (fd >= 0 && hash_map_find(&images->seen_files, hash))
		return;
	if (fd >= 0)
		hash_map_put(&images->seen_files, hash, images);
	FOR_EACH_SUBSCRIBER (images, subscriber, file_found)
		subscriber->file_found(subscriber, image, fd);
}

/* /proc does not tell which layer's file a process has, so both are shown. */
static bool look_at_file(struct images *images, const struct image *image)
{
	struct file_id id;
	SCOPED_FD int fd = image_open(image, &images->identifier, &id);

	if (fd < 0)
		return false;
	show_file(images, image, fd, &id);

	SCOPED_FD int lower = open_in_lower_layer(image, fd);

	if (lower >= 0 && file_id_of(&images->identifier, lower, &id))
		show_file(images, image, lower, &id);
	return true;
}

bool look_at_files(struct images *images, const struct process_images *process)
{
	bool found_all = process->count;

	FOR_EACH_IMAGE (image, process) {
		if (image->is_executable && *image->path)
			found_all &= look_at_file(images, image);
	}
	return found_all;
}

static void look_at_process(struct images *images, pid_t pid)
{
	struct process_images process = process_images_of(pid);

	look_at_files(images, &process);
	process_images_free(&process);
}

/* Returns false if the file is gone. */
static bool look_at_mapping(struct images *images, const struct image_notice *notice)
{
	struct image image = image_of_record(&notice->mapping, &images->path);
	struct file_id id;
	SCOPED_FD int fd = image_open(&image, &images->identifier, &id);

	image.is_private = !(notice->detail & TRAIT_SHARED);
	show_file(images, &image, fd, &image.id);
	return fd >= 0;
}

/* Above every thread that has been held, as those spin. Returns 0 if none was real-time. */
static int priority_above_holds(const struct images *images)
{
	int highest = (int)images_control(images)->real_time_priority;

	return highest ? MIN(highest + 1, PRIORITY_TOP) : 0;
}

void images_lower_priority(struct images *images)
{
	if (images->notice && !priority_above_holds(images))
		pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){ 0 });
}

void answer_notice(void *context, const struct image_notice *notice)
{
	struct images *images = context;
	struct known_file known = { notice->mapping.file, notice->subject,
				    images_control(images)->epoch };
	bool is_known = false;

	if (images->stopped_at && notice->mapping.head.time > images->stopped_at)
		return;
	make_real_time(pthread_self(), priority_above_holds(images) ?: PRIORITY_RESPONDER);
	images->notice = notice;
	if (notice->kind == NOTICE_CODE)
		is_known = look_at_mapping(images, notice);
	else if (notice->kind == NOTICE_CGROUP_JOIN)
		look_at_process(images, (pid_t)notice->mapping.head.pid);
	FOR_EACH_SUBSCRIBER (images, subscriber, noticed)
		subscriber->noticed(subscriber, notice);
	if (is_known)
		bpf_map_update_elem(kernel_map(images->kernel, "known_files"), &known, &(u8){ 0 },
				    BPF_ANY);
	images->notice = NULL;
	images->demands_pause = false;
}

static void make_up_for_lost_notices(struct images *images)
{
	u64 lost = images->notices.state->lost;

	if (lost == images->lost_notices)
		return;
	images->lost_notices = lost;
	FOR_EACH_ID (pid, target_processes(images->targets))
		look_at_process(images, pid);
}

/* It sleeps at the top priority, so that no thread can keep it from learning of a hold. */
static void *run_watcher(void *context)
{
	struct images *images = context;
	struct pollfd wakers[] = { { images->notices.map, POLLIN },
				   { images->stop_signal, POLLIN } };

	setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
	notices_take_over(&images->notices);
	images->holds_threads = true;
	apply_notice_choice(images);
	sem_post(&images->has_begun);
	do {
		if (wakers[0].revents)
			consume_readable(images->notices.ring);
		make_real_time(pthread_self(), priority_above_holds(images) ?: PRIORITY_RESPONDER);
		make_up_for_lost_notices(images);
		FOR_EACH_SUBSCRIBER (images, subscriber, idle)
			subscriber->idle(subscriber);
		make_real_time(pthread_self(), PRIORITY_TOP);
	} while (!wakers[1].revents && poll(wakers, ARRAY_SIZE(wakers), IDLE_PERIOD_MS) >= 0);
	return NULL;
}

bool start_watcher(struct images *images)
{
	images->stop_signal = eventfd(0, EFD_CLOEXEC);
	if (images->stop_signal < 0)
		return false;
	sem_init(&images->has_begun, false, 0);
	if (!start_thread(&images->watcher, run_watcher, images)) {
		close(images->stop_signal);
		return false;
	}
	make_real_time(images->watcher, PRIORITY_RESPONDER);
	pthread_getcpuclockid(images->watcher, &images->watcher_clock);
	/* Until then nobody would wait. */
	await_semaphore(&images->has_begun);
	__atomic_store_n(&images->is_watching, true, __ATOMIC_RELEASE);
	return true;
}

/* The threads go on at once, even if the watcher is in the middle of an answer. */
void stop_watcher(struct images *images)
{
	if (images->notices.ring && !images->stopped_at) {
		images->given_up_before_stop = images->notices.state->given_up_at;
		__atomic_store_n(&images->stopped_at, clock_now(), __ATOMIC_SEQ_CST);
		images->notices.state->task = 0;
	}
	if (!images->is_watching)
		return;
	images->is_watching = false;
	pauser_rest(&images->pauser);
	eventfd_write(images->stop_signal, 1);
	pthread_join(images->watcher, NULL);
	close(images->stop_signal);
	images_control(images)->wanted &= ~(PROCESS_NOTICES | OTHER_NOTICES);
}

void watch_watcher(struct images *images, u64 now)
{
	struct timespec used;

	if (!__atomic_load_n(&images->is_watching, __ATOMIC_ACQUIRE))
		return;
	if (!images->notices.state->pending || clock_gettime(images->watcher_clock, &used)) {
		images->watcher_ran_at = now;
		pauser_rest(&images->pauser);
		return;
	}

	u64 time = nanoseconds_of(used);

	if (time != images->watcher_time)
		images->watcher_ran_at = now;
	images->watcher_time = time;

	u64 stall = now - images->watcher_ran_at;
	bool is_needed = images->demands_pause || images->pauser.control->pause_lasts_until ||
			 (images->allows_pause && stall > STALL_BEFORE_PAUSE);

	if (is_needed && stall < STALL_LIMIT_IN_PAUSE)
		pauser_keep_pausing(&images->pauser, now);
}

/* What a thread does after the stop is no part of the trace. */
bool images_thread_went_on(const struct images *images)
{
	const struct image_notice *notice = images->notice;

	if (!notice)
		return true;

	u64 time = notice->mapping.head.time;
	bool went_on = was_left_unheld(images->notices.state, notice) ||
		       pause_has_lapsed(images_control(images), time);

	if (__atomic_load_n(&images->stopped_at, __ATOMIC_SEQ_CST))
		return !notice->is_held || images->given_up_before_stop >= time;
	return went_on;
}

bool images_thread_is_held(const struct images *images, pid_t tid)
{
	int holds = images->pauser.holds;
	struct hold hold;
	u32 key;

	for (const u32 *last = NULL; !bpf_map_get_next_key(holds, last, &key); last = &key) {
		if (!bpf_map_lookup_elem(holds, &key, &hold) && hold.tid == (u32)tid &&
		    hold.is_waiting)
			return true;
	}
	return false;
}

void images_allow_pause(struct images *images, bool allowed)
{
	images->allows_pause = allowed;
}

bool images_demand_pause(struct images *images)
{
	images->demands_pause = true;
	return !images->stopped_at;
}

void images_forget_files(struct images *images)
{
	hash_map_free(&images->seen_files);
	__atomic_add_fetch(&images_control(images)->epoch, 1, __ATOMIC_SEQ_CST);
}
