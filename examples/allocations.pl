# Shows which call stacks allocate the most.
#
#     spoor record -g -e 'uprobe:libc:malloc bytes' COMMAND
#     spoor script -s allocations.pl [STACKS]

use strict;
use warnings;
use List::Util 'sum0';

my $shown = shift // 10;
my (%sizes, %calls);

sub probe_libc::malloc {
    my ($event_name, $context, $cpu, $secs, $nsecs, $tid, $comm, $callchain, $ip, $bytes) = @_;
    my $stack = join '', map { '    ' . ($_->{sym} ? $_->{sym}{name} : '[unknown]') . "\n" } @$callchain;

    $sizes{$stack} += $bytes;
    $calls{$stack}++;
}

sub trace_end {
    my @stacks = sort { $sizes{$b} <=> $sizes{$a} || $a cmp $b } keys %sizes;

    printf "%u bytes in %u calls\n", sum0(values %sizes), sum0(values %calls);
    print "\n$sizes{$_} bytes in $calls{$_} calls\n$_" for splice @stacks, 0, $shown;
}
