#!/bin/sh
# Builds the CubeCL peer, with a compiler's arguments: cubecl.sh -o <program>
# On a machine without CUDA, CUDARC_CUDA_VERSION (13000 for 13.0) names the version that it will run on.
set -eu
package=$(dirname "$0")/cubecl
cargo build --release --locked --manifest-path "$package/Cargo.toml" --target-dir target/cubecl
cp target/cubecl/release/peer-cubecl "$2"
