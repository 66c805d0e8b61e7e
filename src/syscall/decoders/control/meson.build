decoder_sources += files(
  'bpf_instructions.c',
  'futex.c',
  'pointers.c',
  'prctl.c',
  'segments.c',
  'style.c',
)
