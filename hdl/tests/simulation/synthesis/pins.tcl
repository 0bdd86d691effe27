# For OpenSTA: prints the time that the FT245's constraints leave for the paths of each pin.

read_liberty cells.lib
read_verilog gates.v
link_design user
source emitter_pins.sdc

foreach {option pins} [list -from $env(INPUTS) -to $env(OUTPUTS)] {
    foreach pin $pins {
        set path [lindex [find_timing_paths $option [get_ports $pin]] 0]
        puts "$pin [format %.2f [expr {1e9 * [$path slack]}]]"
    }
}
