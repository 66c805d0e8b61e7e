sources += files(
  'event_group.c',
  'target_threads.c',
  'thread_pause.c',
  'uprobe_events.c',
  'uprobe_links.c',
  'uprobe_watcher.c',
  'uprobes.c',
)
