/* Terminal requests: on a pty of the test's own, and then with every mode and line discipline. */
#include <asm/termios.h>
#include <fcntl.h>

#include "ioctl.h"

static void use_pty(void)
{
	int master = open("/dev/ptmx", O_RDWR | O_NOCTTY);
	struct termios2 *modes = edge_alloc(sizeof(*modes));
	int *number = edge_alloc(sizeof(int));

	REQUIRE(CALL(SYS_ioctl, master, TIOCSPTLCK, number) == 0);

	int slave = CALL(SYS_ioctl, master, TIOCGPTPEER, O_RDWR | O_NOCTTY);

	REQUIRE(slave >= 0);
	CALL(SYS_ioctl, master, TIOCGPTN, number);
	CALL(SYS_ioctl, slave, TCGETS2, modes);
	CALL(SYS_ioctl, slave, DIRTY(TCGETS), modes);
	CALL(SYS_ioctl, slave, TCSETS, modes);
	CALL(SYS_ioctl, master, DIRTY(TCSETSW), modes);
	CALL(SYS_ioctl, slave, TIOCSWINSZ, EDGE_NEW(struct winsize, .ws_row = 24, .ws_col = 80));
	CALL(SYS_ioctl, master, TIOCGWINSZ, edge_alloc(sizeof(struct winsize)));
	CALL(SYS_ioctl, slave, FIONREAD, number);
	CALL(SYS_ioctl, slave, FIOCLEX);

	int ends[2];

	REQUIRE(pipe(ends) == 0);
	CALL(SYS_ioctl, ends[0], TCSETSF, modes);
}

static void requests(void)
{
	for (unsigned int request = TCGETS; request <= FIOQSIZE; request++)
		try_request(request, sizeof(struct termios));
	TRY_REQUESTS(0, TCGETS2, TCSETS2, TCSETSW2, TCSETSF2, TIOCGPTN, TIOCSPTLCK, TIOCGDEV,
		     TIOCSIG, TIOCGPKT, TIOCGPTLCK, TIOCGEXCL);
	for (unsigned int i = 0; i < 32; i++) {
		struct termios *modes = filled(sizeof(*modes), 0, 0);
		unsigned int speed = (i & 15) | (i & 16 ? CBAUDEX : 0);

		*modes = (struct termios){ 1U << i, 1U << i, 1U << i, 1U << i, .c_line = i };
		IOCTL(TCSETS, modes);
		modes->c_cflag = speed | speed << IBSHIFT;
		IOCTL(TCSETS, modes);
		IOCTL(TIOCMSET, &modes->c_iflag);
	}
}

int main(void)
{
	use_pty();
	return fail_then_succeed(requests);
}
