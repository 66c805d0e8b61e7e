sources += files(
  'call_filter.c',
  'call_judge.c',
  'event_filter.c',
  'number_set.c',
  'span_pairs.c',
  'spans.c',
)
