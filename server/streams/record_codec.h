// Numbers as unsigned LEB128, and texts as their length and then their bytes.
#ifndef VARIATE_SERVER_STREAMS_RECORD_CODEC_H_
#define VARIATE_SERVER_STREAMS_RECORD_CODEC_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace variate::server {

template <typename... Numbers>
void AppendNumbers(std::string& bytes, Numbers... numbers) {
  char buffer[10 * sizeof...(numbers)];
  char* next = buffer;
  for (uint64_t number : {static_cast<uint64_t>(numbers)...}) {
    for (; number >= 0x80; number >>= 7) *next++ = static_cast<char>(number | 0x80);
    *next++ = static_cast<char>(number);
  }
  bytes.append(buffer, next - buffer);
}

inline void AppendText(std::string& bytes, std::string_view text) {
  AppendNumbers(bytes, text.size());
  bytes.append(text);
}

class RecordReader {
 public:
  explicit RecordReader(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  bool overran() const { return overran_; }

  uint64_t Number() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const uint64_t byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
    overran_ = true;
    return 0;
  }

  std::string_view Text() {
    const uint64_t size = Number();
    const std::string_view text = rest_.substr(0, size);
    overran_ |= text.size() < size;
    rest_.remove_prefix(text.size());
    return text;
  }

 private:
  std::string_view rest_;
  bool overran_ = false;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_RECORD_CODEC_H_
