// Correct uses of two public lock-free queues, in which lockstep must find nothing.
#include <concurrentqueue/blockingconcurrentqueue.h>
#include <gtest/gtest.h>

#include <thread>

TEST(ManyProducers, LoseNothing) {
  moodycamel::BlockingConcurrentQueue<int> queue;
  std::jthread first([&] { queue.enqueue(1); });
  std::jthread second([&] { queue.enqueue(2); });
  int one = 0;
  int other = 0;
  queue.wait_dequeue(one);
  queue.wait_dequeue(other);
  EXPECT_EQ(one + other, 3);
}
