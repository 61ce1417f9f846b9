#pragma once

#include <vector>

#include "host/workload/workload.h"
#include "host/workload/workload_tables.h"

namespace heddle {

/// Reads a workload's list of steps, and refuses steps that wait for each other. Throws InputError.
std::vector<Step> read_steps(const YamlNode& list, const WorkloadTables& tables, const Scope& file_scope);

}  // namespace heddle
