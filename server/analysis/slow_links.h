#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "schema/model/finding.h"
#include "schema/model/run.h"

// Decides whose fault a slow link between two GPUs is. Each cell of a matrix of links is a series
// of the GPU in its row, and is judged as any other. Its finding then goes to the card that the
// slow links have in common or, if there is none, to the node.
namespace vecbench::analysis {

struct LinkEnd {
  std::string device_id;
  int gpu = 0;  // Its row and column in the matrix.
};

struct GpuLink {
  LinkEnd own;  // The GPU whose series it is.
  LinkEnd peer;
};

// Whether the series is one cell of a matrix between GPUs.
bool is_link_series(const SeriesKey& key);
bool is_slow_link(const Finding& finding);

// Returns the link that the run measured in that series. Older runs do not name the peer.
std::optional<GpuLink> link_in(const Run& run, const SeriesKey& key);

// Returns a text like "GPU 2 of 8", if the link's speed depends on where its GPUs sit. Only links
// in the same place on other nodes are then its peers.
std::optional<std::string> place_of_link(const Run& run, const SeriesKey& key);

// One link's series as of its newest run. Speeds are logarithms: see speed.h.
struct LinkSpeed {
  GpuLink link;
  SeriesKey key;
  FigureTraits traits;
  double latest = 0;
  double loss = 0;  // How far it is under its own baseline, or its peers.
};

struct LinkVerdict {
  std::optional<std::string> card;  // The id of the GPU at fault, if one is.
  std::string text;                 // Sentences that name the links.
};

// The links among some GPUs, in all the tests that measure them.
class LinkMatrix {
 public:
  // Where a switch makes all links alike, one that is `margin` under the fastest is slow too.
  LinkMatrix(const std::vector<LinkSpeed>& links, double margin);

  // Judges a link that has lost `loss`. Other links count as slow from about half of that.
  LinkVerdict verdict_on(const GpuLink& link, double loss);

 private:
  using SlowPeers = std::map<std::string, std::set<std::string>>;  // By device id.

  const SlowPeers& slow_peers_at(double loss);
  [[nodiscard]] double slow_share(const SlowPeers& slow, const std::string& card) const;
  [[nodiscard]] bool is_at_fault(const SlowPeers& slow, const std::string& card) const;

  // The largest loss between two GPUs, in either direction and any test.
  std::map<std::string, std::map<std::string, double>> losses_;
  std::map<int, SlowPeers> slow_peers_;  // By the rounded logarithm of the loss.
};

bool has_link_verdict(const Finding& finding);
// Ends the finding's summary with the verdict's text, in place of any earlier verdict's.
void set_link_verdict(Finding& finding, const std::string& text);
// Gives an update of a slow link's finding the device and the verdict that it had.
void keep_link_verdict(Finding& found, const Finding& stored);

// Whether accepting the finding also accepts the slowdowns that are one problem with it.
bool is_accepted_with_members(const Finding& primary);

}  // namespace vecbench::analysis
