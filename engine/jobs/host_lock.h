#pragma once

#include <algorithm>
#include <condition_variable>
#include <list>
#include <mutex>

#include "schema/util/time.h"

namespace vecbench {

// A first-come, first-served lock on something that a host's devices share, which keeps work on
// different devices from disturbing each other. Thread-safe.
class HostLock {
 public:
  // Queues for the lock, and once it is first, holds the lock until it is destroyed. Shared tickets
  // at the front of the queue hold it together.
  class Ticket {
   public:
    explicit Ticket(HostLock& host_lock, bool is_shared = false)
        : host_lock_(host_lock), is_shared_(is_shared) {
      const std::scoped_lock lock(host_lock_.mutex_);
      host_lock_.queue_.push_back(this);
    }
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() {
      const std::scoped_lock lock(host_lock_.mutex_);
      host_lock_.queue_.remove(this);
      host_lock_.moved_.notify_all();
    }

    // Waits at most `time`, and returns whether this ticket holds the lock.
    bool wait(Seconds time) {
      std::unique_lock lock(host_lock_.mutex_);
      return host_lock_.moved_.wait_for(lock, time, [&] {
        const auto& queue = host_lock_.queue_;
        const auto place = std::ranges::find(queue, this);
        return std::all_of(queue.begin(), place, [&](const Ticket* earlier) {
          return is_shared_ && earlier->is_shared_;
        });
      });
    }

    [[nodiscard]] bool is_shared() const { return is_shared_; }

   private:
    HostLock& host_lock_;
    const bool is_shared_;
  };

  // Returns whether a ticket that is not shared holds the lock, or waits for it.
  bool is_wanted_alone() {
    const std::scoped_lock lock(mutex_);
    return !std::ranges::all_of(queue_, &Ticket::is_shared);
  }

 private:
  std::mutex mutex_;
  std::condition_variable moved_;
  std::list<const Ticket*> queue_;
};

// The locks that the engines of one machine share.
struct MachineLocks {
  HostLock host;  // A measurement holds it if it uses the host's cores, memory or links.
  // Every job and every runner shares this one, and a command for the whole node holds it alone.
  HostLock devices;
};

}  // namespace vecbench
