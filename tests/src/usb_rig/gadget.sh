#!/bin/sh
# shellcheck shell=dash
# Has the guest's kernel play the USB 3 device 1209:0001, once per boot, until this process ends.
# It makes the file `plugged`. What is then written to /gadget/trace/ep1 waits at a bulk IN endpoint.
set -e
for module in /gadget/0[0-3].ko; do
    insmod "$module"
done
insmod /gadget/04.ko is_super_speed=1
mount -t configfs none /sys/kernel/config

device=/sys/kernel/config/usb_gadget/trace
mkdir $device $device/configs/c.1 $device/functions/ffs.trace /gadget/trace
echo 0x1209 >$device/idVendor
echo 0x0001 >$device/idProduct
ln -s $device/functions/ffs.trace $device/configs/c.1/
mount -t functionfs trace /gadget/trace

# Takes bytes in hexadecimal. FunctionFS wants each of its records in one write.
describe() {
    echo "$@" | xxd -r -p >/tmp/record
    dd if=/tmp/record bs=4k >&3
}
exec 3<>/gadget/trace/ep0
interface='09 04 00 00 01 ff 00 00 00'
# Version 2 of the record, 78 bytes long, with 2, 2 and 3 descriptors for the three speeds.
describe 03000000 4e000000 07000000 02000000 02000000 03000000 \
    "$interface" 07 05 81 02 4000 00 \
    "$interface" 07 05 81 02 0002 00 \
    "$interface" 07 05 81 02 0004 00 06 30 00 00 0000
# No strings.
describe 02000000 10000000 00000000 00000000

echo dummy_udc.0 >$device/UDC
until [ -e /sys/bus/usb/devices/4-1:1.0 ]; do sleep 0.02; done
touch plugged
exec sleep 3600
