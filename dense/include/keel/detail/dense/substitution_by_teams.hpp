// x = L^-1 x for one large triangle and one right-hand side, in one launch whose teams wait for each other (see
// mailbox.hpp). A team takes a band of rows. It holds the next tile of L in its registers while it waits for that
// tile's part of x, so only a trip through the cache and the diagonal tile are on the critical path.
#pragma once

#include <keel/detail/core/mailbox.hpp>
#include <keel/detail/core/tickets.hpp>
#include <keel/detail/dense/triangle.hpp>

namespace keel::detail {

/// A warp has some of a tile's lines, which are its rows if L lies `by_rows`, and its lanes run along them.
template <class Space, class Scalar, bool by_rows>
struct SubstitutionByTeams {
  static constexpr int band = sizeof(Scalar) > 8 ? 32 : 64;
  static constexpr int per_lane = band / gpu_warp_size;
  static constexpr int per_warp = band / warps_per_team;
  static constexpr int sums_per_thread = by_rows ? per_warp : per_lane;

  struct Scratch {
    Size next[2];
    Scalar diagonal[band][band + 1];  ///< By columns, with each row divided by its entry on the diagonal.
    Scalar inverses[band];
    Scalar x[2][band];
    Scalar sums[warps_per_team][band];
  };
  using Own = Team<Space, Scratch>;

  LowerSystem<Scalar> in;
  Scalar* mailbox;
  Tickets tickets;

  /// Calls `visit(line, along, i, j)` for this thread's entries (i, j) of a tile.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void each_entry(const Own& team, const Visit& visit) {
    KEEL_UNROLL(8)
    for (int line = 0; line < per_warp; ++line) {
      for (int along = 0; along < per_lane; ++along) {
        const int across = team.warp() * per_warp + line;
        const int within = team.lane() + along * gpu_warp_size;
        visit(line, along, by_rows ? across : within, by_rows ? within : across);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Scalar entry(Size i, Size j) const { return conjugate_if(in.conjugated, in.L(i, j)); }

  /// One warp polls. Unless its team is `next`, it waits on one word, so as not to crowd the team that is.
  KOKKOS_FORCEINLINE_FUNCTION void await(int lane, Size left, bool next, Scalar* x) const {
    Scalar found[per_lane];
    for (;;) {
      bool ready = true;
      for (int a = 0; a < per_lane; ++a)
        ready &= Mailbox<Scalar>::collect(mailbox + left + lane + a * gpu_warp_size, found[a]);
      if (ballot(!ready) == 0) break;
      while (!next && !Mailbox<Scalar>::collect(mailbox + left + band - 1, found[0])) {
      }
    }
    for (int a = 0; a < per_lane; ++a) x[lane + a * gpu_warp_size] = found[a];
  }

  /// Leaves the products with the tiles before the diagonal in the scratch's sums.
  KOKKOS_FORCEINLINE_FUNCTION void sum_band(const Own& team, Size top, int count) const {
    Scalar sums[sums_per_thread]{};
    for (Size left = 0; left < top; left += band) {
      Scalar tile[per_warp][per_lane];
      each_entry(team, [&](int line, int along, int i, int j) {
        tile[line][along] = i < count ? entry(top + i, left + j) : Scalar{};
      });
      Scalar* const x = team.scratch.x[left / band % 2];
      if (team.warp() == 0) await(team.lane(), left, left + band == top, x);
      team.barrier();
      each_entry(team, [&](int line, int along, int /*i*/, int j) {
        sums[by_rows ? line : along] += tile[line][along] * x[j];
      });
    }
    for (int k = 0; k < sums_per_thread; ++k) {
      if constexpr (by_rows) {
        const Scalar sum = warp_sum<Space>(sums[k], team.lane());
        if (team.lane() == 0) team.scratch.sums[0][team.warp() * per_warp + k] = sum;
      } else {
        team.scratch.sums[team.warp()][team.lane() + k * gpu_warp_size] = sums[k];
      }
    }
  }

  /// Every lane solves for four unknowns itself, which saves three of four exchanges between the lanes.
  KOKKOS_FORCEINLINE_FUNCTION static void solve_diagonal(int lane, const Scratch& s, Scalar (&own)[per_lane]) {
    KEEL_UNROLL(16)
    for (int j = 0; j < band; j += 4) {
      Scalar x[4];
      for (int c = 0; c < 4; ++c) x[c] = shuffle(own[j / gpu_warp_size], (j + c) % gpu_warp_size);
      for (int c = 0; c < 4; ++c) {
        for (int later = c + 1; later < 4; ++later) x[later] -= s.diagonal[j + c][j + later] * x[c];
        for (int a = 0; a < per_lane; ++a) {
          const int i = lane + a * gpu_warp_size;
          if (a < j / gpu_warp_size) continue;
          const Scalar less = own[a] - s.diagonal[j + c][i] * x[c];
          own[a] = i > j + c ? less : own[a];
        }
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Own& team) const {
    Scratch& s = team.scratch;
    tickets.each(team, s.next, [&](Size task) {
      const Size top = task * band;
      const auto count = static_cast<int>(min<Size>(in.X.rows - top, band));
      Scalar own[per_lane];
      for (int a = 0; a < per_lane; ++a) {
        const int i = team.lane() + a * gpu_warp_size;
        own[a] = team.warp() == 0 && i < count ? in.X(top + i, 0) : Scalar{};
        if (team.warp() == 0) s.inverses[i] = i < count ? Scalar{1} / entry(top + i, top + i) : Scalar{};
      }
      team.barrier();
      each_entry(team, [&](int /*line*/, int /*along*/, int i, int j) {
        s.diagonal[j][i] = i < count && j < i ? entry(top + i, top + j) * s.inverses[i] : Scalar{};
      });
      sum_band(team, top, count);
      team.barrier();
      if (team.warp() != 0) return;
      for (int a = 0; a < per_lane; ++a) {
        const int i = team.lane() + a * gpu_warp_size;
        for (int warp = 0; warp < (by_rows ? 1 : warps_per_team); ++warp) own[a] -= s.sums[warp][i];
        own[a] *= s.inverses[i];
      }
      solve_diagonal(team.lane(), s, own);
      for (int a = 0; a < per_lane; ++a) {
        const int i = team.lane() + a * gpu_warp_size;
        if (i >= count) continue;
        Mailbox<Scalar>::publish(mailbox + top + i, own[a]);
        in.X(top + i, 0) = own[a];
      }
    });
  }
};

template <class Space, class Scalar>
void substitute_by_teams(const Context<Space>& context, const TriangularMatrix<Scalar>& T, DenseSpan<Scalar> x) {
  const LowerSystem<Scalar> system = lower_system(T, x);
  Workspace workspace(context);
  const DenseSpan<Scalar> mailbox = take_matrix<Scalar>(workspace, x.rows, 1);
  Size* const counter = workspace.template take<Size>(1);
  reset_mailbox(context, counter, 0, counter, mailbox);
  const auto launch = [&](auto by_rows) {
    using Kernel = SubstitutionByTeams<Space, Scalar, decltype(by_rows)::value>;
    const Size bands = divide_up(x.rows, Kernel::band);
    const auto teams = static_cast<int>(min(bands, resident_threads(context.space()) / team_size / 4));
    for_each_team<typename Kernel::Scratch, 2>(context.space(), "keel::substitute", teams,
                                               Kernel{system, mailbox.data, {counter, 0, bands, teams, false}});
  };
  lies_by_rows(system.L) ? launch(std::true_type()) : launch(std::false_type());
}

}  // namespace keel::detail
