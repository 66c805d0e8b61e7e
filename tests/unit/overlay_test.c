/* Lines of mountinfo with random names, escaped as the kernel does. */
#include "capture/images/overlay.h"

#include <string.h>

#include "check.h"

#define LAYERS 3

static void add_random_name(struct buffer *plain, struct buffer *escaped)
{
	static const char letters[] = "ab0 ,\t\n\\=";

	buffer_add_char(plain, '/');
	buffer_add_char(escaped, '/');
	for (u64 length = 1 + random_below(6); length--;) {
		char letter = letters[random_below(sizeof(letters) - 1)];

		buffer_add_char(plain, letter);
		buffer_printf(escaped, strchr("ab0=", letter) ? "%c" : "\\%03o", letter);
	}
}

int main(void)
{
	for (int round = 0; round < 2000; round++) {
		struct buffer line = { 0 }, path = { 0 }, expected = { 0 }, found = { 0 };
		bool repeats_option = random_below(2);

		buffer_add_text(&line, "7 1 0:40 /sub ");
		add_random_name(&path, &line);
		buffer_add_text(&path, "/app");
		buffer_add_text(&line, " rw shared:1 - overlay none rw");
		for (int i = 0; i < LAYERS; i++) {
			buffer_add_text(&line, repeats_option ? ",lowerdir+="
					       : i	      ? ":"
							      : ",lowerdir=");
			add_random_name(&expected, &line);
			buffer_add(&expected, "/sub//app", sizeof("/sub//app"));
		}
		buffer_add_text(&line, ",upperdir=/upper\n");

		add_paths_in_layers(&found, (char *)buffer_text(&line), 8, buffer_text(&path));
		CHECK(!found.size);
		add_paths_in_layers(&found, (char *)buffer_text(&line), 7, buffer_text(&path));
		CHECK(found.size == expected.size &&
		      !memcmp(found.bytes, expected.bytes, found.size));
		buffer_free(&line);
		buffer_free(&path);
		buffer_free(&expected);
		buffer_free(&found);
	}
	return 0;
}
