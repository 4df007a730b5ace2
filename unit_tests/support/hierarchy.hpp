#pragma once

#include <keel/amg.hpp>

namespace keel::test {

template <class Scalar, class Space>
const detail::Hierarchy<Space, Scalar>& hierarchy_of(const Amg<Scalar, Space>& M) {
  return detail::MapOf<Amg<Scalar, Space>>::template make<Space>(M)->state->hierarchy;
}

}  // namespace keel::test
