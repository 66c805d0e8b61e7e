#include "syscall/descriptor_details.h"

#include <sys/stat.h>

#include "syscall/description.h"

#define KERNEL_MINOR_BITS 20

void add_descriptor_details(struct descriptor *descriptor, struct buffer *storage,
			    const struct descriptor_info *info,
			    const struct descriptor_detail *detail, unsigned int kinds)
{
	if (kinds & DETAIL_DEVICE && (S_ISCHR(info->mode) || S_ISBLK(info->mode))) {
		buffer_printf(storage, "%s %u:%u", S_ISCHR(info->mode) ? "char" : "block",
			      info->device >> KERNEL_MINOR_BITS,
			      info->device & ((1U << KERNEL_MINOR_BITS) - 1));
		descriptor->device = buffer_text(storage);
	}
}
