#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. It runs each job whose folder is named on the second serial port.
set -e
/bin/busybox mkdir -p /dev /etc /proc /run /share /sys /tmp
/bin/busybox --install -s /bin
export PATH=/bin
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t tmpfs -o size=75% tmp /tmp
printf '%s\n' root:x:0:0::/:/bin/sh user:x:1000:1000::/tmp:/bin/sh >/etc/passwd
printf '%s\n' root:x:0: user:x:1000: dialout:x:20:user >/etc/group
for module in /modules/*; do
    insmod "$module"
done
mount -t 9p -o trans=virtio,msize=512000 share /share

set +e
exec </dev/ttyS1
stty -echo
touch /share/ready
while read -r job; do
    (
        cd "$job/.." || exit
        sh "$job/script" >"$job/stdout" 2>"$job/stderr" &
        echo $! >"$job/pid"
        wait $!
        echo $? >"$job/status"
    ) &
done
