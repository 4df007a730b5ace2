// All of keel, with its MPI module. Link keel::mpi.
#pragma once

#include <keel/collectively.hpp>
#include <keel/distributed_cholesky.hpp>
#include <keel/distributed_matrix.hpp>
#include <keel/keel.hpp>
