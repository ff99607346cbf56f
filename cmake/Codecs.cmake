# Finds zstd and LZ4, and lists their targets in BOWSTRING_CODECS.

find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libzstd liblz4)
set(BOWSTRING_CODECS PkgConfig::codecs)
