# Everything that Iskra needs to build and to pass its tests, with no root:
#   micromamba create --file environment.yml && micromamba activate iskra
name: iskra
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Tools
  - gxx=15.3
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - pkg-config=0.29
  # Libraries
  - openmpi=5.0
  - cli11=2.7
  - eigen=5.0
  - fast_float=8.1
  - fmt=12.2
  - isa-l=2.32
  - libabseil=20260526
  - libarchive=3.8
  - libboost-devel=1.91
  - libhwy=1.4
  - libiconv=1.18
  - libutf8proc=2.11
  - nlohmann_json=3.12
  - simdjson=4.6
  - xxhash=0.8
  - zlib=1.3
  - zstd=1.5
  # Tests
  - gmock=1.17
  - gtest=1.17
  - python=3.13
  - rapidcheck=2023.4
  - time=1.10
