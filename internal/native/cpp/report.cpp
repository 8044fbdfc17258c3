#include "report.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>

#include "scheduler.h"

namespace lockstep {
namespace {

void SendFailure(Failure failure, int number, bool asks, const char* text) {
  if (failure == Failure::kLostWakeUp) {
    SendStack(running->trial.return_address, running->trial.calls);
  } else {
    SendStack();
  }
  const uint64_t thread = running == nullptr ? 0 : running->id;
  Send(Event::kFailure, {static_cast<uint64_t>(failure), thread, static_cast<uint64_t>(number), asks ? 1U : 0U}, text);
}

}  // namespace

void SendOutputSize() {
  struct stat output = {};
  if (shared->tracing != 0 && fstat(STDOUT_FILENO, &output) == 0) {
    Send(Event::kOutput, {static_cast<uint64_t>(output.st_size)});
  }
}

void Describe(const char* format, ...) {
  if (!IsShown()) return;
  char text[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof(text), format, arguments);
  va_end(arguments);
  Send(Event::kResult, {}, text);
}

void Fail(Failure failure, int number, const char* text) {
  inside = true;
  SendFailure(failure, number, false, text);
  End(0);
}

void FailUnlessIgnored(Failure failure, int number) {
  SendFailure(failure, number, true, nullptr);
  if (Ask() == 0) End(0);
}

void GiveUp(const char* reason) { Fail(Failure::kEscape, 0, reason); }

}  // namespace lockstep
