/* Requests to Btrfs. */
#include <linux/btrfs.h>

#include "ioctl.h"

static void try_lists(void)
{
	static __u64 container[] = { 0, 3, 256, 4096, 5 }, sources[] = { 5, 257 };

	IOCTL(BTRFS_IOC_INO_PATHS,
	      EDGE_NEW(struct btrfs_ioctl_ino_path_args, 256, .fspath = (uintptr_t)container));
	IOCTL(BTRFS_IOC_LOGICAL_INO,
	      EDGE_NEW(struct btrfs_ioctl_logical_ino_args, 1, .inodes = (uintptr_t)container));
	IOCTL(BTRFS_IOC_SEND,
	      EDGE_NEW(struct btrfs_ioctl_send_args, -1, 2, .clone_sources = sources));
	IOCTL(BTRFS_IOC_SPACE_INFO, ((__u64[]){ 1, 1, 4, 8192, 4096 }));
	IOCTL(BTRFS_IOC_SPACE_INFO, ((__u64[]){ 1, 1, 1 << 20, 0, 0 }));
	IOCTL(BTRFS_IOC_TREE_SEARCH,
	      EDGE_NEW(struct btrfs_ioctl_search_args, .key = { 5, 256, -1, .nr_items = 2 }));
	IOCTL(BTRFS_IOC_SNAP_CREATE_V2,
	      EDGE_NEW(struct btrfs_ioctl_vol_args_v2, -1, .flags = BTRFS_SUBVOL_QGROUP_INHERIT,
		       .qgroup_inherit = EDGE_NEW(struct btrfs_qgroup_inherit, .flags = 1),
		       .name = "snap"));
	IOCTL(BTRFS_IOC_DEV_REPLACE,
	      EDGE_NEW(struct btrfs_ioctl_dev_replace_args, BTRFS_IOCTL_DEV_REPLACE_CMD_STATUS,
		       .status = { 1, 505, 1700000000 }));
}

/* The buffer claims room for `claimed` empty items, and has it for `present`. */
static void try_search(unsigned int found, size_t claimed, size_t present)
{
	size_t item = sizeof(struct btrfs_ioctl_search_header);
	struct btrfs_ioctl_search_args_v2 *search = filled(sizeof(*search) + present * item, 0, 0);

	search->key.nr_items = found;
	search->buf_size = claimed * item;
	IOCTL(BTRFS_IOC_TREE_SEARCH_V2, search);
}

static void requests(void)
{
	TRY_REQUESTS(0, BTRFS_IOC_SNAP_CREATE, BTRFS_IOC_SNAP_CREATE_V2, BTRFS_IOC_SUBVOL_GETFLAGS,
		     BTRFS_IOC_SUBVOL_SETFLAGS, BTRFS_IOC_DEFAULT_SUBVOL, BTRFS_IOC_START_SYNC,
		     BTRFS_IOC_SET_RECEIVED_SUBVOL, BTRFS_IOC_SEND, BTRFS_IOC_DEFRAG_RANGE,
		     BTRFS_IOC_SYNC, BTRFS_IOC_QUOTA_CTL, BTRFS_IOC_QGROUP_ASSIGN,
		     BTRFS_IOC_QGROUP_CREATE, BTRFS_IOC_QGROUP_LIMIT, BTRFS_IOC_QUOTA_RESCAN,
		     BTRFS_IOC_QUOTA_RESCAN_STATUS, BTRFS_IOC_TREE_SEARCH, BTRFS_IOC_INO_LOOKUP,
		     BTRFS_IOC_INO_PATHS, BTRFS_IOC_LOGICAL_INO);
	TRY_REQUESTS(0, BTRFS_IOC_FS_INFO, BTRFS_IOC_GET_FEATURES, BTRFS_IOC_SET_FEATURES,
		     BTRFS_IOC_GET_SUPPORTED_FEATURES, BTRFS_IOC_SPACE_INFO, BTRFS_IOC_DEV_INFO,
		     BTRFS_IOC_GET_DEV_STATS, BTRFS_IOC_SCRUB, BTRFS_IOC_SCRUB_PROGRESS,
		     BTRFS_IOC_BALANCE_PROGRESS, BTRFS_IOC_BALANCE_CTL, BTRFS_IOC_DEV_REPLACE);
	IOCTL(BTRFS_IOC_BALANCE_V2, filled(sizeof(struct btrfs_ioctl_balance_args), 7, 1));
	IOCTL(BTRFS_IOC_BALANCE_V2, UNREADABLE);
	IOCTL(BTRFS_IOC_TREE_SEARCH, EDGE_NEW(struct btrfs_ioctl_search_key, .nr_items = 1));
	try_search(0, 0, 0);
	try_search(0, 2, 1);
	try_search(2, 2, 1);
	try_search(2, 1, 2);
	try_search(35, 35, 35);
	try_lists();
}

int main(void)
{
	return fail_then_succeed(requests);
}
