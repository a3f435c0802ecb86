# A package for rattler-build, with the command and the Python package. It installs without root.
package:
  name: squeakd
  version: "0.3.0"

# cJSON and inih are linked statically. To build without GitHub, set CJSON_URL and INIH_URL to
# copies of the same archives.
source:
  - path: ../..
    target_directory: squeakd
  - url: ${{ env.get("CJSON_URL", default="https://github.com/DaveGamble/cJSON/archive/refs/tags/v1.7.19.tar.gz") }}
    sha256: 7fa616e3046edfa7a28a32d5f9eacfd23f92900fe1f8ccd988c1662f30454562
    target_directory: cjson
  - url: ${{ env.get("INIH_URL", default="https://github.com/benhoyt/inih/archive/refs/tags/r61.tar.gz") }}
    sha256: 7caf26a2202a4ca689df3fe4175dfa74e0faa18fcca07331bba934fd0ecb8f12
    target_directory: inih

build:
  number: 0
  skip: not linux
  script: build.sh

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - d3 5.*
    - ninja
    - pkg-config
  host:
    - alsa-lib
    - fftw * nompi_*
    - libcurl >=7.87
    - libdeflate
    - libmicrohttpd
    - libsndfile
    - libsqlite >=3.38
    - libuv
    - libzip
    - meson-python
    - mosquitto >=2.0
    - openblas * *pthreads*
    - gsl
    - pip
    - portaudio
    - python
    - xxhash
    # The .pc files of the libraries above name these.
    - zlib
  run:
    - libopenblas * *pthreads*
    - numpy >=1.22
    - pandas >=1.5
    - python
  ignore_run_exports:
    from_package:
      - zlib

tests:
  - python:
      imports: [squeakd]
  - script:
      # This fails if the version above has fallen behind meson.build.
      - squeakd --version | grep -wF "$PKG_VERSION"

about:
  summary: Finds, labels and maps the calls of mice, rats and finches
  license: GPL-3.0-or-later AND MIT AND BSD-3-Clause
  license_file:
    - squeakd/LICENSE
    - cjson/LICENSE.cjson
    - inih/LICENSE.inih
    - LICENSE.d3
