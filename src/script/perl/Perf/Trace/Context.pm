# Facts about the current event. spoor defines the functions themselves.
package Perf::Trace::Context;

use strict;
use Exporter 'import';

our @EXPORT = qw(common_pc common_flags common_lock_depth
    perf_sample_dict perf_sample_srcline perf_sample_srccode perf_sample_insn
    decoded_event decoded_text);

1;
