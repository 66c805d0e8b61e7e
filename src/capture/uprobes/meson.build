sources += files(
  'copied_code.c',
  'event_group.c',
  'guard.c',
  'probed_files.c',
  'restore.c',
  'site_table.c',
  'survey.c',
  'uprobe_events.c',
  'uprobe_links.c',
  'uprobe_notices.c',
  'uprobes.c',
  'writable_code.c',
)
