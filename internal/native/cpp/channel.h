// The memory shared with the lockstep command, which makes every decision. The two take
// turns: the program appends events until it needs an answer. channel.go is the other side.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace lockstep {

// Each event is followed by the words listed here. Text comes last.
enum class Event : uint8_t {
  kHello,     // protocol
  kModule,    // load bias, start, end, path
  kServing,   // whether all runs would share descriptors or memory of the program's
  kStack,     // return addresses, innermost first; the next event that takes a stack has it
  kObject,    // id, address, noun; only when tracing
  kSpawn,     // parent; takes a stack when tracing
  kAnnounce,  // thread, kind, object, site; may take a stack when tracing
  kEnabled,   // thread, whether it can run
  kExit,      // thread
  kPick,      // last thread, kind, object, flags, time, the only candidate or -1 for a question
  kChoose,    // thread, count
  kDelayed,   // nanoseconds
  kOutput,    // bytes printed so far; only when tracing
  kResult,    // text about the last step; only when tracing
  kSpun,      // steps that were taken without a question; only when tracing
  kRanAhead,  // nothing; see timekeeper.h
  kUnpicked,  // the thread that takes a step which lockstep has not picked; only when tracing
  kAccess,    // thread, address, whether it writes, whether it frees; takes a stack
  kFailure,   // Failure, thread, number, whether it asks to go on, text; takes a stack
  kEnd,       // steps, the status as wait reports it, Ending, how many of the last steps were not picked
};

enum class Failure : uint8_t { kEscape, kExit, kSignal, kRace, kDeadlock, kSpin, kLostWakeUp, kUseAfterFree };

// The flags of a kPick.
enum : uint8_t { kReadOnly = 1, kSpinning = 2, kCanDelay = 4 };

// The answers to a kPick that are not threads. Only the first can answer a kChoose.
enum : int8_t { kStop = -1, kDelay = -3 };

// How far a run has got with ending, which tells the process that forked it what is left to say.
enum Ending : uint8_t { kUnannounced, kExiting, kReported };

struct Shared {
  uint32_t turn;       // 0 for the program, 1 for lockstep
  uint32_t asleep[2];  // by side
  uint32_t size;       // of the events
  int64_t answer;
  uint32_t tracing;
  uint32_t fork_early;  // before main, and not at the first thread
  int64_t max_delay;
  uint32_t ended;       // an Ending
  uint32_t foreign;     // a thread that lockstep did not start has run instrumented code
  uint64_t patience;    // in steps; see timekeeper.h
  uint64_t shown_from;  // the step from which a trace also has those that lockstep does not pick
  // On a line of their own, since lockstep seldom looks.
  uint64_t heartbeat;
  int64_t process;
  uint64_t unused[6];
  uint64_t events[(1 << 17) - 16];
};

// shared is null unless the program runs under lockstep.
inline Shared* shared;

void Attach();
void Send(Event event, const uint64_t* words, uint32_t count, const char* text = nullptr);
inline void Send(Event event, std::initializer_list<uint64_t> words, const char* text = nullptr) {
  Send(event, words.begin(), words.size(), text);
}

// HandOver gives lockstep its turn, and AwaitTurn waits for it to be given back.
void HandOver();
void AwaitTurn();
// Ask does both, and ends the run if lockstep wants no more of it.
int64_t Ask();
// End sends the run's last event, and ends its process.
[[noreturn]] void End(int status);

}  // namespace lockstep
