// One function a command.
#pragma once

#include "cli/context.h"

namespace podium {

// judging.cpp
ExitCode run_command(Context& context);
ExitCode test_command(Context& context);
ExitCode bench_command(Context& context);
ExitCode submit_command(Context& context);

// viewing.cpp
ExitCode problems_command(Context& context);
ExitCode show_command(Context& context);
ExitCode rank_command(Context& context);

// authoring.cpp
ExitCode init_command(Context& context);
ExitCode problem_new_command(Context& context);
ExitCode problem_check_command(Context& context);
ExitCode problem_dump_command(Context& context);

// doctor.cpp
ExitCode doctor_command(Context& context);

}  // namespace podium
