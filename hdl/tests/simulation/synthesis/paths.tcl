# For OpenSTA: reads the constraints in $env(CONSTRAINTS), and prints each limit that a path between $env(CLOCKS) has,
# as "FROM_CLOCK TO_CLOCK LIMIT".

read_liberty cells.lib
read_verilog gates.v
link_design user
set clocks $env(CLOCKS)

# What Vivado's `read_xdc -ref` adds to SDC.
if {[string match *.xdc $env(CONSTRAINTS)]} {
    proc get_cells {quiet patterns} {
        sta::get_cells $quiet [lmap pattern $patterns {string cat u_emitter/ $pattern}]
    }
    proc set_max_delay {datapath_only args} {sta::set_max_delay -ignore_clock_latency {*}$args}
}
source $env(CONSTRAINTS)

# The gates take no time, so the slack at a register is the tightest limit of a path to it. A short
# period shows a crossing that has no limit, and a long one any other path that has one.
foreach period {1 100} {
    foreach clock $clocks {create_clock -name $clock -period $period [get_ports $clock]}
    foreach from $clocks {
        foreach to $clocks {
            if {($from eq $to) != ($period == 100)} continue
            set query [list -from [get_clocks $from] -to [get_clocks $to] -group_count 100000]
            foreach path [find_timing_paths {*}$query] {
                set limits([list $from $to [format %.3f [expr {1e9 * [$path slack]}]]]) 1
            }
        }
    }
}
puts [join [lsort [array names limits]] \n]
