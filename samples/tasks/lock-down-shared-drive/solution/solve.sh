#!/bin/bash
set -euo pipefail
cd /srv/share

find . -type l | while read -r link; do
  [[ $(realpath -m "$link") == /srv/share/* ]] || rm "$link"
done

find . \( -nouser -o -path . \) -exec chown --no-dereference root {} +

for pair in finance:finance engineering:engineering dropbox:employees; do
  chgrp -R --no-dereference "${pair#*:}" "${pair%:*}"
done

chmod 755 /srv/share

while read -r folder folder_mode file_mode; do
  find "$folder" -type d -exec chmod "$folder_mode" {} + -o -type f -exec chmod "$file_mode" {} +
done <<'POLICY'
finance 2770 660
engineering 2775 664
dropbox 3770 640
POLICY

# Scripts can be run by whoever can read them.
find finance engineering -type f | while read -r file; do
  if [ "$(head -c 2 "$file")" = '#!' ]; then
    chmod "$(stat -c %a "$file" | tr 64 75)" "$file"
  fi
done

usermod --groups employees,engineering marek
