descriptions += files(
  'basic.calls',
  'time_types.calls',
  'uring.calls',
)
