decoder_sources += files(
  'directory.c',
  'handles.c',
  'selection.c',
  'status.c',
  'times.c',
)
