#include <sysexits.h>

#include <iostream>

#include "host/commands.h"
#include "support/error.h"

namespace {

int report(const std::exception& error, int status, const char* preface = "") {
  std::cerr << "heddle: " << preface << error.what() << '\n';
  return status;
}

}  // namespace

// libsystemc refers to sc_main. Its own main, which prints a banner, is never used.
extern "C" int sc_main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const int status = heddle::execute(heddle::parse_command_line(words), std::cout);
    if (!std::cout.flush()) throw heddle::InputError("cannot write to standard output");
    return status;
  } catch (const heddle::ProgramFault& fault) {
    return report(fault, 1);
  } catch (const heddle::InputError& error) {
    return report(error, 2);
  } catch (const std::exception& error) {
    return report(error, EX_SOFTWARE, "the simulator itself failed: ");
  }
}

int main(int argc, char** argv) { return sc_main(argc, argv); }
