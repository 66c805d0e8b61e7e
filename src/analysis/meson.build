sources += files(
  'call_counts.c',
  'distribution.c',
  'files.c',
  'flame.c',
  'process_tree.c',
  'summary.c',
  'summary_tables.c',
  'table.c',
  'threads.c',
  'time_use.c',
  'tracks.c',
)
