#include "server/http/filters.h"

namespace vecbench::http {

Response get_overview(const Request& request) {
  const InProgress summary(request.context.load.fleet_summaries);
  if (request.context.load.must_shed(summary))
    return busy_response("Too many summaries of the fleet are waiting.");
  const Query& query = request.query;
  const auto [selection, conditions, retired] = device_search_in(request, false);
  return json_response(request.service.fleet_queries.overview(
      {.selection = selection,
       .conditions = conditions,
       .retired = retired,
       .by = Dimension("by", query.text("by").value_or("host")),
       .lists_all = query.chose_second("list", {"attention", "all"}),
       .limit = query.page().limit}));
}

}  // namespace vecbench::http
