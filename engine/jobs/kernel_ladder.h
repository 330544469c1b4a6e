#pragma once

#include "engine/jobs/outcome.h"
#include "engine/jobs/plan.h"

// The job of `vecbench run --kernel`: a user's kernel, and then the ladder of our own adds from
// `naive` to `tuned`. It runs in the command's own process tree, and its outcome is never stored.
namespace vecbench {

// Throws a Problem if the GPU or the kernel cannot run the request.
Plan plan_ladder(JobRequest request, const Device& gpu, const Catalog& catalog,
                 const UserKernel& kernel);

// Sorts the run's kernels from slowest to fastest, and says where the user's stands. If the user's
// failed, the error explains that and there is no run, so that nothing can be held against the GPU.
Outcome conclude_ladder(Outcome outcome, const UserKernel& kernel);

}  // namespace vecbench
