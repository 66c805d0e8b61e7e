sources += files(
  'frame_tables.c',
  'unwind.c',
  'unwind_table.c',
)
