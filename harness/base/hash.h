#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace podium {

// SHA-256 of a sequence of fields. Each field's length is hashed too, so ("ab", "c") and
// ("a", "bc") differ.
class Hasher {
 public:
  Hasher();
  Hasher& add(std::string_view field);
  Hasher& add(uint64_t field);

  // Either one ends the hash.
  std::array<uint64_t, 4> words();
  std::string hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// 256 bits from the kernel's generator.
std::string fresh_secret();

}  // namespace podium
