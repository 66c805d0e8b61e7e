descriptions += files(
  'classic_bpf.calls',
  'futex.calls',
  'kcmp.calls',
  'personality.calls',
  'prctl.calls',
  'prctl_names.calls',
  'rseq.calls',
  'seccomp.calls',
  'style.calls',
  'uring_names.calls',
  'x86.calls',
)
