# The part of spoor's Perl engine that is easier in Perl.
package Spoor::Host;

use strict;

# Defined once the script has died.
our $traceback;

sub flush_output {
    my $selected = select STDOUT;
    my $unbuffered = $|;

    local $! = 0;
    $| = 1;
    $| = $unbuffered;
    select $selected;
    return $! + 0;
}

sub rest {
    my $error = flush_output() or return;

    $! = $error;
    # Nobody reads on: end quietly, and drop what is left.
    if ($error == 32) {
        close STDOUT;
        exit 0;
    }
    die "cannot write to standard output: $!\n";
}

$SIG{__DIE__} = sub {
    return if $^S // 1;
    flush_output();
    $traceback = '';
    for (my $depth = 1; my (undef, $file, $line, $sub) = caller $depth; $depth++) {
        my $outermost = !defined scalar caller $depth + 1;

        $traceback .= $outermost && !$line ? "\tin $sub\n" : "\tin $sub, called at $file line $line\n";
    }
};

1;
