#include "base/hash.h"

#include <openssl/evp.h>
#include <sys/random.h>

#include "base/error.h"

namespace podium {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw JudgeError("OpenSSL could not compute SHA-256");
}

}  // namespace

Hasher::Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // The library is linked statically, so the host's openssl.cnf may name modules that do not fit
  // it.
  require(OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr) == 1);
  require(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1);
}

Hasher& Hasher::add(uint64_t field) {
  require(EVP_DigestUpdate(context_.get(), &field, sizeof field) == 1);
  return *this;
}

Hasher& Hasher::add(std::string_view field) {
  add(field.size());
  require(EVP_DigestUpdate(context_.get(), field.data(), field.size()) == 1);
  return *this;
}

std::array<uint64_t, 4> Hasher::words() {
  std::array<uint64_t, 4> digest{};
  require(EVP_DigestFinal_ex(context_.get(), reinterpret_cast<uint8_t*>(digest.data()), nullptr) ==
          1);
  return digest;
}

std::string Hasher::hex() {
  std::string text;
  for (const uint64_t word : words()) text += fmt::format("{:016x}", __builtin_bswap64(word));
  return text;
}

std::string fresh_secret() {
  std::string secret(32, '\0');
  if (getrandom(secret.data(), secret.size(), 0) != static_cast<ssize_t>(secret.size())) {
    throw JudgeError("cannot draw a secret: {}", errno_text());
  }
  return secret;
}

}  // namespace podium
