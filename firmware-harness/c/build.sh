#!/bin/sh
# Builds libhil.a. usage: build.sh TARGET OUTPUT, where TARGET is `native` or a Rust target.
#
# A Rust static library also exports memcpy and the compiler's helpers, which could displace the
# firmware's own. So it is linked into one object, in which all but `hil_*` are made local.
set -eu
[ $# = 2 ] || { echo "usage: build.sh TARGET OUTPUT" >&2; exit 2; }
command -v cargo >/dev/null || {
    echo "error: no libhil.a for $1 came with hil, and building one needs Rust (https://rustup.rs)" >&2
    exit 1
}
here=$(dirname "$0")
host=$(rustc --print host-tuple)
target=$1
[ "$target" != native ] || target=$host
target_dir=${CARGO_TARGET_DIR:-$here/target}
sysroot=$(rustc --print sysroot)
tools=$sysroot/lib/rustlib/$host/bin

cargo build --quiet --release --locked --manifest-path "$here/Cargo.toml" \
    --target "$target" --target-dir "$target_dir"
built=$target_dir/$target/release/libhil.a
mkdir -p "$(dirname "$2")"
case $target in *-apple-* | *-windows-*) exec cp "$built" "$2" ;; esac # The tools below are for ELF.

export LD_LIBRARY_PATH="$sysroot/lib"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
grep -oE '\bhil_[a-z_0-9]+[(;]' "$here/hil.h" | tr -d '(;' | grep -v '_t$' | sort -u >"$work/exports"
sed 's/^/--undefined=/' "$work/exports" >"$work/roots"
"$tools/rust-lld" -flavor gnu --relocatable --gc-sections "@$work/roots" "$built" -o "$work/hil.o"
# A bare-metal GCC writes no note on the stack. If only this object had one, ld would warn of the rest.
case $target in *-none-*) note=--remove-section=.note.GNU-stack ;; *) note= ;; esac
"$tools/rust-objcopy" ${note:+"$note"} --keep-global-symbols="$work/exports" --strip-debug \
    --remove-section=.llvmbc --remove-section=.llvmcmd "$work/hil.o"
ar rcsD "$work/libhil.a" "$work/hil.o"
mv "$work/libhil.a" "$2"
