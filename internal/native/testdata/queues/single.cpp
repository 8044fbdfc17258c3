#include <gtest/gtest.h>
#include <readerwriterqueue/readerwriterqueue.h>

#include <thread>

TEST(OneProducer, KeepsOrderWhileGrowing) {
  constexpr int kItems = 5;
  moodycamel::BlockingReaderWriterQueue<int> queue(1);
  std::jthread producer([&] {
    for (int item = 0; item < kItems; item++) {
      queue.enqueue(item);
    }
  });
  for (int wanted = 0; wanted < kItems; wanted++) {
    int item = -1;
    queue.wait_dequeue(item);
    EXPECT_EQ(item, wanted);
  }
}
