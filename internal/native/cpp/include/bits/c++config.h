// Has each program compile the members of std::string itself, as under C++20, so that races on strings are seen.
#include_next <bits/c++config.h>

#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
