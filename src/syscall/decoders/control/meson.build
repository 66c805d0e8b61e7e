decoder_sources += files(
  'bpf.c',
  'bpf_instructions.c',
  'futex.c',
  'keys.c',
  'lsm.c',
  'perf.c',
  'pointees.c',
  'ptrace.c',
  'segments.c',
  'style.c',
  'uring_register.c',
)
