descriptions += files(
  'ioprio.calls',
  'kernel.calls',
  'machine.calls',
  'mapping.calls',
  'memory.calls',
  'mount.calls',
  'mount_query.calls',
  'numa.calls',
  'obsolete.calls',
  'quota.calls',
  'sysv_ipc.calls',
  'sysv_ipc_multiplexed.calls',
)
