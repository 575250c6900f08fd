// How many threads a caller's next OpenMP team should have.
#pragma once

namespace opnum {

// OpenMP keeps each caller's last team. GNU's ends the threads that a smaller one lacks, and ends
// the process if it cannot start those that a larger one needs. So a team stays as large as the
// last, up to `most`, and grows toward `wanted` only after that many threads have been seen to
// start.
int chooseTeamSize(int wanted, int most);

// Ends the calling thread's team.
void releaseTeam();

}  // namespace opnum
