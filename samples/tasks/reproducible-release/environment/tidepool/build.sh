#!/bin/bash
version=$(cat VERSION)
name=tidepool-$version
stage=$(mktemp -d)

cp -r src "$stage/$name"
echo "version=$version" > "$stage/$name/BUILD_INFO"
echo "date=$(date +%F)" >> "$stage/$name/BUILD_INFO"
echo "builder=$(id -un)@$(uname -n):$PWD" >> "$stage/$name/BUILD_INFO"

mkdir -p dist
tar -C "$stage" -cf "dist/$name.tar" "$name"
rm -r "$stage"
gzip -f "dist/$name.tar"
sha256sum "$PWD/dist/$name.tar.gz" > dist/SHA256SUMS
