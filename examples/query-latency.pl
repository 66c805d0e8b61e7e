# Shows how long PostgreSQL takes for each query, with literals replaced by ?.
#
#     postgres=/usr/lib/postgresql/15/bin/postgres
#     spoor script -s query-latency.pl --all \
#         -e "usdt:$postgres:postgresql:query__start query=arg1:string" \
#         -e "usdt:$postgres:postgresql:query__done"

use strict;
use warnings;
use List::Util 'sum';

my (%running, %durations);

sub on_event {
    my ($event) = @_;
    my $name = $event->{name} // '';

    if ($name =~ /query__start$/) {
        $running{ $event->{tid} } = $event;
    } elsif ($name =~ /query__done$/ and my $start = delete $running{ $event->{tid} }) {
        my $query = ($start->{args}{query} // '') =~ s/'(?:[^']|'')*'|(?<![\w\$])\d+(?:\.\d+)?/?/gr;

        push @{ $durations{ join ' ', $query =~ /\S+/ag } }, $event->{time} - $start->{time};
    }
}

sub trace_end {
    my %totals = map { $_ => sum @{ $durations{$_} } } keys %durations;

    printf "%8s %10s %10s %10s  %s\n", 'calls', 'total ms', 'median ms', 'max ms', 'query';
    for my $query (sort { $totals{$b} <=> $totals{$a} } keys %totals) {
        my @times = sort { $a <=> $b } @{ $durations{$query} };

        printf "%8u %10.3f %10.3f %10.3f  %s\n", scalar @times,
            map({ $_ / 1e6 } $totals{$query}, $times[ @times / 2 ], $times[-1]), $query;
    }
}
