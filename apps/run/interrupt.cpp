#include "run/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>
#include <thread>

#include <ferry/error.hpp>

namespace ferry::apps {
namespace {

std::atomic<int> caught_signal{0};

void record_signal(int number) {
    caught_signal = number;
}

void set_signal_blocked(int number, bool is_blocked) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    pthread_sigmask(is_blocked ? SIG_BLOCK : SIG_UNBLOCK, &signals, nullptr);
}

void wait_for_signals(sigset_t signals) {
    for (int number = 0; sigwait(&signals, &number) == 0;) {
        if (caught_signal.exchange(number) == SIGINT && number == SIGINT) {
            reraise_interrupt();  // A second Ctrl-C ends even a stuck decoder.
        }
    }
}

}  // namespace

void catch_interrupts() {
    // A driver's compiler installs handlers that delete its own temporary files, which fails the
    // build in progress. So these signals are blocked in all later threads, and one waits for them.
    sigset_t awaited;
    sigemptyset(&awaited);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
        if (std::signal(number, record_signal) == SIG_IGN) {  // As under nohup.
            std::signal(number, SIG_IGN);
        } else if (number != SIGPIPE) {  // That one is sent to the thread that writes.
            sigaddset(&awaited, number);
            set_signal_blocked(number, true);
        }
    }
    // A limit on file size then acts as a full disk. The signal is blocked as well, since a
    // driver's compiler may install a handler that reports a crash.
    std::signal(SIGXFSZ, SIG_IGN);
    set_signal_blocked(SIGXFSZ, true);
    std::thread{wait_for_signals, awaited}.detach();
}

bool is_interrupted() noexcept {
    return caught_signal != 0;
}

void throw_if_interrupted() {
    if (is_interrupted()) {
        throw error{"interrupted"};
    }
}

void reraise_interrupt() {
    if (is_interrupted()) {
        std::signal(caught_signal, SIG_DFL);
        set_signal_blocked(caught_signal, false);
        std::raise(caught_signal);
    }
}

}  // namespace ferry::apps
