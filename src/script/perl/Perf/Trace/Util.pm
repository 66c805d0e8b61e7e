# Small conveniences, with the interface of perf's module and two names from its Python twin.
package Perf::Trace::Util;

use strict;
use Exporter 'import';

our @EXPORT = qw(avg nsecs nsecs_secs nsecs_nsecs nsecs_usecs nsecs_str print_nsecs clear_term);
our @EXPORT_OK = qw(syscall_name strerror);

my $SECOND = 1_000_000_000;

sub avg         { return $_[0] / $_[1] }
sub nsecs       { return $_[0] * $SECOND + $_[1] }
sub nsecs_secs  { use integer; return $_[0] / $SECOND }
sub nsecs_nsecs { return $_[0] % $SECOND }
sub nsecs_usecs { use integer; return $_[0] % $SECOND / 1000 }
sub nsecs_str   { return sprintf '%5u.%09u', nsecs_secs($_[0]), nsecs_nsecs($_[0]) }
sub print_nsecs { print nsecs_str($_[0]) }
sub clear_term  { print "\e[H\e[2J" }

sub syscall_name { return Perf::Trace::Context::_syscall_name($_[0]) // "$_[0]" }
sub strerror     { return Perf::Trace::Context::_error_name(abs $_[0]) // "Unknown $_[0] errno" }

1;
