#include "capture/bpf/preemption.h"

#include <bpf/bpf.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "abi/ring.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "capture/bpf/features.h"
#include "capture/bpf/programs.h"
#include "capture/bpf/responder.h"

#define SPIN_TIME 200000 /* nanoseconds */
#define MAY_GOTO 0xe0	 /* older headers lack BPF_JCOND */

static bool was_booted_without_preemption(void)
{
	SCOPED_MEMORY char *line = read_file(NULL, "/proc/cmdline");

	return line && (strstr(line, "preempt=none") || strstr(line, "preempt=voluntary"));
}

/* It rings the doorbell, spins a while, and returns how much of that has been read. */
static int load_spinner(int doorbell)
{
	const struct bpf_insn code[] = {
		{ BPF_LD | BPF_DW, BPF_REG_6, BPF_PSEUDO_MAP_FD, .imm = doorbell },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_6 },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_2, BPF_REG_10 },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_2, .imm = -8 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, .imm = 8 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_4, .imm = BPF_RB_FORCE_WAKEUP },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_ringbuf_output },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_ktime_get_ns },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_7, BPF_REG_0 },
		{ BPF_JMP | MAY_GOTO, .off = 3 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_ktime_get_ns },
		{ BPF_ALU64 | BPF_SUB | BPF_X, BPF_REG_0, BPF_REG_7 },
		{ BPF_JMP | BPF_JLT | BPF_K, BPF_REG_0, .off = -4, .imm = SPIN_TIME },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_6 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, .imm = BPF_RB_CONS_POS },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_ringbuf_query },
		{ BPF_JMP | BPF_EXIT },
	};

	return load_program(BPF_PROG_TYPE_SYSCALL, NULL,
			    (struct instructions){ code, ARRAY_SIZE(code) },
			    (struct bpf_prog_load_opts){ .prog_flags = BPF_F_SLEEPABLE });
}

static void note_start(void *started)
{
	sem_post(started);
}

/* Returns true if a real-time thread on the same CPU had to wait for the program's end. */
static bool runs_undisturbed(int doorbell, int program)
{
	sem_t started;

	sem_init(&started, 0, 0);

	struct responder *responder =
		responder_start(doorbell, -1, PRIORITY_RESPONDER, note_start, &started);
	bool undisturbed = responder && !sem_wait(&started) && !run_program(program, NULL, 0);

	responder_stop(responder);
	sem_destroy(&started);
	return undisturbed;
}

/* Most kernels from 7.0 on ignore those words, and only debugfs tells, so this tries it out. */
static bool never_preempts(void)
{
	cpu_set_t allowed[CPU_LIMIT / CPU_SETSIZE], one[ARRAY_SIZE(allowed)] = { 0 };

	if (!was_booted_without_preemption())
		return false;
	/* Those that ignore them preempt lazily, so hardly ever unless spoor is real-time. */
	if (!may_be_real_time())
		return true;
	CPU_SET_S(sched_getcpu(), sizeof(one), one);
	if (sched_getaffinity(0, sizeof(allowed), allowed) ||
	    sched_setaffinity(0, sizeof(one), one))
		return false;

	SCOPED_FD int doorbell =
		bpf_map_create(BPF_MAP_TYPE_RINGBUF, NULL, 0, 0, getpagesize(), NULL);
	SCOPED_FD int program = load_spinner(doorbell);
	bool never = program >= 0 && runs_undisturbed(doorbell, program);

	sched_setaffinity(0, sizeof(allowed), allowed);
	return never;
}

bool hooks_are_preemptible(void)
{
	static int known = -1;

	if (known < 0)
		known = (kernel_is_at_least(7, 0) || hooks_may_sleep()) && !never_preempts();
	return known;
}
