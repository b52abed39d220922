#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "base/error.h"
#include "compile/directives.h"
#include "model/formula.h"

namespace podium {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Written {
  std::string text;
  double value;
};

Written random_formula(int depth) {
  const int kind = depth == 0 ? *rc::gen::inRange(0, 2) : *rc::gen::inRange(0, 7);
  if (kind == 0) return {"N", 37};
  if (kind == 1) {
    const int number = *rc::gen::inRange(0, 100);
    return {std::to_string(number), static_cast<double>(number)};
  }
  const Written a = random_formula(depth - 1), b = random_formula(depth - 1);
  switch (kind) {
    case 2: return {"(" + a.text + " + " + b.text + ")", a.value + b.value};
    case 3: return {"(" + a.text + "-" + b.text + ")", a.value - b.value};
    case 4: return {"(" + a.text + "*" + b.text + ")", a.value * b.value};
    case 5: return {"max(" + a.text + ", " + b.text + ")", std::max(a.value, b.value)};
    default: return {"ceil(-" + a.text + "/8)", std::ceil(-a.value / 8)};
  }
}

RC_GTEST_PROP(Formula, GivesTheValueOfTheTreeThatItSpells, ()) {
  const Written formula = random_formula(4);
  RC_ASSERT(evaluate(formula.text, {{"N", 37}}) == formula.value);
}

RC_GTEST_PROP(Formula, AnyTextGivesAFiniteNumberOrAUsageError, ()) {
  const auto text =
      *rc::gen::container<std::string>(rc::gen::elementOf(std::string("N019.e+-*/(), min\xff")));
  try {
    RC_ASSERT(std::isfinite(evaluate(text, {{"N", 0}})));
  } catch (const UsageError&) {
    RC_SUCCEED("refused");
  }
}

TEST(Formula, FollowsTheUsualPrecedence) { EXPECT_EQ(evaluate("20 - 2*3 - 8/4/2", {}), 13); }

TEST(Formula, SaysWhatIsWrongAndWhere) {
  const auto complaint = [](const std::string& text, const char* phrase) {
    EXPECT_THAT(
        [&] {
          evaluate(text, {{"rows", 1}});
        },
        ThrowsMessage<UsageError>(HasSubstr(phrase)));
  };
  complaint("2*(rows", "character 8: expected ')'");
  complaint("row", "did you mean 'rows'?");
  complaint("1/0", "not finite");
  complaint(std::string(999, '('), "nested too deeply");
}

std::variant<Directives, Fault> directives_of(const std::string& text) {
  return read_directives({{{"a.cu", text}}, {"a.cu"}});
}

TEST(Directives, AreReadFromCommentLinesWithAnyLineEnd) {
  const auto read = std::get<Directives>(directives_of(
      "// podium: link cublas\r\n  //podium: flags -DA=1 -lineinfo  // why\r// podium::Call is it\n"
      "int x;  // podium: link nothing\n// podium: arch sm_90a"));
  EXPECT_THAT(read.libraries, ElementsAre("cublas"));
  EXPECT_THAT(read.flags, ElementsAre("-DA=1", "-lineinfo"));
  EXPECT_THAT(read.archs, ElementsAre("sm_90a"));
}

TEST(Directives, AMisspeltOneGetsItsLineAndTheNearestName) {
  EXPECT_EQ(std::get<Fault>(directives_of("\r\n// podium: link cublass")).message,
            "a.cu:2: 'cublass' is not allowed in a cuda entry; did you mean 'cublas'?");
}

TEST(Directives, FlagsThatReadFilesOrRunProgramsAreRefused) {
  for (const char* flag : {"-ccbin=/bin/sh", "--run", "@options", "-I/", "-DA=$(id)", "-DA,-B"}) {
    EXPECT_TRUE(
        std::holds_alternative<Fault>(directives_of(std::string("// podium: flags ") + flag)))
        << flag;
  }
}

RC_GTEST_PROP(Directives, NoAcceptedFlagMeansAnythingToAShell, (const std::string& tail)) {
  const auto read = directives_of("// podium: flags -DX" + tail);
  if (const auto* accepted = std::get_if<Directives>(&read)) {
    for (const std::string& flag : accepted->flags) {
      RC_ASSERT(flag.find_first_of("\"'`$\\;&|<>(), \n") == std::string::npos);
    }
  }
}

}  // namespace
}  // namespace podium
