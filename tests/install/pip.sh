# shellcheck shell=bash

# pip_install [PYTHON] packs the build into a wheel, and installs that alone into ./venv, which also
# sees the packages of PYTHON. Then ./prefix is the package's tree, which `recipe` uses.
pip_install() {
    python3 -m pip --version >/dev/null 2>&1 || needs pip3
    "${1:-python3}" -m venv --without-pip ${1:+--system-site-packages} venv &&
        python3 -m pip -q wheel --no-index --no-cache-dir --config-settings built="$BUILD" \
            "$SOURCE/ld/python" &&
        python3 -m pip -q --python venv/bin/python install --no-index --no-compile amdgpu_ld-*.whl &&
        ln -s "$(venv/bin/python -m amdgpu_ld --prefix)" prefix &&
        cp prefix/share/doc/amdgpu-ld/example/*.* .
}
