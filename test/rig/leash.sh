#!/bin/sh
# Run through a link DIR/SUBDIR/NAME.leashed, this becomes the program DIR/SUBDIR/NAME
# and leaves a watcher in its process group. The parent holds the pipe DIR/leash open;
# when the parent ends, however it ends, the watcher kills that group.
# envtest asks for --help without making a group, and that needs no watcher.
if [ "$1" != --help ]; then
  # This blocks if the parent is already gone, so the program never starts unwatched.
  exec 3<"${0%/*}/../leash"
  (
    read -r _ <&3
    kill -s KILL -- "-$$"
  ) >/dev/null 2>&1 &
fi
exec "${0%.leashed}" "$@" 3<&-
