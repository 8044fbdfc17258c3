// The C library's functions that read and write the program's memory, which they would do unseen.
// The linker sends what the program calls to __wrap_NAME, and __real_NAME to the library; see compiler.go.
#include <algorithm>
#include <cstdarg>
#include <cstdint>
#include <cstring>

#include "accesses.h"
#include "real.h"

namespace lockstep {
namespace {

void Copy(const Entry& entry, void* to, const void* from, size_t size) {
  PlainAccess(entry, from, size, Use::kRead);
  PlainAccess(entry, to, size, Use::kWrite);
}

// Compare reads up to the first difference, and in text no further than its end.
void Compare(const Entry& entry, const char* one, const char* other, size_t size, bool is_text) {
  if (!entry) return;
  size_t equal = 0;
  while (equal < size && one[equal] == other[equal] && !(is_text && one[equal] == '\0')) equal++;
  PlainAccess(entry, one, std::min(equal + 1, size), Use::kRead);
  PlainAccess(entry, other, std::min(equal + 1, size), Use::kRead);
}

}  // namespace

extern "C" {
void* __real_memmove(void* to, const void* from, size_t size);
void* __real_memset(void* to, int byte, size_t size);
int __real_memcmp(const void* one, const void* other, size_t size);
int __real_strcmp(const char* one, const char* other);
size_t __real_strlen(const char* text);
size_t __real_strnlen(const char* text, size_t most);
char* __real_strncpy(char* to, const char* from, size_t size);
int __real_vsnprintf(char* to, size_t size, const char* format, va_list arguments);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are definitions
#define COPY(name)                                           \
  HOOK void* name(void* to, const void* from, size_t size) { \
    Copy(Entry(), to, from, size);                           \
    return __real_memmove(to, from, size);                   \
  }

#define FILL(name)                                   \
  HOOK void* name(void* to, int byte, size_t size) { \
    PlainAccess(Entry(), to, size, Use::kWrite);     \
    return __real_memset(to, byte, size);            \
  }
// NOLINTEND(bugprone-macro-parentheses)

COPY(__wrap_memcpy)
COPY(__wrap_memmove)
COPY(__tsan_memcpy)
COPY(__tsan_memmove)
FILL(__wrap_memset)
FILL(__tsan_memset)

HOOK int __wrap_memcmp(const char* one, const char* other, size_t size) {
  Compare(Entry(), one, other, size, false);
  return __real_memcmp(one, other, size);
}

HOOK int __wrap_strcmp(const char* one, const char* other) {
  Compare(Entry(), one, other, SIZE_MAX, true);
  return __real_strcmp(one, other);
}

HOOK size_t __wrap_strlen(const char* text) {
  const size_t length = __real_strlen(text);
  PlainAccess(Entry(), text, length + 1, Use::kRead);
  return length;
}

HOOK size_t __wrap_strnlen(const char* text, size_t most) {
  const size_t length = __real_strnlen(text, most);
  PlainAccess(Entry(), text, std::min(length + 1, most), Use::kRead);
  return length;
}

HOOK void* __wrap_strcpy(char* to, const char* from) {
  const size_t size = __real_strlen(from) + 1;
  Copy(Entry(), to, from, size);
  return __real_memmove(to, from, size);
}

HOOK char* __wrap_strncpy(char* to, const char* from, size_t size) {
  PlainAccess(Entry(), from, std::min(__real_strnlen(from, size) + 1, size), Use::kRead);
  PlainAccess(Entry(), to, size, Use::kWrite);
  return __real_strncpy(to, from, size);
}

static int Print(void* return_address, char* to, size_t size, const char* format, va_list arguments) {
  const int length = __real_vsnprintf(to, size, format, arguments);
  if (length >= 0) PlainAccess(Entry(return_address), to, std::min<size_t>(length + 1L, size), Use::kWrite);
  return length;
}

HOOK int __wrap_vsnprintf(char* to, size_t size, const char* format, va_list arguments) {
  return Print(__builtin_return_address(0), to, size, format, arguments);
}

HOOK int __wrap_snprintf(char* to, size_t size, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = Print(__builtin_return_address(0), to, size, format, arguments);
  va_end(arguments);
  return length;
}

}  // namespace lockstep
