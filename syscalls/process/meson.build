descriptions += files(
  'exec.calls',
  'signal_types.calls',
)
