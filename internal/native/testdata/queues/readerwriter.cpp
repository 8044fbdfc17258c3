// Correct uses of moodycamel's readerwriterqueue, in which lockstep must find nothing.
#include <gtest/gtest.h>
#include <readerwriterqueue/readerwritercircularbuffer.h>
#include <readerwriterqueue/readerwriterqueue.h>

#include <thread>

namespace {

template <class Push, class Pop>
void ExpectOrder(Push push, Pop pop) {
  constexpr int kItems = 5;
  const std::jthread producer([&] {
    for (int item = 0; item < kItems; item++) push(item);
  });
  for (int wanted = 0; wanted < kItems; wanted++) {
    int item = -1;
    pop(item);
    EXPECT_EQ(item, wanted);
  }
}

}  // namespace

TEST(ReaderWriter, KeepsOrderWhileGrowing) {
  moodycamel::ReaderWriterQueue<int> queue(1);
  const auto pop = [&](int& item) {
    while (!queue.try_dequeue(item)) {
    }
  };
  ExpectOrder([&](int item) { queue.enqueue(item); }, pop);
}

TEST(ReaderWriter, WakesItsReader) {
  moodycamel::BlockingReaderWriterQueue<int> queue(1);
  ExpectOrder([&](int item) { queue.enqueue(item); }, [&](int& item) { queue.wait_dequeue(item); });
}

TEST(ReaderWriter, WaitsForRoom) {
  moodycamel::BlockingReaderWriterCircularBuffer<int> buffer(2);
  ExpectOrder([&](int item) { buffer.wait_enqueue(item); }, [&](int& item) { buffer.wait_dequeue(item); });
}
