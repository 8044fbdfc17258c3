// Pipes, sockets and the like between the program's own threads. The calls are real, but are
// made only once they will not block. All descriptors count as one object, which orders every use.
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "clocks.h"
#include "real.h"
#include "scheduler.h"
#include "shadow.h"

namespace lockstep {
namespace {

struct Descriptors {
  Descriptors() { all.noun = "a descriptor"; }
  Object all = {};
};

// UseDescriptors reports whether the call was ready before the deadline.
bool UseDescriptors(Kind kind, Condition ready, Nanoseconds deadline) {
  Object* all = &Global<Descriptors>().all;
  const bool in_time = Step({kind, all, ready, deadline});
  running->Acquire(all->released);
  running->Release(all->released);
  if (in_time) NoteWrite(true);
  return in_time;
}

bool IsReady(int descriptor, short events) {
  pollfd watched = {descriptor, events, 0};
  return REAL(poll)(&watched, 1, 0) != 0;
}

// BeforeTransfer leaves files and writes to devices alone, which never block. So printing orders nothing.
void BeforeTransfer(const Entry& entry, int descriptor, Kind kind, int flags = 0) {
  struct stat status = {};
  if (!entry || !IsConcurrent() || fstat(descriptor, &status) != 0 || S_ISREG(status.st_mode)) return;
  if (S_ISCHR(status.st_mode) && kind == Kind::kWrite) return;
  const bool waits = (flags & MSG_DONTWAIT) == 0 && (fcntl(descriptor, F_GETFL) & O_NONBLOCK) == 0;
  UseDescriptors(
      kind, [=] { return !waits || IsReady(descriptor, kind == Kind::kRead ? POLLIN : POLLOUT); }, kNever);
}

Nanoseconds DeadlineInMilliseconds(int timeout) {
  const timespec span = {timeout / 1000, timeout % 1000 * 1'000'000L};
  return DeadlineAfter(timeout < 0 ? nullptr : &span);
}

}  // namespace

// TRANSFER defines a call on a descriptor, given its parameters and the same as arguments.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TRANSFER(Result, name, kind, flags, parameters, arguments) \
  INTERPOSE Result name parameters {                               \
    BeforeTransfer(Entry(), descriptor, Kind::kind, flags);        \
    return REAL(name) arguments;                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

TRANSFER(ssize_t, read, kRead, 0, (int descriptor, void* bytes, size_t size), (descriptor, bytes, size))
TRANSFER(ssize_t, write, kWrite, 0, (int descriptor, const void* bytes, size_t size), (descriptor, bytes, size))
TRANSFER(ssize_t, readv, kRead, 0, (int descriptor, const iovec* parts, int count), (descriptor, parts, count))
TRANSFER(ssize_t, writev, kWrite, 0, (int descriptor, const iovec* parts, int count), (descriptor, parts, count))
TRANSFER(ssize_t, recv, kRead, flags, (int descriptor, void* bytes, size_t size, int flags),
         (descriptor, bytes, size, flags))
TRANSFER(ssize_t, send, kWrite, flags, (int descriptor, const void* bytes, size_t size, int flags),
         (descriptor, bytes, size, flags))
TRANSFER(ssize_t, recvmsg, kRead, flags, (int descriptor, msghdr* message, int flags), (descriptor, message, flags))
TRANSFER(ssize_t, sendmsg, kWrite, flags, (int descriptor, const msghdr* message, int flags),
         (descriptor, message, flags))
TRANSFER(ssize_t, recvfrom, kRead, flags,
         (int descriptor, void* bytes, size_t size, int flags, sockaddr* peer, socklen_t* length),
         (descriptor, bytes, size, flags, peer, length))
TRANSFER(ssize_t, sendto, kWrite, flags,
         (int descriptor, const void* bytes, size_t size, int flags, const sockaddr* peer, socklen_t length),
         (descriptor, bytes, size, flags, peer, length))
TRANSFER(int, eventfd_read, kRead, 0, (int descriptor, eventfd_t* value), (descriptor, value))
TRANSFER(int, eventfd_write, kWrite, 0, (int descriptor, eventfd_t value), (descriptor, value))
TRANSFER(int, close, kWrite, MSG_DONTWAIT, (int descriptor), (descriptor))

INTERPOSE int poll(pollfd* watched, nfds_t count, int timeout) {
  if (const Entry entry; entry) {
    UseDescriptors(
        Kind::kRead, [=] { return REAL(poll)(watched, count, 0) != 0; }, DeadlineInMilliseconds(timeout));
    timeout = 0;
  }
  return REAL(poll)(watched, count, timeout);
}

INTERPOSE int ppoll(pollfd* watched, nfds_t count, const timespec* timeout, const sigset_t* signals) {
  if (const Entry entry; entry) {
    UseDescriptors(
        Kind::kRead, [=] { return REAL(poll)(watched, count, 0) != 0; }, DeadlineAfter(timeout));
    return REAL(poll)(watched, count, 0);
  }
  return REAL(ppoll)(watched, count, timeout, signals);
}

INTERPOSE int select(int count, fd_set* reads, fd_set* writes, fd_set* errors, timeval* timeout) {
  timeval at_once = {};
  if (const Entry entry; entry) {
    const auto is_ready = [&] {
      const auto copy = [](const fd_set* set) { return set == nullptr ? fd_set{} : *set; };
      fd_set sets[] = {copy(reads), copy(writes), copy(errors)};
      return REAL(select)(count, &sets[0], &sets[1], &sets[2], &at_once) != 0;
    };
    const timespec span = timeout == nullptr ? timespec{} : timespec{timeout->tv_sec, timeout->tv_usec * 1000};
    UseDescriptors(Kind::kRead, is_ready, DeadlineAfter(timeout == nullptr ? nullptr : &span));
    timeout = &at_once;
  }
  return REAL(select)(count, reads, writes, errors, timeout);
}

INTERPOSE int epoll_pwait(int descriptor, epoll_event* events, int count, int timeout, const sigset_t* signals) {
  if (Entry()) return epoll_wait(descriptor, events, count, timeout);
  return REAL(epoll_pwait)(descriptor, events, count, timeout, signals);
}

INTERPOSE int epoll_wait(int descriptor, epoll_event* events, int count, int timeout) {
  if (const Entry entry; entry) {
    UseDescriptors(
        Kind::kRead, [=] { return IsReady(descriptor, POLLIN); }, DeadlineInMilliseconds(timeout));
    timeout = 0;
  }
  return REAL(epoll_wait)(descriptor, events, count, timeout);
}

}  // namespace lockstep
