# Names for the values of flag and symbolic fields, with the interface of perf's module.
package Perf::Trace::Core;

use strict;
use Exporter 'import';

our @EXPORT = qw(define_flag_field define_flag_value flag_str dump_flag_fields
    define_symbolic_field define_symbolic_value symbol_str dump_symbolic_fields trace_flag_str);

# Event => field => { delim, values => { number => name } }.
my (%flags, %symbols);

my %trace_flags = (
    0 => 'NONE', 1 => 'IRQS_OFF', 2 => 'IRQS_NOSUPPORT', 4 => 'NEED_RESCHED',
    8 => 'HARDIRQ', 16 => 'SOFTIRQ',
);

sub ascending { return sort { $a <=> $b } keys %{ $_[0] } }

sub join_flags {
    my ($names, $delimiter, $value) = @_;
    my @set;

    return $names->{0} if !$value;
    for my $mask (grep { $_ } ascending($names)) {
        next if ($value & $mask) != $mask;
        push @set, $names->{$mask};
        $value &= ~(0 + $mask);
    }
    return @set ? join(length $delimiter ? " $delimiter " : '', @set) : undef;
}

sub define_flag_field     { $flags{ $_[0] }{ $_[1] }{delim} = $_[2] }
sub define_flag_value     { $flags{ $_[0] }{ $_[1] }{values}{ $_[2] } = $_[3] }
sub define_symbolic_field { $symbols{ $_[0] }{ $_[1] }{values} //= {} }
sub define_symbolic_value { $symbols{ $_[0] }{ $_[1] }{values}{ $_[2] } = $_[3] }

sub flag_str {
    my ($event, $field, $value) = @_;
    my $known = $flags{$event} && $flags{$event}{$field} || {};

    return join_flags($known->{values} || {}, $known->{delim}, 0 + $value);
}

sub symbol_str {
    my ($event, $field, $value) = @_;
    my $known = $symbols{$event} && $symbols{$event}{$field} || {};

    return $known->{values}{$value};
}

sub trace_flag_str { return $_[0] < 0 ? 'UNKNOWN' : join_flags(\%trace_flags, '|', 0 + $_[0]) }

sub dump_fields {
    my ($events) = @_;

    for my $event (sort keys %$events) {
        print "event $event:\n";
        for my $field (sort keys %{ $events->{$event} }) {
            my $known = $events->{$event}{$field};

            print "    field: $field:\n";
            print "        delim: $known->{delim}\n" if exists $known->{delim};
            print "        value $_: $known->{values}{$_}\n" for ascending($known->{values} || {});
        }
    }
}

sub dump_flag_fields     { dump_fields(\%flags) }
sub dump_symbolic_fields { dump_fields(\%symbols) }

1;
