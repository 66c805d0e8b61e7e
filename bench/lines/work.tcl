# Touches much of the interpreter once. Nothing depends on addresses, the time or chance.
set out {}
proc note {args} { lappend ::out [join $args " "] }
proc fib {n} { if {$n < 2} { return $n } else { expr {[fib [expr {$n - 1}]] + [fib [expr {$n - 2}]]} } }
set a 9; set b 4; set c 2.5; set sum 0
note [fib 5] [expr {$a / $b + $a % -$b - ($a << 2 | $b ^ 1 & ~3)}] [expr {$a * $c / 2 ** 3}] [expr {!$a || $b && 0x10}]
note [expr {$a > $c ? "x" : "y"}] [expr {"a" eq "b"}] [expr {3 in {1 2 3}}] [expr {int($c) + abs(-2) + round(1.5) + double(1)}]

for {set i 0} {$i < 10} {incr i} { lappend list [expr {$i * 7 % 11}]; set map(k[expr {$i % 4}]) $i }
foreach {x y} $list z {1 2} { if {$x == 3} continue elseif {$x == 1} break; incr sum $x }
while {$sum > 0} { incr sum -3 }
loop i 0 3 { append text "part $i;" }
note [lsort -integer -decreasing $list] [lsort -unique {b a b}] [lsort -command {string compare} {z y}] [lreverse $list]
note [lindex {a {b c}} 1 end] [lrange $list 2 end-3] [linsert $list 1 x] [lreplace $list 0 1 y] [lsearch -all -glob $list 1*]
lset list 2 {two words}; lassign $list first second
note [llength $list] [lmap x {1 2} {expr {$x * 2}}] [lrepeat 2 a b] [concat $list {x y}] {*}$list [range 1 7 2]
unset map(k1)
note [lsort [array names map]] [array size map] [info exists map(k1)] [info args fib] [info level]

set table [dict create x 1 y {z 2}]
dict set table y w 3; dict unset table x; dict incr table n
note [dict get $table y z] [dict exists $table x] [lsort [dict keys $table]] [dict size [dict merge $table {q 1}]]

set text "The quick\tbrown \x66ox \u00e9 \[jumps\] over 13 lazy dogs"
note [string toupper $text] [string totitle abc] [string range $text 4 8] [string first fox $text] [string last o $text]
note [string map {quick slow o 0} $text] [string trim "  a  "] [string repeat ab 2] [string reverse abc] [string is integer 12]
note [string match {*[a-f]o?*} $text] [split $text] [split abc {}] [string index $text end] [string equal -nocase a A]
note [format "%5d %-4s %.2f %x %c" 1 s $c 255 65] [scan "12 word 1.5" "%d %s %f"] [subst {$a [set b] \n}]
note [regexp -inline {(\d+) (l\w+)} $text] [regsub -all {[aeiou]+} $text {<&>}]
foreach word {apple bean corn} { switch -glob $word { a* - b* { incr sum } default { incr sum 2 } } }

proc counter {{step 1} args} {{n 0}} { incr n $step }
proc double {name} { upvar $name value; global b; set value [expr {$value * $b}]; uplevel 1 {set seen 1} }
counter; double a; rename counter count
proc tail {n} { if {$n} { tailcall tail [incr n -1] }; return -code ok done }
note [count 2] $a $seen [tail 2] [apply {{x} {expr {$x + 1}}} 2] [eval list 1 2]
foreach wrong {nothing {expr {1 / 0}} {expr {1 +}} {set missing} {fib} {lindex {a b} x} {error own} {incr c}} {
	note [catch $wrong message] $message
}
try { throw 1 thrown } on error {message} { note $message } finally { incr sum }
puts [join $out \n]
puts $sum
