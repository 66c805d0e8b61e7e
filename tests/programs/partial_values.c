/* Makes calls whose arguments cannot be shown whole, beside one whose argument can. */
#include "support.h"

int main(void)
{
	static char huge[16 << 20];
	char *unreadable = (char *)16;
	int null = open("/dev/null", O_WRONLY);

	REQUIRE(write(null, "caf\xc3\xa9", 5) == 5);
	REQUIRE(write(null, memset(huge, 'x', sizeof(huge)), sizeof(huge)) > 0);
	REQUIRE(syscall(SYS_write, -1, unreadable, 3) < 0);
	execv("/bin/true", (char *[]){ "true", unreadable, NULL });
	return 0;
}
