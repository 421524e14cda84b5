#pragma once

namespace ferry::apps {

/// From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE only set is_interrupted(), so that temporary
/// files can be removed.
void catch_interrupts();

[[nodiscard]] bool is_interrupted() noexcept;
void throw_if_interrupted();

/// Terminates the process with the caught signal, if any, so that a calling shell stops its script.
void reraise_interrupt();

}  // namespace ferry::apps
