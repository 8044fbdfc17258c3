// What lockstep cannot control has no verdict.
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "scenario.h"

ESCAPES(StartsAProcess, "calls fork.* at escapes.cpp") {
  if (fork() == 0) _exit(0);
}

ESCAPES(OpensASocket, "calls socket") { close(socket(AF_UNIX, SOCK_STREAM, 0)); }

ESCAPES(SendsASignal, "calls pthread_kill") {
  Together([] { pthread_kill(pthread_self(), SIGWINCH); });
}

ESCAPES(WaitsForTheOutside, "waits for a descriptor") {
  int ends[2];
  char byte = 0;
  CHECK(pipe(ends) == 0);
  Together([&] { CHECK(read(ends[0], &byte, 1) == 1); });
}

ESCAPES(BlocksInTheSystem, "takes no step.* at escapes.cpp") {
  Together([] { pause(); });
}

ESCAPES(DependsOnItsProcess, "behaves differently") {
  Twice([] {
    for (int count = getpid() % 7; count > 0; count--) flag++;
  });
}

ESCAPES(ReplacesItself, "replaces itself") {
  Together([] { execlp("true", "true", nullptr); });
}

ESCAPES(WaitsForAnAlarm, "alarm would go off") {
  signal(SIGALRM, [](int) { flag = 1; });
  alarm(1);
  Together([] {
    while (flag == 0) std::this_thread::sleep_for(10ms);
  });
}
