#include "server/import/device_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "server/import/parsing.h"

namespace vecbench::importing {
namespace {

struct ModelName {
  std::set<std::string> parts;
  bool has_brand = false;  // A name with a brand is as a driver gives it, and so is complete.
};

ModelName parse_model_name(std::string_view name) {
  const std::string text = replace_all(replace_all(lower(name), "-", " "), "_", " ");
  const std::vector<std::string_view> all = words(text);
  ModelName model{{all.begin(), all.end()}};
  for (const char* brand : {"nvidia", "tesla", "geforce"})
    model.has_brand = model.parts.erase(brand) > 0 || model.has_brand;
  return model;
}

bool is_short_for(const ModelName& shorter, const ModelName& longer) {
  // Each of these words makes the name of another product.
  constexpr auto kEditions = std::to_array({"ti", "super", "nvl", "ada", "laptop", "mig"});
  const auto is_added = [&](const char* word) {
    return longer.parts.contains(word) && !shorter.parts.contains(word);
  };
  return std::ranges::includes(longer.parts, shorter.parts) &&
         !(shorter.has_brand && std::ranges::any_of(kEditions, is_added));
}

struct PciAddress {
  std::optional<unsigned> domain;
  unsigned bus = 0;
  std::optional<unsigned> slot;
};

std::optional<PciAddress> parse_pci_address(const Device& device) {
  const std::string text = lower(device.pci_address.value_or(""));
  std::vector<unsigned> numbers;
  for (const std::string& piece : split(text.substr(0, text.find('.')), ':')) {
    const std::string digits(after_prefix(piece, "0x").value_or(trim(piece)));
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, numbers.emplace_back(), 16);
    if (error != std::errc() || stop != end) return std::nullopt;
  }
  if (numbers.size() == 1) return PciAddress{.bus = numbers[0]};
  if (numbers.size() == 2) return PciAddress{.bus = numbers[0], .slot = numbers[1]};
  if (numbers.size() == 3) return PciAddress{numbers[0], numbers[1], numbers[2]};
  return std::nullopt;
}

}  // namespace

bool may_be_same_model(std::string_view a, std::string_view b) {
  const ModelName first = parse_model_name(a);
  const ModelName second = parse_model_name(b);
  return is_short_for(first, second) || is_short_for(second, first);
}

bool has_serial(const Device& device) {
  return device.serial && device.serial->find_first_of("123456789") != std::string::npos;
}

bool has_same_serial(const Device& a, const Device& b) {
  return has_serial(a) && a.serial == b.serial;
}

bool has_other_serial(const Device& a, const Device& b) {
  return has_serial(a) && has_serial(b) && a.serial != b.serial;
}

bool has_same_address(const Device& a, const Device& b) {
  if (!a.pci_address || !b.pci_address) return false;
  const auto first = parse_pci_address(a);
  const auto second = parse_pci_address(b);
  const auto agree = [](auto x, auto y) { return !x || !y || x == y; };
  return first && second && first->bus == second->bus && agree(first->domain, second->domain) &&
         agree(first->slot, second->slot);
}

std::optional<std::string> full_address(const Device& device) {
  const auto address = parse_pci_address(device);
  if (!address || !address->domain || !address->slot) return std::nullopt;
  return fmt::format("{:04x}:{:02x}:{:02x}.0", *address->domain, address->bus, *address->slot);
}

}  // namespace vecbench::importing
