// Correct uses of moodycamel's concurrentqueue, in which lockstep must find nothing.
#include <concurrentqueue/blockingconcurrentqueue.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <thread>

TEST(Concurrent, ProducersLoseNothing) {
  moodycamel::BlockingConcurrentQueue<int> queue;
  const std::jthread first([&] { queue.enqueue(1); });
  const std::jthread second([&] { queue.enqueue(2); });
  int one = 0;
  int other = 0;
  queue.wait_dequeue(one);
  queue.wait_dequeue(other);
  EXPECT_EQ(one + other, 3);
}

TEST(Concurrent, ConsumersTakeEachItemOnce) {
  moodycamel::ConcurrentQueue<int> queue;
  std::atomic<int> sum = 0;
  const auto take_two = [&] {
    for (int item = 0, taken = 0; taken < 2; taken++) {
      while (!queue.try_dequeue(item)) std::this_thread::yield();
      sum += item;
    }
  };
  {
    const std::jthread first(take_two);
    const std::jthread second(take_two);
    for (const int item : {1, 10, 100, 1000}) queue.enqueue(item);
  }
  EXPECT_EQ(sum, 1111);
}

TEST(Concurrent, TokensKeepOrderAcrossBlocks) {
  moodycamel::ConcurrentQueue<int> queue;
  std::array<int, 40> sent = {};
  std::array<int, 40> received = {};
  for (size_t index = 0; index < sent.size(); index++) sent[index] = static_cast<int>(index);
  const std::jthread producer([&] { queue.enqueue_bulk(moodycamel::ProducerToken(queue), sent.begin(), sent.size()); });
  moodycamel::ConsumerToken token(queue);
  for (size_t count = 0; count < sent.size();) {
    count += queue.try_dequeue_bulk(token, received.begin() + count, sent.size() - count);
  }
  EXPECT_EQ(received, sent);
}
