/* Requests to the virtual console. */
#include <linux/kd.h>
#include <linux/keyboard.h>

#include "ioctl.h"

static void requests(void)
{
	static unsigned char glyphs[64] = { 0x18, 0x3c };
	static struct unipair pair = { 0x263a, 1 };

	for (unsigned int request = KIOCSOUND; request <= KDFONTOP; request++)
		try_request(request, 600);
	TRY_REQUESTS(40, KDGKBDIACRUC, KDSKBDIACRUC);
	IOCTL(KDGKBENT, filled(2, 1, 1));
	IOCTL(KDSKBENT, filled(3, 1, 1));
	IOCTL(KDSKBDIACR, filled(sizeof(struct kbdiacrs), 1, 1));
	IOCTL(KDMKTONE, 100 << 16 | 2712);
	IOCTL(KDADDIO, 0x3c0);
	for (unsigned int type = 0; type <= 16; type++) {
		IOCTL(KDSKBENT, EDGE_NEW(struct kbentry, type, 30, K(type, 1)));
		IOCTL(KDGKBENT, EDGE_NEW(struct kbentry, type, 30, K(type, '\n')));
	}
	for (unsigned int op = KD_FONT_OP_SET; op <= KD_FONT_OP_COPY; op++)
		IOCTL(KDFONTOP, EDGE_NEW(struct console_font_op, op, 0, 8, 16, 1, glyphs));
	IOCTL(GIO_FONTX, EDGE_NEW(struct consolefontdesc, 1, 16, (char *)glyphs));
	IOCTL(GIO_UNIMAP, EDGE_NEW(struct unimapdesc, 1, &pair));
}

int main(void)
{
	return fail_then_succeed(requests);
}
