#include "event/descriptor_path.h"

void join_components(struct buffer *path, const char *names, size_t size)
{
	if (!size)
		buffer_add_char(path, '/');
	while (size) {
		const char *before = memrchr(names, 0, size - 1);
		size_t start = before ? before + 1 - names : 0;

		buffer_add_char(path, '/');
		buffer_add(path, names + start, size - 1 - start);
		size = start;
	}
}

/* Returns true if the file counts as deleted. */
static bool name_pseudo_file(struct buffer *path, const struct descriptor_info *info,
			     const char *name, int size)
{
	switch (info->magic) {
	case SOCKFS_MAGIC:
		buffer_printf(path, "socket:[%llu]", info->inode);
		return false;
	case PIPEFS_MAGIC:
		buffer_printf(path, "pipe:[%llu]", info->inode);
		return false;
	case NSFS_MAGIC:
		buffer_printf(path, "%.*s:[%llu]", size, name, info->inode);
		return false;
	case PIDFS_MAGIC:
		buffer_add_text(path, "anon_inode:[pidfd]");
		return false;
	case ANON_INODE_FS_MAGIC:
		buffer_printf(path, "anon_inode:%.*s", size, name);
		return false;
	default:
		buffer_printf(path, "/%.*s", size, name);
		return true;
	}
}

bool add_descriptor_path(struct buffer *path, const struct descriptor_info *info, size_t size)
{
	const char *names = (const char *)(info + 1);

	size -= sizeof(*info);
	if (info->flags & DESCRIPTOR_LINK)
		buffer_add(path, names, size);
	else if (info->flags & DESCRIPTOR_PSEUDO)
		return name_pseudo_file(path, info, names, (int)size);
	else
		join_components(path, names, size);
	return info->flags & DESCRIPTOR_DELETED;
}
