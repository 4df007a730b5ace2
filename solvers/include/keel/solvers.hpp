// Every solver and preconditioner.
#pragma once

#include <keel/amg.hpp>
#include <keel/block_preconditioner.hpp>
#include <keel/direct.hpp>
#include <keel/incomplete.hpp>
#include <keel/jacobi.hpp>
#include <keel/krylov.hpp>
#include <keel/solver.hpp>
