#include <cstdio>
#include <cstring>
#include <vector>

#include "scenario.h"

namespace {

struct Scenario {
  const char* name;
  const char* verdict;
  const char* pattern;
  void (*body)();
};

std::vector<Scenario>& Scenarios() {
  static std::vector<Scenario> all;
  return all;
}

}  // namespace

bool Register(const char* name, const char* verdict, const char* pattern, void (*body)()) {
  Scenarios().push_back({name, verdict, pattern, body});
  return true;
}

int main(int count, char** arguments) {
  for (const Scenario& each : Scenarios()) {
    if (count == 1) {
      std::printf("%s\t%s\t%s\n", each.name, each.verdict, each.pattern);
    } else if (std::strcmp(arguments[1], each.name) == 0) {
      each.body();
    }
  }
}
