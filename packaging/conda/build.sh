#!/usr/bin/env bash
# Builds the wheel and installs it. rattler-build runs this among the sources of recipe.yaml.
set -euo pipefail

# conda's flags come after those of pyproject.toml, and would undo its -O3 and its assertions.
export CPPFLAGS="$CPPFLAGS -O3 -UNDEBUG"

static=$PWD/static
mkdir -p "$static/cjson"
read -ra flags <<<"${CFLAGS:?}"

# static_library NAME SOURCE [COMPILER OPTION...] makes a library that pkg-config finds as NAME.
static_library() {
    local name=$1 source=$2
    shift 2
    "$CC" "${flags[@]}" -fPIC "$@" -c "$source" -o "$static/$name.o"
    "$AR" rcs "$static/$name.a" "$static/$name.o"
    printf '%s\n' "Name: $name" "Description: $name" "Version: 0" "Cflags: -I$static" \
        "Libs: $static/$name.a" >"$static/$name.pc"
}

cp cjson/cJSON.h "$static/cjson"
static_library libcjson cjson/cJSON.c -DENABLE_LOCALES

# Only Debian's inih takes the longest line at run time. This is MAX_LINE_BYTES of config/parse.c.
cp inih/ini.h "$static"
static_library inih inih/ini.c -DINI_MAX_LINE=2048

# conda-forge's D3 has the modules but not their bundle. Each module adds itself to the global d3,
# and comes after those that it needs.
d3=$BUILD_PREFIX/lib/node_modules/d3
for module in array axis collection color dispatch dsv ease format hierarchy path polygon quadtree \
    random selection time timer voronoi interpolate time-format drag transition brush chord \
    contour fetch force geo scale scale-chromatic shape zoom; do
    cat "$d3/node_modules/d3-$module/dist/d3-$module.min.js"
    echo
done >"$static/d3.min.js"

# The package keeps its licences in one folder, so their names must differ.
cp cjson/LICENSE cjson/LICENSE.cjson
cp inih/LICENSE.txt inih/LICENSE.inih
cp "$d3/LICENSE" LICENSE.d3

PKG_CONFIG_PATH=$static:$PREFIX/lib/pkgconfig "$PYTHON" -m pip install --verbose --no-deps \
    --no-build-isolation -Csetup-args=-Dsystemd=disabled -Csetup-args=-Dd3="$static/d3.min.js" \
    ./squeakd
