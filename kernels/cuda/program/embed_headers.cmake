# Writes OUTPUT, which defines what embedded_headers.h declares, from the HEADERS under ROOT.
set(entries "")
foreach(path IN LISTS HEADERS)
  file(READ ${path} text)
  file(RELATIVE_PATH name ${ROOT} ${path})
  string(REGEX REPLACE "^kernels/include/" "" name ${name})
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
string(SHA256 digest "${entries}")
file(WRITE ${OUTPUT} "#include \"kernels/cuda/program/embedded_headers.h\"
namespace variate::cuda {
constexpr EmbeddedHeader kHeaders[] = {${entries}};
std::span<const EmbeddedHeader> EmbeddedHeaders() { return kHeaders; }
const char kEmbeddedHeadersDigest[] = \"${digest}\";
}
")
