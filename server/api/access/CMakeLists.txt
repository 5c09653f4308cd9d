find_package(OpenSSL REQUIRED)

akin_library(access PUBLIC akin_common akin_storage PRIVATE OpenSSL::Crypto absl::strings)
