// Reports, rankings and specs, for people.
#pragma once

#include "model/spec.h"
#include "report/ranking.h"

namespace podium {

std::string report_view(const Report& report);

std::string ranking_view(const Ranking& ranking);
std::string ranking_markdown(const Ranking& ranking);
std::string rankings_csv(const std::vector<Ranking>& rankings);

std::string spec_view(const Spec& spec, const std::string& statement);

}  // namespace podium
