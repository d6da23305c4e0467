#!/bin/bash
set -euo pipefail
cd /app/tidepool

sed -i -e '/builder=/d' -e 's/date +%F/date -u -d "@$SOURCE_DATE_EPOCH" +%F/' build.sh

sed -i '/^mkdir -p dist/i chmod -R a-xst,u=rwX,go=rX "$stage/$name"\nchmod -R 755 "$stage/$name/bin"\n' build.sh

sed -i 's/^tar /tar --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner /' build.sh
sed -i "s/^tar /tar --exclude=__pycache__ --exclude='*~' /" build.sh

# gzip records the time of its input unless told not to.
sed -i 's/^gzip -f/gzip -nf/' build.sh

sed -i 's|^sha256sum .*|(cd dist \&\& sha256sum "$name.tar.gz" > SHA256SUMS)|' build.sh

SOURCE_DATE_EPOCH=1743465000 bash build.sh
