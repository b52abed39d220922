// Parses the command line, runs one command, and turns its outcome into an exit code.
#include <sys/prctl.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"

namespace podium {
namespace {

template <class Number>
bool parse_whole(const std::string& text, Number& value) {
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end;
}

class CommandLine {
 public:
  CommandLine() : app_("Checks, times and ranks GPU kernels.", "podium") {
    app_.set_version_flag("--version", "podium " PODIUM_VERSION);
    app_.footer(
        "Exit: 0 success, 1 rejected, 2 bad usage or file, 3 podium's or the machine's "
        "fault, 5 too noisy.");
    app_.require_subcommand(0, 1);
    add_judging_commands();
    add_viewing_commands();
    add_authoring_commands();
  }

  int run(int argc, char** argv) {
    require_known_command({argv + 1, argv + argc});
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return app_.exit(error);
      throw UsageError("{}; see --help", error.what());
    }
    if (chosen_ == nullptr) {
      std::fputs(app_.help().c_str(), stderr);
      return kBadUsage;
    }
    Context context(options_);
    return chosen_(context);
  }

 private:
  using Command = ExitCode (*)(Context&);

  void require_known_command(const std::vector<std::string>& words) {
    CLI::App* parent = &app_;
    for (const std::string& word : words) {
      std::vector<std::string> known;
      for (const CLI::App* command : parent->get_subcommands({}))
        known.push_back(command->get_name());
      if (known.empty() || word.starts_with('-')) return;
      if (std::ranges::count(known, word) == 0) {
        throw UsageError("unknown command '{}'; {}", word, suggest(word, known));
      }
      parent = parent->get_subcommand(word);
    }
  }

  CLI::App& add(CLI::App& parent, const char* name, const char* about, Command command) {
    return *parent.add_subcommand(name, about)->callback([this, command] { chosen_ = command; });
  }

  void add_problem(CLI::App& command) {
    command.add_option("problem", options_.problem, "A problem's name or folder")->required();
  }

  CLI::Option* add_entries(CLI::App& command) {
    return command.add_option("entry", options_.entries, "A .cpp, .cu or .py file, or a folder")
        ->required();
  }

  void add_json(CLI::App& command) {
    command.add_option("--json", options_.json, "Write JSON here; - is stdout")->type_name("FILE");
  }

  void add_device(CLI::App& command) {
    command.add_option("--device", options_.device, "auto, cpu, cuda or cuda:N");
  }

  CLI::Option* add_case_and_seed(CLI::App& command) {
    const auto set_seed = [this](const std::string& text) {
      if (!parse_whole(text, options_.job.seed)) {
        throw UsageError("--seed: expected a whole number from 0 to 2^64 - 1, found '{}'", text);
      }
    };
    command.add_option_function<std::string>("--seed", set_seed, "The seed of untimed calls (1)")
        ->type_name("N");
    return command.add_option("--case", options_.job.cases, "Only this case; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
  }

  void add_judging_options(CLI::App& command) {
    const auto set_limit = [this](const std::string& text) {
      constexpr double kDay = 86400;
      double& limit = options_.job.time_limit_s;
      if (!parse_whole(text, limit) || !(limit > 0 && limit <= kDay)) {
        throw UsageError("--time-limit: expected seconds, above 0 and up to {}, found '{}'", kDay,
                         text);
      }
    };
    command
        .add_option_function<std::string>("--time-limit", set_limit,
                                          "For each set-up and each call (20)")
        ->type_name("SECONDS");
    command
        .add_option("--memory-limit", options_.job.memory_limit_mib,
                    "The entry's host memory (16384)")
        ->type_name("MIB")
        ->check(CLI::Range(64, 1 << 30).description(""));
    add_device(command);
    add_json(command);
  }

  void add_judging_commands() {
    CLI::App& run = add(app_, "run", "Judge the house entries and print the rankings", run_command);
    run.add_option("problem", options_.problems, "Problems; all by default");
    run.add_option("--results", options_.results, "Write PROBLEM.json files here")
        ->type_name("DIR");
    add_judging_options(run);

    for (CLI::App* command :
         {&add(app_, "test", "Check entries", test_command),
          &add(app_, "bench", "Check and time entries, unranked", bench_command)}) {
      add_problem(*command);
      add_entries(*command);
      add_case_and_seed(*command);
      command->add_flag("--upstream", options_.job.upstream_only,
                        "Leave out extended cases and hard calls");
      add_judging_options(*command);
    }

    CLI::App& submit = add(app_, "submit", "Check, time, store and rank an entry", submit_command);
    add_problem(submit);
    add_entries(submit)->expected(1)->allow_extra_args(false);
    submit.add_option("--name", options_.name,
                      "The entry's name on the board; its file's by default");
    submit.add_option("--user", options_.user, "Your name on the board; your login by default");
    add_judging_options(submit);
  }

  void add_viewing_commands() {
    CLI::App& rank = add(app_, "rank", "Print the boards", rank_command);
    rank.add_option("problem", options_.problem, "Only this problem");
    rank.add_option("--format", options_.format)
        ->check(CLI::IsMember({"table", "json", "csv", "markdown"}));
    add_device(rank);
    add_json(rank);

    add_json(add(app_, "problems", "List the problems", problems_command));

    CLI::App& show = add(app_, "show", "Print a problem's statement and cases", show_command);
    add_problem(show);
    add_json(show);

    CLI::App& doctor = add(app_, "doctor", "Say what this machine can do", doctor_command);
    add_device(doctor);
    add_json(doctor);
  }

  void add_authoring_commands() {
    CLI::App& init = add(app_, "init", "Write a starter entry", init_command);
    add_problem(init);
    init.add_option("--lang", options_.language, "cpp, cuda or python; by default, the file's");
    init.add_option("-o,--output", options_.output, "The file to write; stdout by default");
    init.add_flag("--force", options_.force, "Replace the file if it exists");

    CLI::App& problem = *app_.add_subcommand("problem", "Write and test a problem");
    problem.require_subcommand(0, 1);
    add(problem, "new", "Write a small working problem to edit", problem_new_command)
        .add_option("folder", options_.output, "A new or empty folder")
        ->required();

    CLI::App& check = add(problem, "check", "Show that right answers pass and mutants fail",
                          problem_check_command);
    check.add_option("problem", options_.problems, "Names or folders")->required();
    add_case_and_seed(check);
    add_judging_options(check);

    CLI::App& dump =
        add(problem, "dump", "Save a case's inputs and reference outputs", problem_dump_command);
    add_problem(dump);
    add_case_and_seed(dump)->required()->expected(1);
    dump.add_option("-o,--output", options_.output, "The safetensors file to write")->required();
    add_device(dump);
  }

  CLI::App app_;
  Options options_;
  Command chosen_ = nullptr;
};

int complain(const char* message, ExitCode code) {
  std::fprintf(stderr, "podium: %s\n", printable(message).c_str());
  return code;
}

}  // namespace
}  // namespace podium

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // Ignored, as some parents leave it, it would lose exit statuses.
#ifndef __SANITIZE_ADDRESS__      // The leak checker reads the process as a debugger would.
  prctl(PR_SET_DUMPABLE, 0);  // Closes our memory, with its secrets, to the user's other processes.
#endif
  try {
    return podium::CommandLine().run(argc, argv);
  } catch (const podium::UsageError& error) {
    return podium::complain(error.what(), podium::kBadUsage);
  } catch (const std::exception& error) {
    return podium::complain(error.what(), podium::kOurFault);
  }
}
