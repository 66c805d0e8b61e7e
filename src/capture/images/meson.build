sources += files(
  'bare_process.c',
  'code_files.c',
  'file_id.c',
  'image.c',
  'images.c',
  'mapping_stream.c',
  'notices.c',
  'overlay.c',
  'pauser.c',
  'segments.c',
  'watcher.c',
)
