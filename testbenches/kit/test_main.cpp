#include <gtest/gtest.h>

// libsystemc refers to sc_main. Its own main, which prints a banner, is never used.
extern "C" int sc_main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}

int main(int argc, char** argv) { return sc_main(argc, argv); }
