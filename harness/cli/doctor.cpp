// What this machine can do, and how to fix the rest.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "compile/python.h"
#include "judge/runner.h"
#include "report/table.h"
#include "store/store.h"

namespace podium {
namespace {

struct Check {
  std::string name;
  bool required;
  std::function<std::string()> run;  // Returns what it found; throws with how to fix it.
};

// Goes the whole way of an entry, short of a problem: compile, start a worker, calibrate, load.
std::string try_device(Context& context, DeviceKind kind) {
  Judge& judge = context.judge_for(kind);
  const std::string unit = kind == DeviceKind::kCpu ? "empty.cpp" : "empty.cu";
  const Source empty{
      {{unit, "#include <podium/entry.h>\nvoid run(const podium::Call&) {}\nPODIUM_ENTRY(run)\n"}},
      {unit}};
  const auto compiled = judge.compiler().compile(empty, PluginKind::kEntry);
  if (const auto* fault = std::get_if<Fault>(&compiled)) {
    throw JudgeError("an empty entry does not compile: {}", fault->message);
  }
  load_reference_library(context.paths, kind);

  const FileLock claim = judge.claim_device();
  Runner runner(context.paths, judge.device(),
                {plugin_program(context.paths, std::get<Plugin>(compiled), kControlBytes),
                 Job().time_limit_s, true});
  if (const auto fault = runner.load())
    throw JudgeError("an empty entry fails: {}", fault->message);
  const DeviceFacts& facts = judge.device().facts();
  return fmt::format("{}, {}, {}; null window {:.1f} us; {}", facts.name, facts.arch,
                     byte_size(facts.memory_bytes), runner.null_us(), judge.compiler().version());
}

}  // namespace

ExitCode doctor_command(Context& context) {
  const bool wants_gpu = context.asked_kind() == DeviceKind::kCuda;
  std::vector<Check> checks = {
      {"store", true,
       [&] {
         require_writable(context.paths.store());
         const size_t count = Store(context.paths.store()).rankable("").size();
         return fmt::format("{}, {} ranked submissions", context.paths.store().string(), count);
       }},
      {"problems", true,
       [&] {
         std::vector<std::string> names;
         for (const Spec& spec : context.catalog.all()) names.push_back(spec.name);
         return join(names, ", ");
       }},
      {"cpu", true, [&] { return try_device(context, DeviceKind::kCpu); }},
      {"cuda", wants_gpu, [&] { return try_device(context, DeviceKind::kCuda); }},
      {"python", false,
       [&] {
         const Python& python = find_python(context.paths);
         if (const auto fault = python.cannot_run_on(DeviceKind::kCpu))
           throw JudgeError("{}", *fault);
         return python.program.string() + ": " + python.version;
       }},
  };
  for (const Layer& layer : sandbox_layers(context.paths)) {
    checks.push_back({"sandbox: " + layer.name, false, [&layer] {
                        if (!layer.absence.empty()) throw JudgeError("{}", layer.absence);
                        return std::string();
                      }});
  }

  Table table({{"check"}, {"state"}, {""}});
  Json json = {{"schema_version", 1}, {"version", PODIUM_VERSION}, {"checks", Json::array()}};
  ExitCode code = kSuccess;
  for (const Check& check : checks) {
    context.console.progress("checking " + check.name);
    std::string detail;
    bool works = true;
    try {
      detail = check.run();
    } catch (const std::runtime_error& error) {
      detail = error.what();
      works = false;
      if (check.required) code = kOurFault;
    }
    table.add({check.name, works ? "ok" : check.required ? "BROKEN" : "absent", detail});
    json["checks"].push_back({{"name", check.name}, {"ok", works}, {"detail", detail}});
  }
  context.console.say(table.terminal());
  context.console.json(json_text(json));
  return code;
}

}  // namespace podium
