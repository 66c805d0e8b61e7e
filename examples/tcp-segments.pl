# Prints each TCP segment that arrives on an established IPv4 connection, then totals.
#
#     spoor script -s tcp-segments.pl --all -e 'kprobe:tcp_rcv_established
#         local=sk->__sk_common.skc_rcv_saddr:u32 local_port=sk->__sk_common.skc_num:u16
#         peer=sk->__sk_common.skc_daddr:u32 peer_port=sk->__sk_common.skc_dport:u16 size=skb->len'

use strict;
use warnings;

my (%segments, %sizes);

sub endpoint {
    my ($address, $port) = @_;

    return join('.', unpack 'C4', pack 'L', $address) . ":$port";
}

sub probe::tcp_rcv_established {
    my ($event_name, $context, $cpu, $secs, $nsecs, $tid, $comm, $callchain,
        $ip, $local, $local_port, $peer, $peer_port, $size) = @_;
    # Of the four, the kernel keeps only the local port in the machine's byte order.
    my $flow = endpoint($peer, unpack 'n', pack 'S', $peer_port) . ' > ' . endpoint($local, $local_port);

    $segments{$flow}++;
    $sizes{$flow} += $size;
    printf "%u.%06u %s %u bytes\n", $secs, $nsecs / 1000, $flow, $size;
}

sub trace_end {
    print "total $_ $sizes{$_} bytes in $segments{$_} segments\n" for sort keys %segments;
}
