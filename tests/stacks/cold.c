/* Stripped, it has names only for its global functions. */
#include <unistd.h>

#define KEPT __attribute__((noipa))

static volatile int after; /* keeps calls from being jumps */

KEPT __attribute__((cold)) static void rare(void)
{
	after++;
}

KEPT void has_cold_part(int is_rare)
{
	after += getpid();
	if (is_rare) {
		rare();
		after += access("cold", F_OK);
	}
	after += getpid();
}

KEPT static void nameless(void)
{
	after += access("tail", F_OK);
}

KEPT void jumps_on(void)
{
	nameless();
}

int main(void)
{
	has_cold_part(1);
	jumps_on();
	return 0;
}
