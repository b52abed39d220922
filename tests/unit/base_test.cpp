#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "sandbox/child.h"
#include "scratch.h"

namespace podium {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

ChildResult shell(const std::string& script, double time_limit_s = 20) {
  ChildOptions options;
  options.argv = {"/bin/sh", "-c", script};
  options.folder = "/";
  return run_child(options, time_limit_s);
}

TEST(Text, PrintableKeepsOrdinaryTextAndSpellsOutTheRest) {
  EXPECT_EQ(printable("é µs 漢 😀\ttab\r\nline"), "é µs 漢 😀\ttab\nline");
  EXPECT_EQ(printable("\x1b[2J\r\xff\xc0\x80\xc2\x9b"), "\\x1b[2J\\x0d\\xff\\xc0\\x80\\xc2\\x9b");
}

RC_GTEST_PROP(Text, PrintableTextIsLeftAloneASecondTime, (const std::string& bytes)) {
  const std::string once = printable(bytes);
  RC_ASSERT(printable(once) == once);
  RC_ASSERT(once.find('\x1b') == std::string::npos);
}

RC_GTEST_PROP(Text, AShellReadsAQuotedWordBack, (const std::string& bytes)) {
  const std::string word = printable(bytes);
  RC_ASSERT(shell("printf %s " + shell_quote(word)).output == word);
}

TEST(Text, SuggestsANearNameOrListsThemAll) {
  EXPECT_EQ(suggest("Atention", {"qr", "attention"}), "did you mean 'attention'?");
  EXPECT_EQ(suggest("zz", {"qr", "attention"}), "known: qr, attention");
}

TEST(Text, Utf16OfEitherOrderBecomesUtf8) {
  using std::string_literals::operator""s;
  EXPECT_EQ(without_byte_order_mark("\xff\xfe\x61\0\xe9\0\x3d\xd8\0\xde"s), "aé😀");
  EXPECT_EQ(without_byte_order_mark("\xfe\xff\0\x61\0\xe9"s), "aé");
}

TEST(Hash, IsSha256OfLengthPrefixedFields) {
  // printf '\3\0\0\0\0\0\0\0abc' | sha256sum
  EXPECT_EQ(Hasher().add("abc").hex(),
            "ce91dc5eec0139adf091900d225971d6ad246a845bad791b5693a9d0d55dd391");
  EXPECT_NE(Hasher().add("ab").add("c").hex(), Hasher().add("a").add("bc").hex());
}

TEST(Files, WritingThroughALinkKeepsTheLink) {
  const Scratch folder;
  folder.write("real", "old");
  fs::create_symlink("real", folder.path() / "link");
  write_file(folder.path() / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder.path() / "link"));
  EXPECT_EQ(read_text(folder.path() / "real", 10), "new");
}

TEST(Files, AFullDiskIsNamed) {
  EXPECT_THAT([] { write_file("/dev/full", "text"); },
              ThrowsMessage<JudgeError>(HasSubstr("No space left")));
}

TEST(Files, AnAbandonedFolderIsSweptAndALiveOneIsNot) {
  const Scratch parent;
  const TempFolder live(parent.path());
  const fs::path abandoned = parent.write("podium-job-dead/file", "").parent_path();
  const TempFolder next(parent.path());
  EXPECT_TRUE(fs::exists(live.path()));
  EXPECT_FALSE(fs::exists(abandoned));
}

TEST(Child, ReportsHowItEnded) {
  EXPECT_EQ(shell("exit 3").exit.describe(), "exited with status 3");
  EXPECT_THAT(shell("kill -SEGV $$").exit.describe(), HasSubstr("SIGSEGV"));
  EXPECT_TRUE(shell("sleep 30", 0.05).timed_out);
}

TEST(Child, ItsOwnChildrenEndWithIt) {
  const Scratch folder;
  const fs::path mark = folder.path() / "survived";
  shell("(sleep 0.2; touch " + shell_quote(mark.string()) + ") &");
  usleep(500'000);
  EXPECT_FALSE(fs::exists(mark));
}

}  // namespace
}  // namespace podium
