#include "model/spec.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "model/json.h"
#include "published_schema.h"
#include "scratch.h"

namespace podium {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kSchemaFile = PODIUM_SOURCE_DIR "/schemas/spec.schema.json";
constexpr const char* kSpec = R"({
  "spec_version": 1, "name": "scale", "version": 1, "title": "Scale",
  "params": {"n": {"about": "size"}, "k": {"about": "factor", "default": 2}},
  "tensors": [{"name": "x", "role": "input", "dtype": "bf16", "shape": ["n", 3]},
              {"name": "y", "role": "output", "dtype": "f32", "shape": ["n*k"]}],
  "tolerances": {"l2": 0.5}, "inputs": {"kind": "plain"}, "hard_inputs": [{"kind": "hard"}],
  "flops": "n*k",
  "cases": [{"name": "small", "params": {"n": 4}},
            {"name": "big", "ranked": true, "devices": ["cuda"], "params": {"n": 8, "k": 3}}]
})";

Spec load(const std::string& text) {
  const Scratch folder;
  folder.write("spec.json", text);
  return load_spec(folder.path(), kSchemaFile);
}

void expect_refusal(const char* from, const std::string& to, const char* phrase) {
  EXPECT_THAT(
      [&] { load(replace_all(kSpec, from, to)); },
      ThrowsMessage<UsageError>(testing::AllOf(HasSubstr("spec.json: "), HasSubstr(phrase))));
}

TEST(Spec, FillsInDefaultsAndEvaluatesFormulas) {
  const Spec spec = load(kSpec);
  const Case &small = spec.find_case("small"), &big = spec.find_case("big");
  EXPECT_THAT(small.tensors[1].shape, ElementsAre(8));
  EXPECT_EQ(small.bytes, 4 * 3 * 2 + 8 * 4);
  EXPECT_TRUE(small.runs_on(DeviceKind::kCpu) && small.hard_inputs.empty());
  EXPECT_EQ(big.flops, 24);
  EXPECT_FALSE(big.runs_on(DeviceKind::kCpu));
  EXPECT_THAT(big.hard_inputs, ElementsAre(Settings{{"kind", "hard"}}));
}

TEST(Spec, MayHaveAByteOrderMarkCommentsAndCrlf) {
  const std::string saved = "\xef\xbb\xbf// Mine\r\n" + replace_all(kSpec, "\n", " /* é */\r\n");
  EXPECT_EQ(load(saved).board_hash(DeviceKind::kCuda), load(kSpec).board_hash(DeviceKind::kCuda));
}

TEST(Spec, EachFaultNamesTheKeyAndWhatWasExpected) {
  expect_refusal("\"ranked\"", "\"rankd\"",
                 "cases[1]: unknown key \"rankd\"; did you mean 'ranked'?");
  expect_refusal("true", "\"yes\"", "cases[1].ranked: expected boolean, found \"yes\"");
  expect_refusal("bf16", "bfl16",
                 "tensors[0].dtype: \"bfl16\" is not allowed; did you mean 'bf16'?");
  expect_refusal("\"title\": \"Scale\",", "", "the key \"title\" is missing");
  expect_refusal("\"scale\"", "\"../up\"", "name: expected letters");
  expect_refusal("{\"n\": 4}", "{}", "case 'small': the parameter 'n' is missing");
  expect_refusal("{\"n\": 4}", "{\"n\": 4, \"n\": 5}", "the key \"n\" appears twice");
  expect_refusal("{\"n\": 4}", "{\"n\": 0.5}", "tensor 'x': 'n' is 0.5");
  expect_refusal("{\"n\": 4}", "{\"n\": 1e15}", "limit of 1 TiB");
  expect_refusal("{\"kind\": \"hard\"}", "{\"knd\": 1}", "did you mean 'kind'?");
  expect_refusal("\"big\"", "\"small\"", "two cases are named 'small'");
  expect_refusal("\"output\"", "\"input\"", "the role 'output'");
  expect_refusal("\"spec_version\": 1", "\"spec_version\": 2", "needs a newer podium");
  expect_refusal("\"flops\":", "\"flops\"", "line 7");
  expect_refusal("0.5", std::string(100000, '['), "deeper than the limit of 32");
}

TEST(Spec, TheBoardChangesWithRankedCasesAndTolerancesAlone) {
  const auto board = [](const char* from, const char* to) {
    return load(replace_all(kSpec, from, to)).board_hash(DeviceKind::kCuda);
  };
  const std::string original = load(kSpec).board_hash(DeviceKind::kCuda);
  EXPECT_EQ(board("Scale", "Another title"), original);
  EXPECT_EQ(board("\"n\": 4", "\"n\": 5"), original);
  EXPECT_NE(board("\"n\": 8", "\"n\": 9"), original);
  EXPECT_NE(board("0.5", "0.4"), original);
  EXPECT_NE(board("\"version\": 1", "\"version\": 2"), original);
}

// kSpec with one value, at any depth, replaced or removed.
Json damaged_spec() {
  Json spec = Json::parse(kSpec);
  std::vector<std::string> places;
  const Json flat = spec.flatten();
  for (const auto& item : flat.items()) places.push_back(item.key());
  Json::json_pointer place(*rc::gen::elementOf(places));
  while (!place.parent_pointer().empty() && *rc::gen::arbitrary<bool>()) place.pop_back();
  const Json values =
      Json::parse(R"([null, true, -1, 0, 3, 2.5, "", "n", "a b", "cpu", [], [1], {}, {"a": 1}])");
  const size_t choice = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, values.size() + 2));
  if (choice < values.size()) {
    spec[place] = values[choice];
    return spec;
  }
  return spec.patch(Json::array({{{"op", "remove"}, {"path", place.to_string()}}}));
}

RC_GTEST_PROP(Spec, OurValidatorAgreesWithValijson, ()) {
  const Json spec = damaged_spec();
  bool accepted = true;
  try {
    require_schema(spec, read_json(kSchemaFile), "spec.json");
  } catch (const UsageError&) {
    accepted = false;
  }
  RC_ASSERT(accepted == schema_faults("spec.schema.json", spec.dump()).empty());
}

RC_GTEST_PROP(Spec, ADamagedOneLoadsOrIsAUsageError, ()) {
  try {
    RC_ASSERT(!load(damaged_spec().dump()).cases.empty());
  } catch (const UsageError&) {
    RC_SUCCEED("refused");
  }
}

TEST(Spec, EveryShippedOneFitsThePublishedSchema) {
  for (const auto& folder : fs::directory_iterator(PODIUM_SOURCE_DIR "/problems")) {
    EXPECT_EQ(schema_faults("spec.schema.json", read_json(folder.path() / "spec.json").dump()), "");
  }
}

}  // namespace
}  // namespace podium
