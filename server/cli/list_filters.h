#pragma once

#include "server/cli/client.h"

// The filters that the commands which list things share.
namespace vecbench::cli {

// Returns the query for the filters that `runs`, `devices` and `findings` all have.
http::Pairs list_filters(const Invocation& args);

// Adds --since and --until as absolute times, so that they stay the same from page to page.
void add_time_range(const Invocation& args, http::Pairs& query);

// Returns the id of the device that a user names. Throws a Problem if there is no such device.
std::string existing_device_id(Client& client, const std::string& name);

// Warns of hosts among `hosts` on which no device is or was known. Throws a Problem if that is all
// of them, since an empty list would look like good news.
void require_known_hosts(Client& client, const std::vector<std::string>& hosts);

}  // namespace vecbench::cli
